package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"cepbench/evaluator/figure"
	"cepbench/evaluator/record"
	"cepbench/evaluator/summary"
)

func (n Name) String() string {
	if n.Engine == "" {
		return "run " + summary.Name(n.Run, n.Label)
	}
	return n.Engine + " in run " + summary.Name(n.Run, n.Label)
}

// Title names the step within its scenario.
func (s *Step) Title() string {
	if s.Engine == "" {
		return s.Step
	}
	return s.Step + " on " + s.Engine
}

// Conclusion is the comparison in a few sentences.
func (c *Comparison) Conclusion() string {
	counts := map[Result]int{}
	var open, tooFew bool
	for _, step := range c.Steps {
		if len(step.Figures) == 0 && step.A != Absent {
			counts[step.Result]++
		}
		for _, f := range step.Figures {
			counts[f.Result]++
			open = open || f.open()
			tooFew = tooFew || f.open() && f.RepeatsNeeded > 0
		}
	}
	var tally []string
	for _, result := range slices.Backward(gravity) {
		if counts[result] > 0 {
			tally = append(tally, fmt.Sprintf("%d %s", counts[result], result))
		}
	}
	text := map[Result]string{
		Worse: "Regression: B is worse than A", Inconclusive: "Undecided: a regression is neither shown nor ruled out",
		Better: "No regression: B is better than A", NoChange: "No regression",
	}[c.Result]
	if tally != nil {
		text += " (" + strings.Join(tally, ", ") + ")"
	}
	switch {
	case tooFew:
		return fmt.Sprintf("%s. It needs at least %d repeats on each side: run with --repeat %[2]d or more.", text, c.RepeatsNeeded)
	case open:
		return text + ". More repeats or longer steps may decide the rest, and so may fewer --figures or a larger --min-change."
	}
	return text + "."
}

// Method says what the tables' numbers mean.
func (c *Comparison) Method() string {
	return fmt.Sprintf("Medians over repeats, with confidence intervals of at least %.6g%%. A change counts from %.6g%%, at alpha = %g across all figures.",
		100*(1-c.Alpha), 100*c.MinChange, c.Alpha)
}

// Tables returns a table for each scenario.
func (c *Comparison) Tables() []summary.Table {
	var tables []summary.Table
	for _, step := range c.Steps {
		i := slices.IndexFunc(tables, func(t summary.Table) bool { return t.Title == step.Scenario })
		if i < 0 {
			i, tables = len(tables), append(tables, summary.Table{Title: step.Scenario, Columns: []summary.Column{
				{Name: "step"}, {Name: "figure"}, {Name: "A", Unit: "median"}, {Name: "B", Unit: "median"}, {Name: "repeats", Unit: "A, B"},
				{Name: "change", Unit: "from A"}, {Name: "interval", Unit: "of change"}, {Name: "result"},
			}})
		}
		tables[i].Lines = append(tables[i].Lines, step.lines()...)
	}
	return tables
}

func (s *Step) lines() []summary.Line {
	if len(s.Figures) == 0 {
		result := string(s.Result)
		if s.Result == NoChange && (s.A == Absent || s.B == Absent) {
			result = "not compared"
		}
		return []summary.Line{{Cells: []string{s.Title(), "verdict", string(s.A), string(s.B), "", "", "", result}, Mark: result}}
	}
	var lines []summary.Line
	for _, f := range s.Figures {
		interval := figure.Missing
		if f.Interval != nil {
			interval = percent(&f.Interval.Low) + " to " + percent(&f.Interval.High)
		}
		lines = append(lines, summary.Line{Mark: string(f.Result), Cells: []string{
			s.Title(), f.Figure, f.A.text(f.Unit), f.B.text(f.Unit), fmt.Sprintf("%d, %d", f.A.Repeats, f.B.Repeats),
			percent(f.Change), interval, f.resultText(),
		}})
	}
	return lines
}

// Reasons explains the steps that their verdicts or their set-up decided.
func (c *Comparison) Reasons() []string {
	var reasons []string
	for _, s := range c.Steps {
		if s.Reason != "" && (s.Result != NoChange || s.B != record.OK) {
			reasons = append(reasons, fmt.Sprintf("%s at %s: %s", s.Scenario, s.Title(), s.Reason))
		}
	}
	return reasons
}

// String is the change on one line.
func (c *Change) String() string {
	return fmt.Sprintf("%s: %s to %s (%s), %s", c.Figure, c.Unit.Format(c.A.Median), c.Unit.Format(c.B.Median), percent(c.Change), c.resultText())
}

func (c *Change) resultText() string {
	switch {
	case c.Reason != "":
		return string(c.Result) + ": " + c.Reason
	case c.NotWorse:
		return string(c.Result) + ", not worse"
	}
	return string(c.Result)
}

// text writes the median, with the distance to the farther end of its interval.
func (s Sample) text(unit figure.Unit) string {
	if s.Median == nil && s.Overloaded > 0 {
		return string(record.Overloaded)
	}
	if s.Interval == nil || *s.Median == 0 {
		return unit.Format(s.Median)
	}
	distance := max(*s.Median-s.Interval.Low, s.Interval.High-*s.Median)
	return fmt.Sprintf("%s ±%.0f%%", unit.Format(s.Median), math.Ceil(100*distance / *s.Median))
}

func percent(share *float64) string {
	switch {
	case share == nil:
		return figure.Missing
	case math.Abs(*share) < 0.0005:
		return "0.0%"
	case math.Abs(*share) < 0.1:
		return fmt.Sprintf("%+.1f%%", 100**share)
	}
	return fmt.Sprintf("%+.0f%%", 100**share)
}
