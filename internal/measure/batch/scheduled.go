package batch

import (
	"context"
	"errors"
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"time"

	"cepbench/evaluator/record"
	"cepbench/evaluator/store"
	"cepbench/evaluator/summary"
	"cepbench/internal/base/errkind"
	"cepbench/internal/measure/bench"
	"cepbench/internal/measure/runner"
	"cepbench/internal/measure/schedule"
)

// Schedule runs each file on its cron expressions, until ctx ends.
func (r *Runner) Schedule(ctx context.Context, files []string) error {
	all, err := r.loadScheduled(ctx, files)
	if err != nil {
		return err
	}
	var entries []*schedule.Entry
	for _, s := range all {
		db, err := runner.OpenStore(s.batch.DB)
		if err != nil {
			return err
		}
		defer db.Close()
		file, _ := filepath.Abs(s.file) // it fails only where the database could not be opened either
		entries = append(entries, &schedule.Entry{
			Name: s.batch.Name, File: file, Times: s.batch.Times, Store: db, Run: s.tick, Ended: s.ended,
			Template: *bench.NewRun(s.batch.Label, r.Command, nil, nil),
		})
	}
	return schedule.Run(ctx, entries, log.New(r.Log, "", log.LstdFlags))
}

// A NextRun is a time at which a batch is due.
type NextRun struct {
	Batch string    `json:"batch"`
	Due   time.Time `json:"due"`
}

// NextRuns returns the first count runs of the files after a time, the earliest first.
func (r *Runner) NextRuns(ctx context.Context, files []string, after time.Time, count int) ([]NextRun, error) {
	all, err := r.loadScheduled(ctx, files)
	if err != nil {
		return nil, err
	}
	next := []NextRun{}
	for _, s := range all {
		due := after
		for range count {
			due = s.batch.Times.Next(due)
			if due.IsZero() {
				break
			}
			next = append(next, NextRun{s.batch.Name, due})
		}
	}
	slices.SortStableFunc(next, func(a, b NextRun) int { return a.Due.Compare(b.Due) })
	return next[:min(len(next), count)], nil
}

// A scheduled is a batch file that the scheduler runs.
type scheduled struct {
	Runner
	file  string
	batch *Batch // the last version of the file that had no errors

	// How the last tick ended.
	outcome record.Outcome
	err     error
}

// loadScheduled plans each batch once, so that an error shows at the start and not at the first tick.
func (r *Runner) loadScheduled(ctx context.Context, files []string) ([]*scheduled, error) {
	var all []*scheduled
	var errs []error
	for _, file := range files {
		p, err := r.plan(ctx, file)
		switch {
		case err != nil:
			errs = append(errs, err)
		case p.Times == nil:
			errs = append(errs, fmt.Errorf("%s has no schedule; add a line such as `schedule: \"30 2 * * *\"`", file))
		case slices.ContainsFunc(all, func(other *scheduled) bool { return other.batch.Name == p.Name }):
			errs = append(errs, fmt.Errorf("%s: two batches are called %s; give one another `name`", file, p.Name))
		default:
			s := &scheduled{Runner: *r, file: file, batch: p.Batch}
			s.Options.DB = p.DB // the scheduler keeps this database open, so an edit cannot change it
			all = append(all, s)
		}
	}
	return all, errkind.BadInput(errors.Join(errs...))
}

func (s *scheduled) tick(ctx context.Context, run *record.Run) error {
	s.err = errors.New("it panicked") // overwritten unless runTick panics
	s.outcome, s.err = s.runTick(ctx, run)
	return s.err
}

// runTick reads the file again, so that an edit needs no restart.
func (s *scheduled) runTick(ctx context.Context, run *record.Run) (record.Outcome, error) {
	p, err := s.plan(ctx, s.file)
	if err != nil {
		return 0, err
	}
	s.batch = p.Batch
	return s.carryOut(ctx, p, func(db *store.Store) error {
		if run.Status != record.RunInterrupted {
			p.Run.ID, p.Run.Batch.Name, p.Run.Batch.Tick = run.ID, run.Batch.Name, run.Batch.Tick
			return nil
		}
		last, err := p.Interrupted(db)
		if err == nil && (last == nil || last.ID != run.ID) {
			err = errors.New("the batch has run since")
		}
		if err != nil {
			return fmt.Errorf("run %s stays interrupted: %w", summary.ShortID(run.ID), err)
		}
		return s.resume(p, db)
	})
}

func (s *scheduled) ended(ctx context.Context, run *record.Run) {
	if run.Status != record.Finished && s.err == nil {
		s.err = ctx.Err() // the scheduler was stopped before this tick started
	}
	s.callHooks(ctx, s.batch, run, s.outcome, s.err)
	s.outcome, s.err = record.Passed, nil
}
