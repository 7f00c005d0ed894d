package record

// A Fault is what was done to the engine during a step. What it cost is in the step's Results:
// missing matches were lost.
type Fault struct {
	Kind       string  `json:"kind"`
	AtSeconds  float64 `json:"at_s"` // into the measured interval
	ForSeconds float64 `json:"for_s"`

	// RecoverySeconds runs from the fault's end until results were again both right and on time.
	// It is nil if they were not by the step's last quarter.
	RecoverySeconds *float64 `json:"recovery_s"`
}
