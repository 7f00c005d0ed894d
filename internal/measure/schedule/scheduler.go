// Package schedule runs batches on cron expressions, one at a time, and leaves a stored run
// for every tick: the batch's own, or one that says why there is none.
package schedule

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"cepbench/evaluator/record"
	"cepbench/evaluator/store"
)

const (
	// A timer stands still while the machine sleeps, so the clock is read this often.
	longestSleep = time.Minute

	// A tick that is noticed later than this is missed. A night's batch is not wanted at noon.
	grace = 5 * time.Minute
)

// An Entry is one batch to run on its times.
type Entry struct {
	Name, File string
	Times      Times
	Store      *store.Store

	// Template has the label, command, version and machine for the run of each tick.
	Template record.Run

	// Run runs the batch under the ID and tick of a run that is reserved in Store or, if its
	// status is interrupted, goes on with it. An error that comes before the run begins is
	// stored as the reason.
	Run func(ctx context.Context, run *record.Run) error

	// Ended is called with the stored run after each call of Run.
	Ended func(ctx context.Context, run *record.Run)
}

// A slot is an entry's state.
type slot struct {
	gapRecorder
	next time.Time
	busy bool // a run of it is under way, or in the queue
}

type turn struct {
	*slot
	run *record.Run
}

type scheduler struct {
	log   *log.Logger
	slots []*slot
	queue chan turn // has room for a turn of each slot
	done  chan *slot
}

// Run schedules until ctx ends, and then waits for the batch under way to stop. Only a store
// that cannot be used at the start is an error; later errors go to the log.
func Run(ctx context.Context, entries []*Entry, log *log.Logger) error {
	s := &scheduler{log: log, queue: make(chan turn, len(entries)), done: make(chan *slot, len(entries))}
	for _, e := range entries {
		slot := &slot{gapRecorder: gapRecorder{Entry: e}}
		if err := s.catchUp(slot, time.Now()); err != nil {
			return err
		}
		s.slots = append(s.slots, slot)
		log.Printf("%s: on %s; the next run is at %s", e.Name, e.Times, slot.next.Format(time.RFC3339))
	}
	go s.work(ctx)
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case slot := <-s.done:
			slot.busy = false
		case <-time.After(s.sleep()):
			for _, slot := range s.slots {
				s.tick(slot, time.Now())
			}
		}
	}
	close(s.queue)
	for range s.done {
	}
	return nil
}

func (s *scheduler) sleep() time.Duration {
	sleep := longestSleep
	for _, slot := range s.slots {
		if !slot.next.IsZero() {
			sleep = min(sleep, time.Until(slot.next))
		}
	}
	return sleep
}

func (s *slot) dueBy(t time.Time) bool { return !s.next.IsZero() && !s.next.After(t) }

// catchUp records the ticks that were missed while no scheduler ran. If none was missed and
// the last run was interrupted, it queues that run to be resumed.
func (s *scheduler) catchUp(slot *slot, now time.Time) error {
	host := slot.Template.Machine.Host
	last, err := slot.Store.LatestTick(slot.Name, host)
	slot.next = slot.Times.Next(now)
	if last == nil || last.Batch.Tick.Schedule != slot.Times.String() {
		return err
	}
	if last.Batch.Tick.LastDue.Before(now) {
		slot.next = slot.Times.Next(last.Batch.Tick.LastDue)
	}
	if slot.dueBy(now) {
		return s.miss(slot, now, schedulerDown)
	}
	run, err := slot.Store.LatestOfBatch(slot.Name, host)
	if run != nil && run.Status == record.RunInterrupted && run.Batch.Tick != nil && last.Status != record.Missed {
		slot.busy = true
		s.queue <- turn{slot, run}
	}
	return err
}

// miss records the ticks up to a time as not run. It moves past them even if they cannot be stored.
func (s *scheduler) miss(slot *slot, upTo time.Time, why gap) (err error) {
	count := 0
	for ; slot.dueBy(upTo); slot.next = slot.Times.Next(slot.next) {
		count++
		if err == nil {
			err = slot.note(slot.next, why)
		}
	}
	s.log.Printf("%s: %d %s: %s", slot.Name, count, why.status, why.reason)
	return errors.Join(err, slot.flush())
}

func (s *scheduler) tick(slot *slot, now time.Time) {
	var err error
	if slot.dueBy(now.Add(-grace)) {
		err = s.miss(slot, now.Add(-grace), machineAsleep)
	}
	if slot.dueBy(now) && !slot.busy {
		err = errors.Join(err, s.enqueue(slot))
	}
	if slot.dueBy(now) {
		err = errors.Join(err, s.miss(slot, now, stillRunning))
	}
	if err != nil {
		s.log.Printf("%s: a tick could not be stored: %v", slot.Name, err)
	}
}

// enqueue first stores the tick as skipped, which stays true if this process is killed while it waits.
func (s *scheduler) enqueue(slot *slot) error {
	run := slot.tickRun(slot.next, stillWaiting)
	slot.next = slot.Times.Next(slot.next)
	reserved, err := slot.Store.Reserve(run)
	if !reserved && err == nil {
		s.log.Printf("%s: another scheduler has taken this tick", slot.Name)
		return nil
	}
	// The run is queued even after an error. It will fail in the same way, and Ended then calls the hooks.
	slot.began()
	slot.busy = true
	s.queue <- turn{slot, run}
	return err
}

// work takes the turns in their order, until the queue is closed.
func (s *scheduler) work(ctx context.Context) {
	defer close(s.done)
	for t := range s.queue {
		err := ctx.Err()
		if err == nil {
			s.log.Printf("%s: the run due at %s is next", t.Name, t.run.Batch.Tick.Due.Format(time.RFC3339))
			err = t.call(ctx)
		}
		if err != nil && ctx.Err() == nil {
			s.log.Printf("%s: %v", t.Name, err)
			t.run.Reason = err.Error()
		}
		run, err := t.settle()
		if err != nil {
			s.log.Printf("%s: %v", t.Name, err)
		}
		t.Ended(ctx, run)
		s.done <- t.slot
	}
}

// call keeps one batch's panic from ending the scheduler.
func (t turn) call(ctx context.Context) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	return t.Run(ctx, t.run)
}

// settle returns the tick's stored run. If Run left it running, settle first ends it.
func (t turn) settle() (*record.Run, error) {
	run, err := t.Store.Load(t.run.ID, false)
	switch {
	case err != nil:
		return t.run, err
	case run.Status != record.Running:
		return run, nil
	case len(run.Steps) == 0:
		run = t.run
	default:
		run.Status = record.RunInterrupted
	}
	return run, t.Store.Finish(run)
}
