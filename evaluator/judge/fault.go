package judge

import (
	"time"

	"cepbench/evaluator/record"
	"cepbench/evaluator/stats"
)

// A Fault was done to the engine during the step.
type Fault struct {
	Kind         string
	Began, Ended time.Duration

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

func (j *judge) fault() *record.Fault {
	f := j.Fault
	if f == nil {
		return nil
	}
	fault := &record.Fault{Kind: f.Kind, AtSeconds: (f.Began - j.Warmup).Round(time.Millisecond).Seconds(), ForSeconds: (f.Ended - f.Began).Seconds()}
	if f.troubled < j.flow.lastQuarter && j.Failure == "" {
		fault.RecoverySeconds = stats.Seconds(max(f.troubled-f.Ended, 0))
	}
	return fault
}
