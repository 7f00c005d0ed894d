package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"cepbench/engines"
	"cepbench/evaluator/record"
	"cepbench/internal/base/errkind"
	"cepbench/internal/measure/bench"
	"cepbench/internal/measure/capacity"
	"cepbench/internal/measure/scenario"
)

func (a *app) calibrateCommand() *cobra.Command {
	f := &measureFlags{duration: durationFlag(30 * time.Second)}
	cmd := &cobra.Command{
		Use:   "calibrate",
		Short: "Measure the bench's own floor and ceiling on this machine",
		Long: `Measure the bench's own floor and ceiling, through an engine that does no matching.

The floor is the latency at 1,000 events/s. The ceiling is the highest rate of generated e1 to
e4, with one verified result for every four, that holds for --duration with p99 under 50 ms.
Later runs with the same --db and --batch use it to tell bench-limited from overloaded.`,
		Example: "  cepbench calibrate\n  cepbench calibrate --batch 1 --duration 10s --json",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.calibrate(cmd.Context(), f) },
	}
	f.add(cmd, engines.Passthrough)
	f.remote.add(cmd)
	return cmd
}

func (a *app) calibrate(ctx context.Context, f *measureFlags) error {
	hold, overrides := time.Duration(f.duration), f.overrides()
	overrides.Duration = new(min(hold, 2*time.Second))
	if overrides.Warmup == nil {
		overrides.Warmup = new(500 * time.Millisecond)
	}
	s, scenarioErr := scenario.Load("passthrough", overrides)
	b, targets, err := f.bench(ctx)
	if len(targets) > 1 {
		err = errors.New("calibrate takes one --engine")
	}
	if err := errors.Join(scenarioErr, err); err != nil {
		return errkind.BadInput(err)
	}
	search := &capacity.Search{Scenario: s.Name, Step: s.Steps[0], Target: targets[0], KeepEngine: s.KeepEngine, Bound: defaultBound, Confirm: hold}
	if err := search.Check(b); err != nil {
		return errkind.BadInput(err)
	}

	run := bench.NewRun(f.label, a.commandLine(), []*scenario.Scenario{s}, nil)
	db, err := a.measuring(ctx, b, f.db, targets, 0, func() error {
		return b.Within(run, func() error { return search.Calibrate(ctx, b, run) })
	})
	if db == nil {
		return err
	}
	defer db.Close()
	if err != nil || !f.asJSON {
		return a.concludeRun(db, run, f, err)
	}
	if err := a.printJSON(struct {
		Run string `json:"run"`
		*record.Calibration
	}{run.ID, run.Calibration}); err != nil {
		return err
	}
	return exitFor(run.Outcome())
}
