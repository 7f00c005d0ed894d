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
			cell.Class = cell.classes(column)
			row.Cells = append(row.Cells, cell)
		}
		out.Rows = append(out.Rows, row)
	}
	return out
}

// classes says whether the cell may wrap, and how much of a narrow screen's width it needs:
// a quarter unless it is a half or a whole.
func (c tableCell) classes(column summary.Column) string {
	var classes []string
	length := utf8.RuneCountInString(c.Text)
	if column.Unit != "" {
		classes = append(classes, "number")
	} else if length <= 16 {
		classes = append(classes, "name")
	}
	if c.Badge != "" || c.Engine != "" {
		length += 2
	}
	if c.Notes != nil {
		length = max(length, 10, utf8.RuneCountInString(strings.Join(c.Notes, ""))/3)
	}
	switch {
	case length == 0:
		classes = append(classes, "empty")
	case length > 22:
		classes = append(classes, "whole")
	case length > 9:
		classes = append(classes, "half")
	}
	return strings.Join(classes, " ")
}
