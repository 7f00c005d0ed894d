package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"cepbench/evaluator/compare"
	"cepbench/evaluator/figure"
	"cepbench/evaluator/record"
	"cepbench/evaluator/store"
	"cepbench/evaluator/summary"
	"cepbench/internal/base/errkind"
)

// evidenceFlags say how much evidence a change needs.
type evidenceFlags struct {
	alpha     float64
	minChange string
	figures   []string
}

func (f *evidenceFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Float64Var(&f.alpha, "alpha", compare.Defaults.Alpha, "the `CHANCE` of a false alarm, across all figures compared")
	flags.StringVar(&f.minChange, "min-change", fmt.Sprint(100*compare.Defaults.MinChange, "%"), "the smallest change that counts, in `PERCENT`")
	flags.StringSliceVar(&f.figures, "figures", nil, "`NAMES` of the figures to compare (default p50,p99,cpu,rss)")
}

func (f *evidenceFlags) options() (compare.Options, error) {
	number, marked := strings.CutSuffix(strings.TrimSpace(f.minChange), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !marked && percent <= 1 { // 0.1 may be meant as a share
		return compare.Options{}, errkind.BadInput(fmt.Errorf("--min-change %s: write a percentage, such as 10%% or 0.5%%", f.minChange))
	}
	o := compare.Options{Alpha: f.alpha, MinChange: percent / 100}
	err = o.Check()
	for _, name := range f.figures {
		named, fault := figure.Named(name)
		if err = errors.Join(err, fault); !slices.ContainsFunc(o.Figures, func(f figure.Figure) bool { return f.Name == named.Name }) {
			o.Figures = append(o.Figures, named)
		}
	}
	return o, errkind.BadInput(err)
}

// baselineFlags are --baseline, with what it takes to compare against one.
type baselineFlags struct {
	evidence evidenceFlags
	baseline string

	loaded  *record.Run
	options compare.Options
}

func (f *baselineFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.baseline, "baseline", "", "compare against this stored `RUN`, or a file that --json wrote")
	f.evidence.add(cmd)
}

// loadBaseline comes before a new run is stored, so that "latest" or a label that the new
// run shares means the one before it.
func (f *baselineFlags) loadBaseline(dbPath string) (err error) {
	if f.baseline == "" {
		return nil
	}
	if f.options, err = f.evidence.options(); err != nil {
		return err
	}
	runs := runSource{path: dbPath}
	defer runs.close()
	if f.loaded, err = runs.load(f.baseline); err != nil {
		return fmt.Errorf("--baseline: %w", err)
	}
	return nil
}

// against returns the run with its comparison against the baseline, if one was loaded.
func (f *baselineFlags) against(run *record.Run) subject {
	if f.loaded == nil {
		return subject{run: run}
	}
	return subject{run: run, comparison: compare.Sides(compare.Side{Run: f.loaded}, compare.Side{Run: run}, f.options)}
}

type compareFlags struct {
	outputFlags
	evidence evidenceFlags
	runs     runSource
	run      string
	engines  []string
}

func (a *app) compareCommand() *cobra.Command {
	f := &compareFlags{}
	cmd := &cobra.Command{
		Use:   "compare A B",
		Short: "Say whether one run or engine is better or worse than another",
		Long: `Say whether B is better or worse than A, beyond noise. That takes repeats: ten on each
side is a good number.

A and B are runs (an ID, the start of one, a label, "latest", or a file that --json wrote),
or two engines of one run.

Exit codes: 0 no regression; 1 B is worse; 4 undecided.`,
		Example: `  cepbench compare before after
  cepbench compare main.json latest --figures p50,rss --min-change 20%
  cepbench compare old-engine new-engine --run nightly -o comparison.html`,
		Args: cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			defer f.runs.close()
			return a.compare(args, f)
		},
	}
	f.runs.add(cmd)
	f.add(cmd, true)
	f.evidence.add(cmd)
	cmd.Flags().StringVar(&f.run, "run", "", "the `RUN` whose engines A and B are (default the latest that has both)")
	cmd.Flags().StringSliceVar(&f.engines, "engine", nil, "of two runs, compare only the engine `NAME`; or give two, A's and B's")
	cmd.MarkFlagsMutuallyExclusive("run", "engine")
	return cmd
}

func (a *app) compare(names []string, f *compareFlags) error {
	format, formatErr := f.format(true)
	options, err := f.evidence.options()
	if err := errors.Join(formatErr, err); err != nil {
		return err
	}
	runs, engines, err := f.resolve(names)
	if err != nil {
		return err
	}
	var sides [2]compare.Side
	for i := range sides {
		if i == 1 && runs[1] == runs[0] {
			sides[1].Run = sides[0].Run // a pipe can be read only once
		} else if sides[i].Run, err = f.runs.load(runs[i]); err != nil {
			return err
		}
		sides[i].Engine = engines[i]
		if has := summary.Engines(sides[i].Run); engines[i] != "" && !slices.Contains(has, engines[i]) {
			return errkind.BadInput(fmt.Errorf("run %s has no engine %q; it has %s", runs[i], engines[i], strings.Join(has, ", ")))
		}
	}
	c := compare.Sides(sides[0], sides[1], options)
	if err := a.deliver(subject{comparison: c}, format, f.path, f.runs.path, runs[0], runs[1]); err != nil {
		return err
	}
	return exitFor(c.Outcome())
}

// resolve gives each side's run and engine. Two names are engines if one run has both,
// unless they are labels too.
func (f *compareFlags) resolve(names []string) (runs, engines [2]string, err error) {
	switch n := len(f.engines); {
	case n > 2:
		return runs, engines, errkind.BadInput(errors.New("--engine takes one name for both runs, or one for each"))
	case n > 0:
		return [2]string(names), [2]string{f.engines[0], f.engines[n-1]}, nil
	case f.run != "":
		return [2]string{f.run, f.run}, [2]string(names), nil
	case isExport(names[0]) || isExport(names[1]):
		return [2]string(names), engines, nil
	}
	db, err := f.runs.open()
	if err != nil {
		return runs, engines, err
	}
	entries, err := db.List()
	labelled := func(name string) bool {
		return slices.ContainsFunc(entries, func(e *store.Entry) bool { return e.Label == name })
	}
	i := slices.IndexFunc(entries, func(e *store.Entry) bool {
		return slices.Contains(e.Engines, names[0]) && slices.Contains(e.Engines, names[1])
	})
	if i < 0 || labelled(names[0]) && labelled(names[1]) {
		return [2]string(names), engines, err
	}
	return [2]string{entries[i].ID, entries[i].ID}, [2]string(names), nil
}
