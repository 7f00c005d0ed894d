package record

// LateData is how a step took events that were out of order, and what that cost.
type LateData struct {
	LatenessMillis int64  `json:"lateness_ms"`
	Late           string `json:"late"` // drop or now

	// OwnWatermark says that the engine got the events as they arrived. Otherwise the bench held
	// them back and sorted them.
	OwnWatermark bool `json:"own_watermark"`

	// Events and LateEvents cover the whole step.
	Events     int64 `json:"events"`
	LateEvents int64 `json:"late_events"`

	// Added is the part of each result's latency that was spent waiting for the watermark.
	Added *Distribution `json:"added_latency_us"`

	// Sorted holds the step's results against those of the same events fully sorted, and Quality
	// restates that. They are nil unless the engine gave just the results that the lateness calls for.
	Sorted  *Counts  `json:"against_sorted"`
	Quality *Quality `json:"quality"`
}
