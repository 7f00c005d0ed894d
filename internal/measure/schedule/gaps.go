package schedule

import (
	"fmt"
	"time"

	"github.com/google/uuid"

	"cepbench/evaluator/record"
)

// maxGaps limits the runs stored for ticks that did not begin. After so many in a row, further
// ticks with the same reason share one run.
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

// A gapRecorder stores the ticks of one entry that do not begin.
type gapRecorder struct {
	*Entry
	gaps int // since the last run that began

	shared    *record.Run // the run that further gaps of its kind go to
	sharedGap gap
	unsaved   bool
}

// tickRun returns the run of a tick. Its ID follows from the tick, so that none runs twice
// if two schedulers were started.
func (g *gapRecorder) tickRun(due time.Time, why gap) *record.Run {
	run, due := g.Template, due.UTC()
	run.ID = uuid.NewSHA1(uuid.Nil, fmt.Appendf(nil, "%q %q %q %d", run.Machine.Host, g.File, g.Name, due.Unix())).String()
	run.Status, run.Reason, run.Started, run.Ended, run.Steps = why.status, why.reason, due, &due, []*record.Step{}
	run.Batch = &record.Batch{Name: g.Name, Tick: &record.Tick{Schedule: g.Times.String(), Due: due, LastDue: due, Count: 1}}
	return &run
}

// note records a tick that did not begin. flush must follow.
func (g *gapRecorder) note(due time.Time, why gap) error {
	if g.shared != nil && g.sharedGap == why {
		tick := g.shared.Batch.Tick
		tick.LastDue, tick.Count, g.unsaved = due.UTC(), tick.Count+1, true
		return nil
	}
	if err := g.flush(); err != nil {
		return err
	}
	run := g.tickRun(due, why)
	reserved, err := g.Store.Reserve(run)
	if !reserved {
		return err
	}
	g.gaps++
	if g.gaps > maxGaps {
		g.shared, g.sharedGap = run, why
	}
	return g.Store.Finish(run)
}

func (g *gapRecorder) flush() error {
	if !g.unsaved {
		return nil
	}
	tick := g.shared.Batch.Tick
	g.shared.Reason = fmt.Sprintf("%s (%d ticks, the last at %s)", g.sharedGap.reason, tick.Count, tick.LastDue.Format("2006-01-02 15:04:05 UTC"))
	err := g.Store.Finish(g.shared)
	g.unsaved = err != nil
	return err
}

// began resets the count of gaps, because a tick has begun.
func (g *gapRecorder) began() { g.gaps, g.shared, g.unsaved = 0, nil, false }
