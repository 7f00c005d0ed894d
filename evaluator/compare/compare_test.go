package compare

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"cepbench/evaluator/figure"
	"cepbench/evaluator/record"
	"cepbench/evaluator/summary"
	"cepbench/internal/testkit/recordtest"
)

// spread returns n repeats whose latencies rise evenly from p50 by the given share.
func spread(engine string, n int, p50, share float64) []*record.Step {
	var values []float64
	for i := range n {
		values = append(values, p50*(1+share*float64(i)/float64(n)))
	}
	return recordtest.Repeats("s", engine, values...)
}

func runs(a, b []*record.Step, o Options) *Comparison {
	return Sides(Side{Run: recordtest.Run("a", a...)}, Side{Run: recordtest.Run("b", b...)}, o)
}

func TestResults(t *testing.T) {
	for name, c := range map[string]struct {
		a, b []*record.Step
		want Result
		says string
	}{
		"slower":             {spread("x", 10, 100, .05), spread("x", 10, 130, .05), Worse, "2 worse, 3 no change"},
		"faster":             {spread("x", 10, 130, .05), spread("x", 10, 100, .05), Better, "B is better"},
		"the same":           {spread("x", 10, 100, .05), spread("x", 10, 100, .05), NoChange, "5 no change"},
		"surely but little":  {spread("x", 10, 100, .01), spread("x", 10, 105, .01), NoChange, "No regression"},
		"noisy":              {spread("x", 10, 100, .6), spread("x", 10, 100, .6), Inconclusive, "More repeats"},
		"perhaps faster":     {spread("x", 10, 100, .15), spread("x", 10, 93, .15), NoChange, "2 inconclusive"},
		"one repeat":         {spread("x", 1, 100, 0), spread("x", 1, 900, 0), Inconclusive, "at least 7 repeats"},
		"one too few":        {spread("x", 6, 100, .05), spread("x", 6, 900, .05), Inconclusive, "--repeat 7"},
		"just enough":        {spread("x", 7, 100, .05), spread("x", 7, 900, .05), Worse, "Regression"},
		"one engine in each": {spread("x", 10, 100, .05), spread("y", 10, 100, .05), NoChange, "5 no change"},
		"nothing":            {nil, nil, Inconclusive, "Undecided"},
	} {
		got := runs(c.a, c.b, Defaults)
		if _, err := json.Marshal(got); err != nil || got.Result != c.want || !strings.Contains(got.Conclusion(), c.says) {
			t.Errorf("%s: %s, %q, %v; want %s, %q", name, got.Result, got.Conclusion(), err, c.want, c.says)
		}
	}
}

func TestVerdictsNeedNoRepeats(t *testing.T) {
	with := func(v record.Verdict) []*record.Step {
		steps := []*record.Step{recordtest.Step("other", "x", 100)}
		if v != Absent {
			steps = append(steps, spread("x", 2, 100, 0)...)
			steps[1].Verdict = v
			if v != record.Wrong && v != record.Failed {
				steps[2].Verdict = v
			}
		}
		return steps
	}
	for verdicts, want := range map[[2]record.Verdict]Result{
		{"ok", "wrong"}: Worse, {"ok", "failed"}: Worse, {"ok", "overloaded"}: Worse, {"ok", "unsupported"}: Worse, {"ok", Absent}: Worse,
		{"ok", "bench-limited"}: Inconclusive, {"ok", "skipped"}: Inconclusive, {"bench-limited", "ok"}: Inconclusive,
		{"overloaded", "wrong"}: Worse, {"wrong", "ok"}: Better, {"wrong", "wrong"}: NoChange, {Absent, "ok"}: NoChange,
	} {
		if step := runs(with(verdicts[0]), with(verdicts[1]), Defaults).Steps[1]; step.Result != want || len(step.Figures) > 0 {
			t.Errorf("%v: %s with %d figures, want %s", verdicts, step.Result, len(step.Figures), want)
		}
	}
	a, b := with(record.Unsupported), with(record.Unsupported)
	b[1].Rules[0].Verdict = record.Wrong
	if step := runs(a, b, Defaults).Steps[1]; step.Result != Worse {
		t.Errorf("a wrong rule behind an unsupported one: %+v", step)
	}
}

func TestAMissingFigureNeverPasses(t *testing.T) {
	whole, lacking := spread("x", 10, 100, 0), spread("x", 10, 100, 0)
	for _, s := range lacking {
		s.CPUPercent = nil
	}
	asked := Defaults
	asked.Figures = []figure.Figure{figure.P50, named(t, "p999")}
	got := []Result{runs(whole, lacking, Defaults).Result, runs(whole, whole, asked).Result}
	if !slices.Equal(got, []Result{Worse, Inconclusive}) {
		t.Errorf("got %v", got)
	}
}

func TestWarnings(t *testing.T) {
	a, b := recordtest.Run("a", spread("x", 1, 100, 0)...), recordtest.Run("b", spread("x", 1, 100, 0)...)
	if got := Sides(Side{Run: a}, Side{Run: b}, Defaults).Warnings; len(got) > 0 {
		t.Errorf("like runs: %q", got)
	}
	b.Machine.Cores, b.Steps[0].InputDigest, b.Steps[0].Conditions["pairs"], b.Steps[0].Deployed[0].Text = 2, "other", "5", "other"
	got := strings.Join(Sides(Side{Run: a}, Side{Run: b}, Defaults).Warnings, "\n")
	for _, want := range []string{"machines differ", "input differs", "conditions differ: pairs", "rules differ"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

// Five steps of four figures, each with its own log-normal noise.
func TestErrorRatesOnSimulatedNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	side := func(factor, noise float64) (steps []*record.Step) {
		draw := func() *float64 { return new(1000 * math.Exp(noise*random.NormFloat64())) }
		for i := range 50 {
			s := recordtest.Planned(fmt.Sprint(i%5), "x")
			s.Verdict, s.CPUPercent, s.RSSBytes = record.OK, draw(), new(int64(*draw()))
			s.Latency = &record.Distribution{P50: draw(), P99: draw()}
			if i%5 == 0 {
				*s.Latency.P50 *= factor
			}
			steps = append(steps, s)
		}
		return steps
	}
	const tries = 400
	alarms, catches := 0, 0
	for range tries {
		if runs(side(1, 0.3), side(1, 0.3), Defaults).Result == Worse {
			alarms++
		}
		if runs(side(1, 0.06), side(1.3, 0.06), Defaults).Result == Worse {
			catches++
		}
	}
	if alarms > tries/100 || catches < tries*95/100 {
		t.Errorf("%d false alarms and %d catches in %d tries", alarms, catches, tries)
	}
}

func TestOverall(t *testing.T) {
	cheat := spread("cheat", 10, 1, 0)
	recordtest.Wrong(cheat[3])
	behind, cold := spread("behind", 10, 2, 0), spread("cold", 10, 2, 0)
	behind[0].Verdict, behind[0].Rules[0].Verdict = record.Overloaded, record.Overloaded
	cold[4].CompilePercent = new(10.5)
	for want, steps := range map[string][]*record.Step{
		"1. x 0.100 ms, 2. y 0.200 ms|beyond noise|cheat (wrong)":             slices.Concat(spread("y", 10, 200, 0), spread("x", 10, 100, 0), cheat),
		"1. x 0.100 ms, 2. y 0.103 ms|a tie within 10%|":                      slices.Concat(spread("y", 10, 103, 0), spread("x", 10, 100, 0)),
		"1. x 0.100 ms, 2. y 0.200 ms|unproven; it needs at least 7 repeats|": slices.Concat(spread("y", 1, 200, 0), spread("x", 1, 100, 0)),
		"1. x 0.100 ms||behind (overloaded), cold (JIT compiler still busy)":  slices.Concat(behind, cold, spread("x", 1, 100, 0)),
		"none||cheat (wrong)": cheat,
	} {
		lead := Overall(summary.Of(recordtest.Run("r", steps...))[0]).Leads[0]
		if got := lead.Order() + "|" + lead.Noise() + "|" + lead.Unranked(); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func named(t *testing.T, name string) figure.Figure {
	f, err := figure.Named(name)
	if err != nil {
		t.Fatal(err)
	}
	return f
}
