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

// rateColumn is the place of an entry's rate.
const rateColumn = 2

func tableOf(rateHeading string, entries []entry) summary.Table {
	t := summary.Table{Columns: []summary.Column{{Name: "engine"}, {Name: "rules that agree"}, {Name: rateHeading, Unit: string(figure.Rate)}}}
	cores, fullHeap := figure.CPU, figure.FullHeap
	cores.Unit, fullHeap.Title = figure.Cores, fullHeap.Heading
	figures := []figure.Figure{figure.P50, figure.P99, cores, figure.RSS}
	for _, f := range []figure.Figure{figure.Heap, fullHeap} {
		if slices.ContainsFunc(entries, func(e entry) bool { return e.row != nil && e.row.Value(f) != nil }) {
			figures = append(figures, f)
		}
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
