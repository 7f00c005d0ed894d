package record

import "time"

// A Batch says which batch a run belongs to.
type Batch struct {
	Name string `json:"name"`

	// Digest is of all that decides what is measured. Only a run with the same one is resumed.
	Digest string `json:"digest,omitempty"`

	// Builds identifies each engine's build, by its name. A run is resumed only with the same ones.
	Builds map[string]string `json:"builds,omitempty"`

	// Rejected marks a run that did not pass against its baseline, and so is none for later runs.
	Rejected bool `json:"rejected,omitempty"`

	// Anchor is the ID of the first run in the chain of baselines that led to this one, or "" if
	// this one starts a chain. Later runs are compared with it too, to catch a slow creep.
	Anchor string `json:"anchor,omitempty"`

	// Resumed holds the times at which the run went on after an interruption.
	Resumed []time.Time `json:"resumed,omitempty"`

	// Tick is nil unless a scheduler made the run.
	Tick *Tick `json:"tick,omitempty"`
}

// A Tick is a moment at which a batch was due, or several in a row at which it did not start.
type Tick struct {
	Schedule string    `json:"schedule"`
	Due      time.Time `json:"due"`
	LastDue  time.Time `json:"last_due"`
	Count    int       `json:"count"`
}

// Began reports whether a run of this status got as far as having steps.
func (s Status) Began() bool { return s != RunSkipped && s != Missed }
