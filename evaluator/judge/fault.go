package judge

import (
	"time"

	"cepbench/evaluator/record"
	"cepbench/evaluator/stats"
)

// A Fault was done to the engine during the step.
type Fault struct {
	Ended time.Duration

	troubled time.Duration // the last moment at which something was wrong or late
}

// came notes an acknowledgement or a right result. One that was due during the fault is late
// by any measure. f may be nil.
func (f *Fault) came(due, at, lagLimit time.Duration) {
	if f != nil && (due < f.Ended || at-due > lagLimit) {
		f.wrongAt(at)
	}
}

func (f *Fault) wrongAt(moment time.Duration) {
	if f != nil {
		f.troubled = max(f.troubled, moment)
	}
}

func (j *judge) recovery(step *record.Step) {
	if f := j.Fault; f != nil && f.troubled < j.flow.lastQuarter && j.Failure == "" {
		step.Fault.RecoverySeconds = stats.Seconds(max(f.troubled-f.Ended, 0))
	}
}
