package page

import (
	"slices"
	"strings"
	"unicode/utf8"

	"cepbench/evaluator/summary"
)

// A table is a summary.Table laid out for the template "table".
type table struct {
	Title   string
	Columns []summary.Column
	Rows    []tableRow
}

type tableRow struct {
	Tone  string
	Cells []tableCell
}

type tableCell struct {
	Text  string
	Notes []string
	Label string // the column's heading, which a narrow screen shows in each cell
	Class string

	Badge  string // the tone of a verdict
	Engine string // the class of an engine's colour
}

// markedColumns show their line's Mark.
var markedColumns = []string{"verdict", "result", "outcome"}

// Table lays out a table with the engines' colours.
func (p *Palette) Table(t summary.Table) table {
	out := table{Title: t.Title, Columns: t.Columns}
	widths := make([]int, len(t.Columns))
	for _, line := range t.Lines {
		row := tableRow{Tone: tone(line.Mark)}
		for i, text := range line.Cells {
			column := t.Columns[i]
			cell := tableCell{Text: text, Label: column.Heading()}
			if note := strings.TrimSpace(line.Notes[i]); note != "" {
				cell.Notes = strings.Split(note, "\n")
			}
			switch {
			case line.Marks[i] != "":
				cell.Badge = tone(line.Marks[i])
			case slices.Contains(markedColumns, column.Name):
				cell.Badge = row.Tone
			case column.Name == "engine":
				cell.Engine = p.Class(text)
			}
			widths[i] = max(widths[i], cell.width())
			row.Cells = append(row.Cells, cell)
		}
		out.Rows = append(out.Rows, row)
	}
	for _, row := range out.Rows {
		for i := range row.Cells {
			row.Cells[i].Class = row.Cells[i].classes(t.Columns[i], widths[i])
		}
	}
	return out
}

// width is about the number of characters that the cell needs side by side. Notes may wrap.
func (c tableCell) width() int {
	width := utf8.RuneCountInString(c.Text)
	if c.Badge != "" || c.Engine != "" {
		width += 2
	}
	if c.Notes != nil {
		width = max(width, 10, utf8.RuneCountInString(strings.Join(c.Notes, ""))/3)
	}
	return width
}

// classes says whether the cell may wrap, and how much of a narrow screen it takes: a quarter,
// a half or the whole. That follows from its column's width, so that all rows look alike.
func (c tableCell) classes(column summary.Column, width int) string {
	var classes []string
	if column.Unit != "" {
		classes = append(classes, "number")
	} else if utf8.RuneCountInString(c.Text) <= 16 {
		classes = append(classes, "name")
	}
	switch {
	case c.Text == "" && c.Notes == nil:
		classes = append(classes, "empty")
	case width > 22:
		classes = append(classes, "whole")
	case width > 9, strings.HasSuffix(column.Name, "/"): // such a heading has no space to wrap at
		classes = append(classes, "half")
	}
	return strings.Join(classes, " ")
}
