package cli

import (
	"context"
	"errors"
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"cepbench/engines"
	"cepbench/evaluator/record"
	"cepbench/evaluator/store"
	"cepbench/evaluator/summary"
	"cepbench/internal/base/errkind"
	"cepbench/internal/measure/batch"
	"cepbench/internal/measure/bench"
	"cepbench/internal/measure/schedule"
)

const maxNext = 10_000

type scheduleFlags struct {
	measureFlags // of which it has few
	next         int
}

func (a *app) scheduleCommand() *cobra.Command {
	f := &scheduleFlags{}
	cmd := &cobra.Command{
		Use:   "schedule FILE...",
		Short: "Run batches on their cron expressions, until stopped",
		Long: `Run batches on their cron expressions, until stopped.

Batches run one at a time. Every tick leaves a run in the database, also one that was
skipped, or missed while no scheduler ran. See docs/batches.md.

  scenarios: [latency, load]
  schedule: "30 2 * * *"
  time_zone: Europe/Madrid`,
		Example: "  cepbench schedule night.yaml --next 5\n  cepbench schedule night.yaml weekend.yaml",
		Args:    cobra.MinimumNArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.schedule(cmd.Context(), args, f) },
	}
	f.set = cmd.Flags()
	f.set.IntVar(&f.next, "next", 0, "list the next `N` runs, and start nothing")
	f.set.BoolVar(&f.asJSON, "json", false, "print JSON")
	f.set.StringVar(&f.db, "db", "", "SQLite `FILE` that keeps the runs (default each batch's own)")
	f.evidence.add(cmd)
	return cmd
}

func (a *app) schedule(ctx context.Context, files []string, f *scheduleFlags) error {
	if f.set.Changed("next") && (f.next < 1 || f.next > maxNext) {
		return errkind.BadInput(fmt.Errorf("--next takes a number from 1 to %d", maxNext))
	}
	all, err := a.loadScheduled(files, f)
	if err != nil {
		return errkind.BadInput(err)
	}
	if f.next > 0 {
		return a.listNext(all, f)
	}
	var entries []*schedule.Entry
	for _, s := range all {
		db, err := openStore(s.batch.DB)
		if err != nil {
			return err
		}
		defer db.Close()
		file, _ := filepath.Abs(s.file) // it fails only where the database could not be opened either
		entries = append(entries, &schedule.Entry{
			Name: s.batch.Name, File: file, Times: s.batch.Times, Store: db, Run: s.run, Ended: s.ended,
			Template: *bench.NewRun(s.batch.Label, a.commandLine(), nil, nil),
		})
	}
	return schedule.Run(ctx, entries, log.New(a.stderr, "", log.LstdFlags))
}

// A scheduled is a batch file in the scheduler's care.
type scheduled struct {
	*app
	file    string
	options batch.Options
	flags   measureFlags

	batch *batch.Batch // as it was last read without a fault
	err   error        // of the last run
}

// loadScheduled plans each batch once, so that a fault shows now and not in the night.
func (a *app) loadScheduled(files []string, f *scheduleFlags) (all []*scheduled, err error) {
	for _, file := range files {
		s := &scheduled{app: a, file: file, flags: f.measureFlags, options: batch.Options{Kinds: engines.Kinds(), DefaultEngine: engines.Default, DB: f.db}}
		p, fault := a.planBatch(file, s.options, new(s.flags))
		switch {
		case fault != nil:
		case p.Times == nil:
			fault = fmt.Errorf("%s has no schedule; add a line such as `schedule: \"30 2 * * *\"`", file)
		case slices.ContainsFunc(all, func(other *scheduled) bool { return other.batch.Name == p.Name }):
			fault = fmt.Errorf("%s: two batches are called %s; give one another `name`", file, p.Name)
		default:
			s.batch, s.options.DB, all = p.Batch, p.DB, append(all, s)
		}
		err = errors.Join(err, fault)
	}
	return all, err
}

// run reads the file anew, so that an edit needs no restart.
func (s *scheduled) run(ctx context.Context, run *record.Run) error {
	s.err = errors.New("it panicked") // unless the next line ends
	s.err = s.carryOutTick(ctx, run)
	if _, message := explain(ctx, s.err); message == "" {
		return nil
	}
	return s.err
}

func (s *scheduled) carryOutTick(ctx context.Context, run *record.Run) error {
	flags := s.flags
	p, err := s.planBatch(s.file, s.options, &flags)
	if err != nil {
		return errkind.BadInput(err)
	}
	s.batch = p.Batch
	return s.carryOut(ctx, p, &flags, func(db *store.Store) error {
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
		s.err = ctx.Err() // it was never started
	}
	s.tell(ctx, s.batch, run, s.err)
	s.err = nil
}

type nextRun struct {
	Batch string    `json:"batch"`
	Due   time.Time `json:"due"`
}

func (a *app) listNext(all []*scheduled, f *scheduleFlags) error {
	runs, now := []nextRun{}, time.Now()
	for _, s := range all {
		for i, due := 0, s.batch.Times.Next(now); i < f.next && !due.IsZero(); i, due = i+1, s.batch.Times.Next(due) {
			runs = append(runs, nextRun{s.batch.Name, due})
		}
	}
	slices.SortStableFunc(runs, func(a, b nextRun) int { return a.Due.Compare(b.Due) })
	runs = runs[:min(len(runs), f.next)]
	if f.asJSON {
		return a.printJSON(map[string]any{"runs": runs})
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "DUE\tIN\tBATCH")
	for _, r := range runs {
		fmt.Fprintf(table, "%s\t%v\t%s\n", r.Due.Format("Mon 2006-01-02 15:04:05 MST"), r.Due.Sub(now).Round(time.Second), summary.Printable(r.Batch))
	}
	return table.Flush()
}
