package report

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"

	"cepbench/evaluator/summary"
)

// width is the most columns that a line takes, unless a table cannot do with less.
const width = 110

// A terminal gathers lines in which nothing that a user or an engine wrote can act as
// a control sequence.
type terminal struct{ strings.Builder }

func (t *terminal) blank() { t.WriteByte('\n') }

// line writes text as it is, however long.
func (t *terminal) line(indent int, text string) {
	t.WriteString(strings.TrimRight(strings.Repeat(" ", indent)+summary.Printable(text), " ") + "\n")
}

// prose wraps at spaces, and indents the lines after the first a little further.
func (t *terminal) prose(indent int, format string, args ...any) {
	line, hang := "", indent+2
	for _, word := range strings.FieldsFunc(fmt.Sprintf(format, args...), unicode.IsSpace) {
		if line != "" && indent+runewidth.StringWidth(summary.Printable(line+word)) > width {
			t.line(indent, line)
			line, indent = "", hang
		}
		line += word + " "
	}
	t.line(indent, line)
}

// gridOf puts the columns' names, and their units if any, above the cells.
func gridOf(table summary.Table) [][]string {
	grid := make([][]string, 2, len(table.Lines)+2)
	for _, c := range table.Columns {
		grid[0], grid[1] = append(grid[0], c.Name), append(grid[1], c.Unit)
	}
	if strings.Join(grid[1], "") == "" {
		grid = grid[:1]
	}
	for _, line := range table.Lines {
		grid = append(grid, line.Cells)
	}
	return grid
}

// table fits a table to the width: first by narrowing the gaps, and then by turning the first
// column's cells into headings.
func (t *terminal) table(table summary.Table) {
	grid := gridOf(table)
	head := len(grid) - len(table.Lines)
	if table.Title != "" {
		t.line(0, table.Title)
	}
	var lines []string
	first := 0
	for _, layout := range []struct{ first, gap int }{{0, 2}, {0, 1}, {1, 2}, {1, 1}} {
		first, lines = layout.first, align(grid, table.Columns, layout.first, layout.gap)
		if !slices.ContainsFunc(lines, func(line string) bool { return 2*first+runewidth.StringWidth(line) > width }) {
			break
		}
	}
	for i, line := range lines {
		if first > 0 && i >= head && (i == head || grid[i][0] != grid[i-1][0]) {
			t.line(0, grid[i][0])
		}
		t.line(2*first, line)
	}
}

// align lays out the columns from first on. Numbers go to the right.
func align(grid [][]string, columns []summary.Column, first, gap int) []string {
	lines := make([]string, len(grid))
	for c := first; c < len(columns); c++ {
		widest, fill := 0, runewidth.FillRight
		if columns[c].Unit != "" {
			fill = runewidth.FillLeft
		}
		for _, cells := range grid {
			widest = max(widest, runewidth.StringWidth(summary.Printable(cells[c])))
		}
		for i, cells := range grid {
			if c > first {
				lines[i] += strings.Repeat(" ", gap)
			}
			lines[i] += fill(summary.Printable(cells[c]), widest)
		}
	}
	return lines
}
