package decision

import (
	"slices"

	"cepbench/evaluator/figure"
	"cepbench/evaluator/summary"
)

type cell struct{ text, mark, note string }

// An entry is one engine's line in a part's table.
type entry struct {
	engine, answers, rate cell
	row                   *summary.Row // whose figures are shown, or nil
	mark                  string       // the verdict on them
}

// cores is the CPU as a number of cores.
var cores = func() figure.Figure {
	f := figure.CPU
	f.Unit = figure.Cores
	return f
}()

func tableOf(rateHeading string, entries []entry) summary.Table {
	t := summary.Table{Columns: []summary.Column{{Name: "engine"}, {Name: "rules that agree"}, {Name: rateHeading, Unit: string(figure.Rate)}}}
	figures := []figure.Figure{figure.P50, figure.P99, cores, figure.RSS}
	if slices.ContainsFunc(entries, func(e entry) bool { return e.row != nil && e.row.Value(figure.Heap) != nil }) {
		figures = append(figures, figure.Heap)
	}
	for _, f := range figures {
		t.Columns = append(t.Columns, summary.Column{Name: f.Title, Unit: f.Unit.Label()})
	}
	for _, e := range entries {
		line := summary.Line{Mark: e.mark, Marks: map[int]string{1: e.answers.mark}, Notes: map[int]string{}}
		for i, c := range []cell{e.engine, e.answers, e.rate} {
			line.Cells, line.Notes[i] = append(line.Cells, c.text), c.note
		}
		for _, f := range figures {
			var v *float64
			if e.row != nil {
				v = e.row.Reported(f)
			}
			line.Cells = append(line.Cells, f.Unit.Bare(v))
		}
		t.Lines = append(t.Lines, line)
	}
	return t
}
