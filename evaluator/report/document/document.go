// Package document writes a run, a comparison or both, in any of the report formats.
package document

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"cepbench/evaluator/compare"
	"cepbench/evaluator/record"
	"cepbench/evaluator/report"
	"cepbench/evaluator/report/export"
	"cepbench/evaluator/report/page"
	"cepbench/internal/base/errkind"
)

// A Document is what a report is about: a run, a comparison, or a run with its comparison
// against a baseline.
type Document struct {
	Run        *record.Run
	Floor      *record.Calibration // of the run's machine, or nil; only HTML shows it
	Comparison *compare.Comparison
}

// Outcome is the worse of the run's outcome and the comparison's.
func (d Document) Outcome() record.Outcome {
	switch {
	case d.Comparison == nil:
		return d.Run.Outcome()
	case d.Run == nil:
		return d.Comparison.Outcome()
	}
	return max(d.Run.Outcome(), d.Comparison.Outcome())
}

// A Format is one way to write a document.
type Format struct {
	Name  string
	Write func(io.Writer, Document) error

	extensions []string
	compares   bool // it can show a comparison
}

// The formats that commands choose without being asked.
var (
	Text = Format{"text", inTurn(report.Text, report.Comparison), []string{".txt"}, true}
	HTML = Format{"html", writeHTML, []string{".html", ".htm"}, true}
	JSON = Format{"json", writeJSON, []string{".json"}, true}
)

var formats = []Format{
	Text, HTML, JSON,
	{"markdown", inTurn(export.Markdown, export.ComparisonMarkdown), []string{".md", ".markdown"}, true},
	{"junit", func(w io.Writer, d Document) error { return export.JUnit(w, d.Run, d.Comparison) }, []string{".xml"}, true},
	{"csv", func(w io.Writer, d Document) error { return export.CSV(w, d.Run) }, []string{".csv"}, false},
	{"hdr", func(w io.Writer, d Document) error { return export.HdrLog(w, d.Run) }, []string{".hlog", ".hdr"}, false},
}

// FormatNames lists the formats, or only those that can show a comparison.
func FormatNames(comparing bool) string {
	var names []string
	for _, f := range formats {
		if f.compares || !comparing {
			names = append(names, f.Name)
		}
	}
	return strings.Join(names, ", ")
}

// FindFormat takes a format's name, or an extension of its files without the dot.
func FindFormat(name string, comparing bool) (Format, error) {
	name = strings.ToLower(name)
	for _, f := range formats {
		if (f.Name == name || slices.Contains(f.extensions, "."+name)) && (f.compares || !comparing) {
			return f, nil
		}
	}
	return Format{}, errkind.BadInputf("there is no format %q here; --format takes %s", name, FormatNames(comparing))
}

// inTurn writes the run and then the comparison, with an empty line between them.
func inTurn(run func(io.Writer, *record.Run) error, comparison func(io.Writer, *compare.Comparison) error) func(io.Writer, Document) error {
	return func(w io.Writer, d Document) error {
		if d.Run != nil {
			if err := run(w, d.Run); err != nil || d.Comparison == nil {
				return err
			}
			fmt.Fprintln(w)
		}
		return comparison(w, d.Comparison)
	}
}

func writeHTML(w io.Writer, d Document) error {
	if d.Run == nil {
		return page.Comparison(w, d.Comparison, page.Site{})
	}
	return page.Run{Run: d.Run, Floor: d.Floor, Baseline: d.Comparison}.Write(w)
}

func writeJSON(w io.Writer, d Document) error {
	if d.Run == nil {
		return export.JSON(w, d.Comparison)
	}
	return export.JSON(w, struct {
		*record.Run
		Baseline *compare.Comparison `json:"baseline,omitempty"`
	}{d.Run, d.Comparison})
}
