// Package compare says whether one set of steps is better or worse than another.
//
// The repeat is the unit of evidence: the events of one repeat share a process and a
// moment, so they say little about the next. Only steps that are ok on both sides have
// their figures compared. docs/reports.md gives the method.
package compare

import (
	"errors"
	"math"
	"slices"

	"cepbench/evaluator/figure"
	"cepbench/evaluator/record"
	"cepbench/evaluator/summary"
)

// Options say how much evidence a change needs.
type Options struct {
	// Alpha is the chance of a false alarm among all the figures compared.
	Alpha float64 `json:"alpha"`

	// MinChange is the smallest change that counts, as a share of A's median.
	MinChange float64 `json:"min_change"`

	// Figures must all have been measured. Nil means the usual ones, where A has them.
	Figures []figure.Figure `json:"-"`
}

// Defaults are the options unless the user gives others.
var Defaults = Options{Alpha: 0.01, MinChange: 0.10}

var usualFigures = figure.For(figure.Headline)

// Check reports options that make no sense.
func (o Options) Check() error {
	var errs []error
	if !(o.Alpha >= 1e-9 && o.Alpha <= 0.5) {
		errs = append(errs, errors.New("alpha is a probability from 1e-9 to 0.5, such as 0.01"))
	}
	if !(o.MinChange > 0) || math.IsInf(o.MinChange, 0) {
		errs = append(errs, errors.New("the smallest change is a percentage above 0, such as 10%"))
	}
	return errors.Join(errs...)
}

// A Result says how B stands to A.
type Result string

// The results.
const (
	Better       Result = "better"
	Worse        Result = "worse"
	NoChange     Result = "no change"
	Inconclusive Result = "inconclusive"
)

// A Side is a run, or one engine of it.
type Side struct {
	Run    *record.Run
	Engine string // "" for all
}

// A Comparison is B against A. Its JSON is the output of compare --json.
type Comparison struct {
	A Name `json:"a"`
	B Name `json:"b"`
	Options

	// Result is worse if anything is, and else inconclusive if anything might be.
	Result Result `json:"result"`

	// RepeatsNeeded is the fewest on each side with which a figure can count as changed.
	RepeatsNeeded int `json:"repeats_needed"`

	Warnings []string `json:"warnings"`
	Steps    []*Step  `json:"steps"`
}

// A Name identifies a side.
type Name struct {
	Run    string `json:"run"`
	Label  string `json:"label,omitempty"`
	Engine string `json:"engine,omitempty"`
}

// A Step is one step of A and its counterpart in B.
type Step struct {
	Scenario string         `json:"scenario"`
	Step     string         `json:"step"`
	Engine   string         `json:"engine,omitempty"` // unless the sides name theirs
	A        record.Verdict `json:"a"`
	B        record.Verdict `json:"b"`

	Result  Result    `json:"result"`
	Reason  string    `json:"reason,omitempty"` // when the verdicts decide
	Figures []*Change `json:"figures"`

	a, b *summary.Row // nil where absent
}

// Absent is the verdict of a step that one side does not have.
const Absent record.Verdict = "absent"

// A Change is one figure of a step, on both sides.
type Change struct {
	Figure string      `json:"figure"`
	Unit   figure.Unit `json:"unit"`
	A      Sample      `json:"a"`
	B      Sample      `json:"b"`

	// Change is B's median over A's, less 1.
	Change   *float64  `json:"change"`
	Interval *Interval `json:"interval"`
	P        *float64  `json:"p"`

	Result Result `json:"result"`

	// NotWorse marks an inconclusive figure whose interval rules out a regression.
	NotWorse bool `json:"not_worse,omitempty"`

	// RepeatsNeeded estimates what would settle an inconclusive figure.
	RepeatsNeeded int `json:"repeats_needed,omitempty"`

	figure figure.Figure
}

// Sides compares b against a. Steps are paired by scenario, name and engine. Two sides
// with one engine each are paired whatever those are called.
func Sides(a, b Side, o Options) *Comparison {
	if ea, eb := a.engines(), b.engines(); len(ea) == 1 && len(eb) == 1 && (ea[0] != eb[0] || a.Engine != b.Engine) {
		a.Engine, b.Engine = ea[0], eb[0]
	}
	c := &Comparison{A: a.name(), B: b.name(), Options: o, Steps: pair(a, b)}
	var tested []*Change
	var shifts []shift
	for _, step := range c.Steps {
		if step.Result, step.Reason = step.byVerdicts(); step.Result != "" {
			continue
		}
		for _, change := range c.changes(step) {
			step.Figures = append(step.Figures, change)
			if change.Result == "" {
				tested = append(tested, change)
				shifts = append(shifts, shiftOf(step.a.Values(change.figure), step.b.Values(change.figure), o.Alpha))
			}
		}
	}
	for i, significant := range holm(shifts, o.Alpha) {
		tested[i].decide(shifts[i], significant, len(shifts), o)
	}
	c.RepeatsNeeded = fewestRepeats(len(shifts), o.Alpha)
	c.Steps = append(c.Steps, pairCapacities(a, b)...)
	c.conclude()
	c.Warnings = warnings(a, b, c)
	return c
}

// changes returns the step's figures. Those that one side lacks already have a result.
func (c *Comparison) changes(step *Step) []*Change {
	figures := c.Figures
	if figures == nil {
		figures = slices.DeleteFunc(slices.Clone(usualFigures), func(f figure.Figure) bool { return step.a.Value(f) == nil })
	}
	var changes []*Change
	for _, f := range figures {
		change := &Change{Figure: f.Name, Unit: f.Unit, figure: f, A: sampleOf(step.a.Values(f), c.Alpha), B: sampleOf(step.b.Values(f), c.Alpha)}
		switch {
		case change.A.Median != nil && change.B.Median == nil && c.A.Engine == c.B.Engine:
			change.Result = Worse // a missing value must not pass for a good one
		case change.A.Median == nil || change.B.Median == nil:
			change.Result = Inconclusive
		}
		changes = append(changes, change)
	}
	return changes
}

func (c *Change) decide(s shift, significant bool, tests int, o Options) {
	c.Change, c.P = new(s.ratio-1), new(s.p)
	var belowRise, aboveFall bool
	if s.interval != nil {
		c.Interval = &Interval{s.interval.Low - 1, s.interval.High - 1}
		belowRise, aboveFall = c.Interval.High < o.MinChange, c.Interval.Low > -o.MinChange
	}
	higherIsBetter := c.figure.HigherIsBetter
	switch changed := significant && math.Abs(*c.Change) >= o.MinChange; {
	case changed && (*c.Change > 0) == higherIsBetter:
		c.Result = Better
	case changed:
		c.Result = Worse
	case belowRise && aboveFall:
		c.Result = NoChange
	default:
		c.Result, c.RepeatsNeeded = Inconclusive, s.repeatsToDecide(tests, o)
		c.NotWorse = higherIsBetter && aboveFall || !higherIsBetter && belowRise
	}
}

// gravity orders results by what a reader must hear first.
var gravity = []Result{NoChange, Better, Inconclusive, Worse}

func graver(a, b Result) Result {
	return gravity[max(slices.Index(gravity, a), slices.Index(gravity, b))]
}

func (c *Comparison) conclude() {
	c.Result = NoChange
	anyOK := false
	for _, step := range c.Steps {
		if step.Result == "" {
			step.Result = NoChange
			if len(step.Figures) == 0 {
				step.Result, step.Reason = Inconclusive, "no figure was measured"
			}
		}
		for _, change := range step.Figures {
			if !change.NotWorse {
				step.Result = graver(step.Result, change.Result)
			}
		}
		c.Result = graver(c.Result, step.Result)
		anyOK = anyOK || step.A != Absent && step.B == record.OK
	}
	if !anyOK { // nothing was compared, which is no pass
		c.Result = graver(c.Result, Inconclusive)
	}
}

// Outcome is what the comparison means for the exit code.
func (c *Comparison) Outcome() record.Outcome { return c.Result.Outcome() }

// Outcome is what the result means for the exit code.
func (r Result) Outcome() record.Outcome {
	switch r {
	case Worse:
		return record.NotPassed
	case Inconclusive:
		return record.Undecided
	}
	return record.Passed
}
