package compare

import (
	"math"
	"slices"

	"cepbench/evaluator/figure"
	"cepbench/evaluator/record"
	"cepbench/evaluator/summary"
)

// A Change is one figure of a step, on both sides.
type Change struct {
	Figure string      `json:"figure"`
	Unit   figure.Unit `json:"unit"`
	A      Sample      `json:"a"`
	B      Sample      `json:"b"`

	// Change is B's median over A's, less 1. If Paired, it is the median of that within the pairs.
	Change   *float64  `json:"change"`
	Interval *Interval `json:"interval"` // nil if it has no upper end
	P        *float64  `json:"p"`

	// Paired says that the test also compared each repeat of B with the one of A that ran beside it.
	Paired bool `json:"paired,omitempty"`

	Result Result `json:"result"`

	// NotWorse marks an inconclusive figure for which a regression is ruled out.
	NotWorse bool `json:"not_worse,omitempty"`

	// Reason is set for an inconclusive figure that more repeats would not decide.
	Reason string `json:"reason,omitempty"`

	// RepeatsNeeded is set for an inconclusive figure that has fewer repeats than that on a side.
	RepeatsNeeded int `json:"repeats_needed,omitempty"`

	figure figure.Figure
}

// A Sample is one figure over the repeats of one side.
type Sample struct {
	Repeats    int `json:"repeats"`
	Overloaded int `json:"overloaded,omitempty"` // of those repeats

	Median   *float64  `json:"median"`   // nil if half the repeats were overloaded
	Interval *Interval `json:"interval"` // of the median; nil with too few repeats
}

// A reading is a figure's value in one repeat.
type reading struct {
	repeat     int
	value      float64
	overloaded bool
}

// least stands in for a value of 0, which has no logarithm. It is below what the bench can
// resolve in any unit.
const least = 1e-3

func (r reading) log() float64 { return math.Log(max(r.value, least)) }

// timed reports whether a figure depends on how much CPU the engine got.
func timed(f figure.Figure) bool { return f.Unit != figure.Bytes }

// readings gives an overloaded repeat the worst possible value. It leaves out the repeats that
// say nothing about the figure, and is nil unless an ok repeat has it.
func readings(row *summary.Row, f figure.Figure) []reading {
	worst := math.Inf(1)
	if f.HigherIsBetter {
		worst = 0
	}
	var list []reading
	for _, s := range row.Repeats {
		value := f.Of(s)
		switch {
		case s.Verdict == record.Overloaded:
			list = append(list, reading{s.Repeat, worst, true})
		case s.Verdict == record.OK && value != nil && !spoiltByJIT(s, f):
			list = append(list, reading{s.Repeat, *value, false})
		}
	}
	if !slices.ContainsFunc(list, func(r reading) bool { return !r.overloaded }) {
		return nil
	}
	return list
}

func sampleOf(list []reading, alpha float64) Sample {
	s := Sample{Repeats: len(list)}
	if len(list) == 0 {
		return s
	}
	var values []float64
	for _, r := range list {
		values = append(values, r.value)
		if r.overloaded {
			s.Overloaded++
		}
	}
	if 2*s.Overloaded < s.Repeats {
		s.Median, s.Interval = new(summary.Median(values)), medianInterval(values, alpha).finite()
	}
	return s
}

func logs(list []reading) []float64 {
	values := make([]float64, len(list))
	for i, r := range list {
		values[i] = r.log()
	}
	return values
}

// pairDifferences matches the readings by their repeat's number. It leaves out a pair that was
// overloaded on both sides, which favours neither.
func pairDifferences(a, b []reading) []float64 {
	var differences []float64
	for _, y := range b {
		i := slices.IndexFunc(a, func(x reading) bool { return x.repeat == y.repeat })
		if i >= 0 && (!a[i].overloaded || !y.overloaded) {
			differences = append(differences, y.log()-a[i].log())
		}
	}
	return differences
}

// A contest is two rows whose figures are to be compared.
type contest struct {
	a, b      *summary.Row
	oneRun    bool
	design    Design
	minChange float64
}

// change compares one figure. It is inconclusive, with a reason, if a side has no readings.
func (c contest) change(f figure.Figure) *Change {
	a, b, rates := readings(c.a, f), readings(c.b, f), c.design.ratesFor(c.b)
	change := &Change{
		Figure: f.Name, Unit: f.Unit, figure: f, Result: Inconclusive,
		A: sampleOf(a, rates.interval), B: sampleOf(b, rates.interval),
	}
	if a == nil || b == nil {
		change.Reason = notMeasured
		return change
	}
	var pairs []float64
	// The repeats of one run take turns, except on a Vagrant pair.
	if c.oneRun && c.a.Repeats[0].Conditions["engine_vm"] == "" && c.b.Repeats[0].Conditions["engine_vm"] == "" {
		pairs = pairDifferences(a, b)
	}
	change.decide(shiftOf(logs(a), logs(b), pairs, rates), rates, c.minChange)
	if needed := c.design.RepeatsNeeded(); change.Result == Inconclusive && min(len(a), len(b)) < needed {
		change.RepeatsNeeded = needed
	}
	return change
}

const notMeasured = "not measured"

func (c *Change) decide(s shift, rates errorRates, minChange float64) {
	change, interval := math.Expm1(s.estimate), Interval{math.Expm1(s.interval.Low), math.Expm1(s.interval.High)}
	c.Interval, c.P, c.Paired = interval.finite(), &s.p, s.paired
	if !math.IsNaN(change) && !math.IsInf(change, 0) {
		c.Change = &change
	}
	const rounding = 1e-12 // of the logarithms
	changed := s.p <= rates.test && math.Abs(change) >= minChange-rounding
	noRise, noFall := interval.High < minChange, interval.Low > -minChange
	switch {
	case changed && (change > 0) == c.figure.HigherIsBetter:
		c.Result = Better
	case changed:
		c.Result = Worse
	case noRise && noFall:
		c.Result = NoChange
	case c.figure.HigherIsBetter:
		c.NotWorse = noFall
	default:
		c.NotWorse = noRise
	}
}

// open reports whether more repeats may yet show or rule out a regression.
func (c *Change) open() bool { return c.Result == Inconclusive && !c.NotWorse && c.Reason == "" }
