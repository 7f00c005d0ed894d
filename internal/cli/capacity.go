package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"cepbench/engines"
	"cepbench/internal/base/errkind"
	"cepbench/internal/base/yamlfile"
	"cepbench/internal/measure/bench"
	"cepbench/internal/measure/capacity"
	"cepbench/internal/measure/scenario"
)

// defaultBound is the p99 within which a rate counts as held.
const defaultBound = 50 * time.Millisecond

type capacityFlags struct {
	measureFlags
	steps          []string
	bound, confirm durationFlag
}

func (a *app) capacityCommand() *cobra.Command {
	f := &capacityFlags{bound: durationFlag(defaultBound)}
	cmd := &cobra.Command{
		Use:   "capacity SCENARIO",
		Short: "Find the highest rate that stays correct and within a latency bound",
		Long: `Find the highest rate with correct results, no growing backlog and p99 within a bound,
confirm it with a longer step, and say what limited it.

The search starts at the step's rate, or --rate. A trial measures for --duration (default 3s)
after the step's warm-up, which must be at least the rule's window.`,
		Example: "  cepbench capacity exchange-2s\n  cepbench capacity mine.yaml --p99 10ms --confirm 1m --json",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.capacity(cmd.Context(), args[0], f) },
	}
	f.add(cmd, engines.Default)
	f.remote.add(cmd)
	f.addReference()
	f.set.StringArrayVar(&f.steps, "step", nil, "`NAME` of the scenario's step to search (default its first); repeat for several")
	f.set.Var(&f.bound, "p99", "the bound on the 99th percentile of latency")
	f.set.Var(&f.confirm, "confirm", "how long the confirming step measures (default four trials)")
	return cmd
}

func (a *app) capacity(ctx context.Context, name string, f *capacityFlags) error {
	overrides := f.overrides()
	if overrides.Duration == nil {
		overrides.Duration = new(3 * time.Second)
	}
	s, scenarioErr := scenario.Load(name, overrides)
	b, targets, err := f.bench(ctx)
	if err := errors.Join(scenarioErr, err); err != nil {
		return errkind.BadInput(err)
	}
	steps, err := f.chooseSteps(s)
	if err != nil {
		return errkind.BadInput(err)
	}
	var searches []*capacity.Search
	for _, step := range steps {
		for _, t := range targets {
			search := &capacity.Search{
				Scenario: s.Name, Step: step, Target: t, KeepEngine: s.KeepEngine,
				Bound: time.Duration(f.bound), Confirm: time.Duration(f.confirm),
			}
			if !f.set.Changed("confirm") {
				search.Confirm = 4 * step.Duration
			}
			if err := search.Check(b); err != nil {
				return errkind.BadInput(err)
			}
			searches = append(searches, search)
		}
	}

	run := bench.NewRun(f.label, a.commandLine(), []*scenario.Scenario{s}, nil)
	db, err := a.measuring(ctx, b, f.db, targets, 0, func() error {
		return b.Within(run, func() (err error) {
			for i := 0; i < len(searches) && err == nil; i++ {
				err = searches[i].Run(ctx, b, run)
			}
			return err
		})
	})
	if db == nil {
		return err
	}
	defer db.Close()
	return a.concludeRun(db, run, &f.measureFlags, err)
}

func (f *capacityFlags) chooseSteps(s *scenario.Scenario) (steps []scenario.Step, err error) {
	if f.steps == nil {
		return s.Steps[:1], nil
	}
	names := make([]string, len(s.Steps))
	for i, step := range s.Steps {
		names[i] = step.Name
	}
	for _, name := range f.steps {
		i := slices.Index(names, name)
		if i < 0 {
			return nil, fmt.Errorf("scenario %s has no step %q; %s", s.Name, name, yamlfile.Suggest(name, names))
		}
		steps = append(steps, s.Steps[i])
	}
	return steps, nil
}
