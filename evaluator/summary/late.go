package summary

import (
	"slices"

	"cepbench/evaluator/figure"
	"cepbench/evaluator/record"
	"cepbench/internal/lang/sequencer"
)

// lateColumns are the figures of the table of late data. A value is nil if it was not measured.
var lateColumns = []struct {
	name  string
	unit  figure.Unit
	value func(*record.LateData) *float64
}{
	{"late events", figure.Share, func(d *record.LateData) *float64 { return new(float64(d.LateEvents) / float64(max(d.Events, 1))) }},
	{"added p50", figure.Micros, func(d *record.LateData) *float64 { return orZero(d.Added).P50 }},
	{"added p99", figure.Micros, func(d *record.LateData) *float64 { return orZero(d.Added).P99 }},
	{"precision", figure.Share, func(d *record.LateData) *float64 { return orZero(d.Quality).Precision }},
	{"recall", figure.Share, func(d *record.LateData) *float64 { return orZero(d.Quality).Recall }},
}

func orZero[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

// LateTable says, for each lateness, how much latency it adds and how many results it costs.
func (s *Scenario) LateTable() Table {
	t := Table{Title: "Late data, against the fully sorted events", Columns: []Column{
		{"step", ""}, {"engine", ""}, {"lateness", ""}, {"late", ""}, {"sorted by", ""},
	}}
	for _, c := range lateColumns {
		t.Columns = append(t.Columns, Column{c.name, c.unit.Label()})
	}
	for _, row := range s.Rows {
		steps := slices.DeleteFunc(slices.Clone(row.Judged()), func(s *record.Step) bool { return s.LateData == nil })
		if len(steps) == 0 {
			continue
		}
		first, sorter := steps[0].LateData, "bench"
		if first.OwnWatermark {
			sorter = "engine"
		}
		line := lineOf(row, row.Step, row.Engine, sequencer.FormatLateness(first.LatenessMillis), first.Late, sorter)
		for _, c := range lateColumns {
			line.Cells = append(line.Cells, c.unit.Bare(medianOfAll(steps, c.value)))
		}
		t.Lines = append(t.Lines, line)
	}
	return t
}

// medianOfAll is nil unless every repeat has the value.
func medianOfAll(steps []*record.Step, value func(*record.LateData) *float64) *float64 {
	var values []float64
	for _, s := range steps {
		v := value(s.LateData)
		if v == nil {
			return nil
		}
		values = append(values, *v)
	}
	return new(Median(values))
}
