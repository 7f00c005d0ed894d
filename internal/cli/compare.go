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
	"cepbench/evaluator/report/document"
	"cepbench/evaluator/runs"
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
	flags.StringSliceVar(&f.figures, "figures", nil, "`NAMES` of the figures to compare (default p50,p99,cpu,rss,heap)")
}

func (f *evidenceFlags) options() (compare.Options, error) {
	number, marked := strings.CutSuffix(strings.TrimSpace(f.minChange), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !marked && percent <= 1 { // 0.1 may be meant as a fraction
		return compare.Options{}, errkind.BadInput(fmt.Errorf("--min-change %s: write a percentage, such as 10%% or 0.5%%", f.minChange))
	}
	o := compare.Options{Alpha: f.alpha, MinChange: percent / 100}
	err = o.Check()
	for _, name := range f.figures {
		named, nameErr := figure.Named(name)
		err = errors.Join(err, nameErr)
		if !slices.ContainsFunc(o.Figures, func(f figure.Figure) bool { return f.Name == named.Name }) {
			o.Figures = append(o.Figures, named)
		}
	}
	return o, errkind.BadInput(err)
}

// baselineFlags are --baseline, with what it takes to compare against one.
type baselineFlags struct {
	evidence evidenceFlags
	baseline string
}

func (f *baselineFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.baseline, "baseline", "", "compare against this stored `RUN`, or a file that --json wrote")
	f.evidence.add(cmd)
}

func (f *baselineFlags) loadBaseline(dbPath string) (runs.Baseline, error) {
	options, err := f.evidence.options()
	if err != nil {
		return runs.Baseline{}, err
	}
	return runs.LoadBaseline(dbPath, f.baseline, options)
}

type compareFlags struct {
	outputFlags
	evidence evidenceFlags
	source   runs.Source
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
			defer f.source.Close()
			return a.compare([2]string(args), f)
		},
	}
	addSourceFlag(cmd, &f.source)
	f.add(cmd, true)
	f.evidence.add(cmd)
	cmd.Flags().StringVar(&f.run, "run", "", "the `RUN` whose engines A and B are (default the latest that has both)")
	cmd.Flags().StringSliceVar(&f.engines, "engine", nil, "of two runs, compare only the engine `NAME`; or give two, A's and B's")
	cmd.MarkFlagsMutuallyExclusive("run", "engine")
	return cmd
}

func (a *app) compare(names [2]string, f *compareFlags) error {
	format, formatErr := f.format(true)
	options, err := f.evidence.options()
	if err := errors.Join(formatErr, err); err != nil {
		return err
	}
	pair, err := f.pair(names)
	if err != nil {
		return err
	}
	c, err := f.source.Compare(pair, options)
	if err != nil {
		return err
	}
	return exitAfter(c.Outcome(), a.deliver(document.Document{Comparison: c}, format, f.path, f.source.Path, pair.Runs[0], pair.Runs[1]))
}

// pair reads the two names as --engine or --run says. Without either, the stored runs decide.
func (f *compareFlags) pair(names [2]string) (runs.Pair, error) {
	switch n := len(f.engines); {
	case n > 2:
		return runs.Pair{}, errkind.BadInputf("--engine takes one name for both runs, or one for each")
	case n > 0:
		return runs.Pair{Runs: names, Engines: [2]string{f.engines[0], f.engines[n-1]}}, nil
	case f.run != "":
		return runs.Pair{Runs: [2]string{f.run, f.run}, Engines: names}, nil
	}
	return f.source.Resolve(names)
}
