package summary

import (
	"fmt"
	"slices"

	"cepbench/evaluator/figure"
	"cepbench/evaluator/record"
)

// Fault returns what was done to the engine in the row's step, or nil.
func (r *Row) Fault() *record.Fault {
	for _, s := range r.Repeats {
		if s.Fault != nil {
			return s.Fault
		}
	}
	return nil
}

// OnlyFaults reports whether every step has a fault, so that latency ranks nothing.
func (s *Scenario) OnlyFaults() bool {
	return !slices.ContainsFunc(s.Steps, func(step string) bool {
		return !slices.ContainsFunc(s.At(step), func(r *Row) bool { return r.Fault() != nil })
	})
}

// FaultTable says what each fault cost.
func (s *Scenario) FaultTable() Table {
	t := Table{Title: "Faults", Columns: []Column{
		{"step", ""}, {"fault", ""}, {"engine", ""}, {"verdict", ""}, {"lost", "results"}, {"duplicated", "results"}, {"spurious", "results"}, {"recovery", "s"},
	}}
	for _, row := range s.Rows {
		fault := row.Fault()
		if fault == nil {
			continue
		}
		what := fault.Kind
		if fault.ForSeconds > 0 {
			what += fmt.Sprintf(" for %.3g s", fault.ForSeconds)
		}
		line := lineOf(row, row.Step, what, row.Engine, row.VerdictText())
		if c := row.Results(); c != nil {
			line.Cells = append(line.Cells, fmt.Sprint(c.Missing), fmt.Sprint(c.Duplicate), fmt.Sprint(c.Spurious), row.recovery())
		} else {
			line.Cells = append(line.Cells, slices.Repeat([]string{figure.Missing}, 4)...)
		}
		t.Lines = append(t.Lines, line)
	}
	return t
}

// Recovered reports whether every judged repeat recovered from its fault.
func (r *Row) Recovered() bool {
	return !slices.ContainsFunc(r.Judged(), func(s *record.Step) bool { return s.Fault == nil || s.Fault.RecoverySeconds == nil })
}

// recovery is the median, unless some repeat did not recover.
func (r *Row) recovery() string {
	if !r.Recovered() {
		return "not recovered"
	}
	var seconds []float64
	for _, s := range r.Judged() {
		seconds = append(seconds, *s.Fault.RecoverySeconds)
	}
	if seconds == nil {
		return figure.Missing
	}
	return figure.Number(Median(seconds))
}
