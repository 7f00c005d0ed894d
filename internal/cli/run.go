package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"cepbench/engines"
	"cepbench/evaluator/record"
	"cepbench/evaluator/store"
	"cepbench/internal/base/errkind"
	"cepbench/internal/measure/bench"
	"cepbench/internal/measure/scenario"
)

func (a *app) runCommand() *cobra.Command {
	f := &measureFlags{}
	cmd := &cobra.Command{
		Use:   "run [SCENARIO...]",
		Short: "Measure engines, check every result, and store the run",
		Long: `Measure engines, check every result, and store the run.

A scenario is a YAML file or a built-in name. With none, a tour of latency, pollution
and load takes under a minute for the built-in engine.

Built-in scenarios:
` + builtinList(),
		Example: `  cepbench run
  cepbench run load --duration 30s --repeat 3
  cepbench run mine.yaml --engine ` + engines.Default + ` --engine http://127.0.0.1:8080/cep --json`,
		RunE: func(cmd *cobra.Command, args []string) error { return a.run(cmd.Context(), args, f) },
	}
	f.add(cmd, engines.Default)
	f.remote.add(cmd)
	f.addReference()
	f.baselineFlags.add(cmd)
	f.set.IntVar(&f.repeat, "repeat", 0, "how often every step runs")
	return cmd
}

func builtinList() string {
	var list strings.Builder
	for _, s := range scenario.Builtins() {
		fmt.Fprintf(&list, "  %-16s%s\n", s.Name, s.Description)
	}
	return strings.TrimRight(list.String(), "\n")
}

func loadScenarios(names []string, overrides scenario.Overrides) (scenarios []*scenario.Scenario, err error) {
	if len(names) == 0 {
		return scenario.Tour(overrides)
	}
	for _, name := range names {
		s, fault := scenario.Load(name, overrides)
		scenarios, err = append(scenarios, s), errors.Join(err, fault)
	}
	return scenarios, err
}

func (a *app) run(ctx context.Context, names []string, f *measureFlags) error {
	scenarios, scenarioErr := loadScenarios(names, f.overrides())
	b, targets, err := f.bench(ctx)
	if err := errors.Join(scenarioErr, err, f.loadBaseline(f.db)); err != nil {
		return errkind.BadInput(err)
	}
	jobs, err := b.Jobs(scenarios, targets)
	if err != nil {
		return errkind.BadInput(err)
	}
	for _, s := range scenarios {
		for _, note := range s.Notes {
			fmt.Fprintf(a.stderr, "note: %s\n", note)
		}
	}
	run := bench.NewRun(f.label, a.commandLine(), scenarios, jobs)
	db, err := a.measuring(ctx, b, f.db, targets, len(jobs), func() error { return b.Run(ctx, run, jobs) })
	if db == nil {
		return err
	}
	defer db.Close()
	return a.concludeRun(db, run, f, err)
}

// concludeRun prints a run, also one that ended in err, and returns what the command does.
func (a *app) concludeRun(db *store.Store, run *record.Run, f *measureFlags, err error) error {
	s, show := f.against(run), subject.text
	if f.asJSON {
		show = subject.json
	}
	printErr := show(s, a.stdout)
	a.writePage(db, s)
	if err := errors.Join(err, printErr); err != nil {
		return err
	}
	return exitFor(s.outcome())
}
