package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"

	"cepbench/engines"
	"cepbench/engines/catalog"
	"cepbench/evaluator/record"
	"cepbench/evaluator/store"
	"cepbench/evaluator/summary"
	"cepbench/internal/base/errkind"
	"cepbench/internal/base/yamlfile"
	"cepbench/internal/measure/batch"
	"cepbench/internal/measure/bench"
)

type batchFlags struct {
	measureFlags
	dryRun, fresh bool
}

func (a *app) batchCommand() *cobra.Command {
	f := &batchFlags{}
	cmd := &cobra.Command{
		Use:   "batch FILE",
		Short: "Run the scenarios of a file on its engines and hosts, unattended",
		Long: `Run the scenarios of a file on its engines and hosts, unattended.

A step that fails does not end the batch. After an interruption, the same command goes
on where it stopped. Flags outweigh the file. See docs/batches.md.

  scenarios: [latency, load, mine.yaml]
  engines: [` + engines.Default + `]
  repeat: 3
  thresholds: [p99 < 5ms]

The built-in batch "` + batch.Paper + `" runs latency, pollution and load with one event a message,
one engine process through each test, and steps longer than the rule's window.`,
		Example: `  cepbench batch night.yaml --dry-run
  cepbench batch night.yaml
  cepbench batch ` + batch.Paper + ` --engine ` + engines.Default,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.batch(cmd.Context(), args[0], f) },
	}
	f.add(cmd, engines.Default)
	f.addReference()
	f.baselineFlags.add(cmd)
	f.set.IntVar(&f.repeat, "repeat", 0, "how often every step runs")
	f.set.BoolVar(&f.dryRun, "dry-run", false, "print the plan and how long it takes, and change nothing")
	f.set.BoolVar(&f.fresh, "fresh", false, "start a new run, even if the last was interrupted")
	return cmd
}

func (f *batchFlags) options() batch.Options {
	o := batch.Options{
		Kinds: engines.Kinds(), DefaultEngine: engines.Default,
		EnginesFile: f.file, Label: f.label, Baseline: f.baseline, Reference: f.reference, Overrides: f.overrides(),
	}
	if f.set.Changed("engine") {
		o.Engines = f.names
	}
	if f.set.Changed("db") {
		o.DB = f.db
	}
	return o
}

func (a *app) batch(ctx context.Context, file string, f *batchFlags) error {
	p, err := a.planBatch(file, f.options(), &f.measureFlags)
	if err != nil {
		return errkind.BadInput(err)
	}
	if f.dryRun {
		return a.dryRun(p, f)
	}
	err = a.carryOut(ctx, p, &f.measureFlags, func(db *store.Store) error {
		if f.fresh {
			return nil
		}
		return a.resume(p, db)
	})
	a.tell(ctx, p.Batch, p.Run, err)
	return err
}

// carryOut measures, prints and prunes. chooseRun may make p go on with an earlier run; it
// is called once the machine is this process's, so that no other does the same.
func (a *app) carryOut(ctx context.Context, p *batch.Plan, f *measureFlags, chooseRun func(*store.Store) error) error {
	began := false
	db, err := a.measuring(ctx, p.Bench, p.DB, p.Targets, len(p.Jobs), func() error {
		db := p.Bench.Store.(*store.Store)
		if err := chooseRun(db); err != nil {
			return err
		}
		began = true
		left, sending := p.Left()
		fmt.Fprintf(p.Bench.Progress, "%s: %s, at least %v, into %s\n", p.Name, summary.Plural(left, "step"), sending.Round(time.Millisecond), p.DB)
		return p.Do(ctx, db)
	})
	if db != nil {
		defer db.Close()
	}
	if !began {
		p.Run.Status, p.Run.Reason = record.RunSkipped, err.Error()
		return err
	}
	if err == nil {
		a.prune(p, db, f.loaded)
	}
	return a.concludeRun(db, p.Run, f, err)
}

// prune spares the baseline, which may be nil.
func (a *app) prune(p *batch.Plan, db *store.Store, baseline *record.Run) {
	spared := []string{p.Run.ID, cmp.Or(baseline, p.Run).ID}
	n, err := p.Prune(db, spared, func(id string) string { return pagePath(p.DB, &record.Run{ID: id}) })
	if n > 0 {
		fmt.Fprintf(a.stderr, "note: deleted %s older than %s\n", summary.Plural(n, "run"), yamlfile.FormatDuration(p.Retain))
	}
	if err != nil {
		fmt.Fprintf(a.stderr, "cepbench: deleting old runs: %v\n", err)
	}
}

// tell calls the batch's hooks about a run that ended in err. Their failure is only a warning.
func (a *app) tell(ctx context.Context, b *batch.Batch, run *record.Run, err error) {
	e, message := b.Ending(run), ""
	if e.ExitCode, message = explain(ctx, err); message != "" && e.ExitCode != exitInterrupted && run.Status.Began() {
		e.Text += " " + message
	}
	if _, err := os.Stat(pagePath(e.DB, run)); err == nil {
		e.Report = pagePath(e.DB, run)
	}
	if err := b.Tell(e, a.stderr); err != nil {
		fmt.Fprintf(a.stderr, "cepbench: %v\n", err)
	}
}

// planBatch's errors are bad input.
func (a *app) planBatch(file string, o batch.Options, f *measureFlags) (*batch.Plan, error) {
	loaded, err := batch.Load(file, o)
	if err != nil {
		return nil, err
	}
	b := &bench.Bench{Fields: f.fields, Conditions: map[string]string{}}
	if b.Passthrough, err = catalog.New(o.Kinds).Find(engines.Passthrough); err != nil {
		return nil, err
	}
	if err := f.pin(b, loaded.Targets); err != nil {
		return nil, err
	}
	if err := a.loadBatchBaseline(loaded, &f.baselineFlags); err != nil {
		return nil, err
	}
	for _, s := range loaded.Scenarios {
		for _, note := range s.Notes {
			fmt.Fprintf(a.stderr, "note: %s\n", note)
		}
	}
	return loaded.Plan(b, a.commandLine())
}

// loadBatchBaseline takes "latest", or the batch's own label, to mean the last finished run
// with that label. So a resumed run is not its own baseline, and the first run needs none.
func (a *app) loadBatchBaseline(b *batch.Batch, f *baselineFlags) error {
	if f.baseline = b.Baseline; b.Baseline != store.Latest && b.Baseline != b.Label {
		return f.loadBaseline(b.DB)
	}
	var entries []*store.Entry
	db, err := store.OpenExisting(b.DB)
	if err == nil {
		defer db.Close()
		entries, err = db.List()
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, e := range entries {
		if e.Status == record.Finished && e.Label == b.Label {
			f.baseline = e.ID
			return f.loadBaseline(b.DB)
		}
	}
	fmt.Fprintf(a.stderr, "note: no run labelled %s has finished yet, so there is no baseline\n", b.Label)
	return nil
}

// resume makes p go on with the batch's last run, if that was interrupted and still fits.
func (a *app) resume(p *batch.Plan, db *store.Store) error {
	last, err := p.Interrupted(db)
	if errors.Is(err, batch.ErrChanged) {
		fmt.Fprintf(a.stderr, "note: run %s was interrupted, but %v, so this is a new run\n", summary.ShortID(last.ID), err)
		return nil
	}
	if last == nil {
		return err
	}
	fmt.Fprintf(a.stderr, "note: resuming run %s of %s; --fresh starts a new one\n", summary.ShortID(last.ID), summary.When(last.Started))
	return p.Resume(db, last.ID)
}

func (a *app) dryRun(p *batch.Plan, f *batchFlags) error {
	db, err := store.OpenExisting(p.DB)
	if err == nil {
		defer db.Close()
		if !f.fresh {
			err = a.resume(p, db)
		}
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return errkind.BadInput(err)
	}
	if f.asJSON {
		return a.printJSON(p.Outline())
	}
	return p.Outline().Text(a.stdout)
}
