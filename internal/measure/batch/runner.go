package batch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"cepbench/engines/catalog"
	"cepbench/evaluator/compare"
	"cepbench/evaluator/record"
	"cepbench/evaluator/report/document"
	"cepbench/evaluator/runs"
	"cepbench/evaluator/store"
	"cepbench/evaluator/summary"
	"cepbench/internal/base/errkind"
	"cepbench/internal/base/yamlfile"
	"cepbench/internal/measure/bench"
	"cepbench/internal/measure/runner"
)

// A Runner carries out batch files, once or on their schedules.
type Runner struct {
	*runner.Runner
	Options Options

	Passthrough string // the name of the engine that does no matching
	Fields      []string
	Cores       runner.Cores
	Evidence    compare.Options // for the comparison against the baseline

	// Fresh starts a new run even if the last one was interrupted.
	Fresh bool

	// ExitCode gives the code that the hooks are told for a run that ended so.
	ExitCode func(context.Context, record.Outcome, error) int
}

// Run measures the batch, or what is left of its interrupted run. It then deletes old runs,
// prints the report and calls the hooks.
func (r *Runner) Run(ctx context.Context, file string) (record.Outcome, error) {
	p, err := r.plan(ctx, file)
	if err != nil {
		return 0, err
	}
	outcome, err := r.carryOut(ctx, p, func(db *store.Store) error { return r.resume(p, db) })
	r.callHooks(ctx, p.Batch, p.Run, outcome, err)
	return outcome, err
}

// DryRun says what Run would measure, and changes nothing.
func (r *Runner) DryRun(ctx context.Context, file string) (Outline, error) {
	p, err := r.plan(ctx, file)
	if err != nil {
		return Outline{}, err
	}
	db, err := store.OpenExisting(p.DB)
	if err == nil {
		defer db.Close()
		p.identifyBuilds(ctx)
		err = r.resume(p, db)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Outline{}, errkind.BadInput(err)
	}
	return p.Outline(), nil
}

// plan reads the file and everything that it names. Its errors are bad input.
func (r *Runner) plan(ctx context.Context, file string) (_ *Plan, err error) {
	defer func() { err = errkind.BadInput(err) }()
	b, err := Load(ctx, file, r.Options)
	if err != nil {
		return nil, err
	}
	with := &bench.Bench{Fields: r.Fields, Conditions: map[string]string{}}
	if with.Passthrough, err = catalog.New(r.Options.Kinds).Find(r.Passthrough); err != nil {
		return nil, err
	}
	if err := r.Cores.Pin(with, b.Targets); err != nil {
		return nil, err
	}
	baseline, err := r.baseline(b)
	if err != nil {
		return nil, err
	}
	r.PrintNotes(b.Scenarios)
	p, err := b.Plan(with, r.Command)
	if err != nil {
		return nil, err
	}
	return p, p.planRepeats(baseline, r.Log)
}

// baseline takes "latest", or the batch's own label, to mean the last run with that label that
// passed. So a regression never becomes the baseline, and the first run needs none.
func (r *Runner) baseline(b *Batch) (runs.Baseline, error) {
	if b.Baseline != store.Latest && b.Baseline != b.Label {
		return runs.LoadBaseline(b.DB, b.Baseline, r.Evidence)
	}
	baseline, err := runs.LastPassed(b.DB, b.Label, r.Evidence)
	if err == nil && baseline.Run == nil {
		fmt.Fprintf(r.Log, "note: no run labelled %s has passed yet, so there is no baseline\n", b.Label)
	}
	return baseline, err
}

// resume makes p go on with the batch's last run, if that was interrupted and nothing has changed since.
func (r *Runner) resume(p *Plan, db *store.Store) error {
	if r.Fresh {
		return nil
	}
	last, err := p.Interrupted(db)
	if errors.Is(err, ErrChanged) {
		fmt.Fprintf(r.Log, "note: run %s was interrupted, but %v, so this is a new run\n", summary.ShortID(last.ID), err)
		return nil
	}
	if last == nil {
		return err
	}
	fmt.Fprintf(r.Log, "note: resuming run %s of %s; --fresh starts a new one\n", summary.ShortID(last.ID), summary.When(last.Started))
	return p.Resume(db, last.ID)
}

// carryOut measures, prunes and reports. chooseRun may make p go on with an earlier run. It is
// called under the machine's lock, so that no other process resumes the same run.
func (r *Runner) carryOut(ctx context.Context, p *Plan, chooseRun func(*store.Store) error) (record.Outcome, error) {
	began := false
	db, err := r.Measure(ctx, runner.Setup{Bench: p.Bench, Targets: p.Targets, DB: p.DB}, p.repeater.Steps(len(p.Jobs)), func(db *store.Store) error {
		p.identifyBuilds(ctx)
		if err := chooseRun(db); err != nil {
			return err
		}
		began = true
		left, _ := p.Left()
		fmt.Fprintf(p.Bench.Progress, "%s: %s, %s, into %s\n", p.Name, summary.Plural(left, "step"), p.Outline().timeText(), p.DB)
		return p.Do(ctx, db)
	})
	if db != nil {
		defer db.Close()
	}
	if !began {
		p.Run.Status, p.Run.Reason = record.RunSkipped, err.Error()
		return 0, err
	}
	if err == nil && p.Retain > 0 {
		r.prune(p, db)
	}
	outcome, reportErr := r.Report(db, p.Run, p.baseline)
	if p.baseline.Rolling && p.Run.Batch.Rejected {
		fmt.Fprintf(r.Log, "note: the baseline stays as it was; to accept this run's figures, run the batch once with --baseline %s\n", summary.ShortID(p.Run.ID))
	}
	return outcome, errors.Join(err, reportErr)
}

// prune deletes the batch's runs that are older than Retain, with their HTML pages. This run
// and its baselines stay. A failure is only a warning.
func (r *Runner) prune(p *Plan, db *store.Store) {
	kept := []string{p.Run.ID}
	for _, run := range []*record.Run{p.baseline.Run, p.baseline.Anchor} {
		if run != nil {
			kept = append(kept, run.ID)
		}
	}
	deleted, err := db.DeleteBefore(p.Name, time.Now().Add(-p.Retain), kept...)
	for _, id := range deleted {
		if removeErr := os.Remove(document.PagePath(p.DB, id)); !errors.Is(removeErr, fs.ErrNotExist) {
			err = errors.Join(err, removeErr)
		}
	}
	if len(deleted) > 0 {
		fmt.Fprintf(r.Log, "note: deleted %s older than %s\n", summary.Plural(len(deleted), "run"), yamlfile.FormatDuration(p.Retain))
	}
	if err != nil {
		fmt.Fprintf(r.Log, "cepbench: deleting old runs: %v\n", err)
	}
}

// callHooks tells the batch's hooks how a run ended. Their failure is only a warning.
func (r *Runner) callHooks(ctx context.Context, b *Batch, run *record.Run, outcome record.Outcome, err error) {
	e := b.ending(run)
	e.ExitCode = r.ExitCode(ctx, outcome, err)
	if err != nil && ctx.Err() == nil && run.Status.Began() {
		e.Text += " " + err.Error()
	}
	if err := b.callHooks(e, r.Log); err != nil {
		fmt.Fprintf(r.Log, "cepbench: %v\n", err)
	}
}
