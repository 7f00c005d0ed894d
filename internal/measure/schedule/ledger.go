package schedule

import (
	"fmt"
	"time"

	"github.com/google/uuid"

	"cepbench/evaluator/record"
)

// maxGaps is how many ticks in a row that did not begin get a run each. Those after them share
// one, for as long as the reason is the same.
const maxGaps = 20

// A gap is why a tick did not begin.
type gap struct {
	status record.Status
	reason string
}

var (
	schedulerDown = gap{record.Missed, "no scheduler was running"}
	machineAsleep = gap{record.Missed, "the machine was asleep, or its clock was set forward"}
	stillRunning  = gap{record.RunSkipped, "the batch's run before had not ended"}
	stillWaiting  = gap{record.RunSkipped, "it was still waiting for its turn when the scheduler ended"}
)

// A ledger stores the ticks of one entry that do not begin.
type ledger struct {
	*Entry
	gaps int // since the last run that began

	shared    *record.Run // the run that further gaps of its kind go to
	sharedGap gap
	unsaved   bool
}

// tickRun returns the run of a tick. Its ID follows from the tick, so that none runs twice
// if two schedulers were started.
func (l *ledger) tickRun(due time.Time, why gap) *record.Run {
	run, due := l.Template, due.UTC()
	run.ID = uuid.NewSHA1(uuid.Nil, fmt.Appendf(nil, "%q %q %q %d", run.Machine.Host, l.File, l.Name, due.Unix())).String()
	run.Status, run.Reason, run.Started, run.Ended, run.Steps = why.status, why.reason, due, &due, []*record.Step{}
	run.Batch = &record.Batch{Name: l.Name, Tick: &record.Tick{Schedule: l.Times.String(), Due: due, LastDue: due, Count: 1}}
	return &run
}

// note records a tick that did not begin. flush must follow.
func (l *ledger) note(due time.Time, why gap) error {
	if l.shared != nil && l.sharedGap == why {
		tick := l.shared.Batch.Tick
		tick.LastDue, tick.Count, l.unsaved = due.UTC(), tick.Count+1, true
		return nil
	}
	if err := l.flush(); err != nil {
		return err
	}
	run := l.tickRun(due, why)
	reserved, err := l.Store.Reserve(run)
	if !reserved {
		return err
	}
	if l.gaps++; l.gaps > maxGaps {
		l.shared, l.sharedGap = run, why
	}
	return l.Store.Finish(run)
}

func (l *ledger) flush() error {
	if !l.unsaved {
		return nil
	}
	tick := l.shared.Batch.Tick
	l.shared.Reason = fmt.Sprintf("%s (%d ticks, the last at %s)", l.sharedGap.reason, tick.Count, tick.LastDue.Format("2006-01-02 15:04:05 UTC"))
	err := l.Store.Finish(l.shared)
	l.unsaved = err != nil
	return err
}

// began ends a row of gaps.
func (l *ledger) began() { l.gaps, l.shared, l.unsaved = 0, nil, false }
