package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cepbench/evaluator/compare"
	"cepbench/evaluator/record"
	"cepbench/evaluator/report"
	"cepbench/evaluator/report/export"
	"cepbench/evaluator/report/page"
	"cepbench/evaluator/store"
	"cepbench/evaluator/summary"
	"cepbench/internal/base/errkind"
)

// A subject is what a report is about: a run, a comparison, or a run with its comparison
// against a baseline.
type subject struct {
	run        *record.Run
	floor      *record.Calibration
	comparison *compare.Comparison
}

type format struct {
	name       string
	extensions []string
	compares   bool // it can show a comparison
	write      func(subject, io.Writer) error
}

var formats = []format{
	{"text", []string{".txt"}, true, subject.text},
	{"html", []string{".html", ".htm"}, true, subject.html},
	{"json", []string{".json"}, true, subject.json},
	{"markdown", []string{".md", ".markdown"}, true, inTurn(export.Markdown, export.ComparisonMarkdown)},
	{"junit", []string{".xml"}, true, func(s subject, w io.Writer) error { return export.JUnit(w, s.run, s.comparison) }},
	{"csv", []string{".csv"}, false, func(s subject, w io.Writer) error { return export.CSV(w, s.run) }},
	{"hdr", []string{".hlog", ".hdr"}, false, func(s subject, w io.Writer) error { return export.HdrLog(w, s.run) }},
}

func inTurn(run func(io.Writer, *record.Run) error, comparison func(io.Writer, *compare.Comparison) error) func(subject, io.Writer) error {
	return func(s subject, w io.Writer) (err error) {
		if s.run != nil {
			err = run(w, s.run)
		}
		if s.comparison != nil && err == nil {
			if s.run != nil {
				fmt.Fprintln(w)
			}
			err = comparison(w, s.comparison)
		}
		return err
	}
}

func (s subject) text(w io.Writer) error { return inTurn(report.Text, report.Comparison)(s, w) }

func (s subject) html(w io.Writer) error {
	if s.run == nil {
		return page.Comparison(w, s.comparison, page.Site{})
	}
	return page.Run{Run: s.run, Floor: s.floor, Baseline: s.comparison}.Write(w)
}

func (s subject) json(w io.Writer) error {
	if s.run == nil {
		return export.JSON(w, s.comparison)
	}
	return export.JSON(w, struct {
		*record.Run
		Baseline *compare.Comparison `json:"baseline,omitempty"`
	}{s.run, s.comparison})
}

// outcome is the graver of the run's and the comparison's.
func (s subject) outcome() record.Outcome {
	if s.comparison == nil {
		return s.run.Outcome()
	}
	return max(s.run.Outcome(), s.comparison.Outcome())
}

// writePage writes the run's HTML file beside the database, and says where. The run is
// stored by now, so a page that cannot be written is only worth a warning.
func (a *app) writePage(db *store.Store, s subject) {
	path := pagePath(db.Path(), s.run)
	var err error
	if s.floor, err = db.LatestCalibration(s.run.Machine.Host, 0); err == nil {
		err = writeFile(path, s, subject.html)
	}
	if err != nil {
		fmt.Fprintf(a.stderr, "cepbench: no HTML report: %v\n", err)
		return
	}
	fmt.Fprintf(a.stderr, "HTML report: %s\n", path)
}

func pagePath(dbPath string, run *record.Run) string {
	return filepath.Join(filepath.Dir(dbPath), "cepbench-"+url.PathEscape(summary.ShortID(run.ID))+".html")
}

// writeFile leaves the file alone unless the whole report could be made.
func writeFile(path string, s subject, write func(subject, io.Writer) error) error {
	var b bytes.Buffer
	if err := write(s, &b); err != nil {
		return err
	}
	return errkind.BadInput(os.WriteFile(path, b.Bytes(), 0o666))
}

// outputFlags are --format, --json and --output.
type outputFlags struct {
	name, path string
	asJSON     bool
}

func (f *outputFlags) add(cmd *cobra.Command, comparing bool) {
	flags := cmd.Flags()
	flags.StringVar(&f.name, "format", "", "`NAME`: "+formatNames(comparing)+" (default by --output, else text)")
	flags.BoolVar(&f.asJSON, "json", false, "the same as --format json")
	flags.StringVarP(&f.path, "output", "o", "", "write to `FILE`, not to stdout")
	cmd.MarkFlagsMutuallyExclusive("format", "json")
}

func formatNames(comparing bool) string {
	var names []string
	for _, f := range formats {
		if f.compares || !comparing {
			names = append(names, f.name)
		}
	}
	return strings.Join(names, ", ")
}

// format takes a format's name or an extension of its files.
func (f *outputFlags) format(comparing bool) (format, error) {
	name := strings.ToLower(cmp.Or(f.name, strings.TrimPrefix(filepath.Ext(f.path), "."), "text"))
	if f.asJSON {
		name = "json"
	}
	for _, format := range formats {
		if (format.name == name || slices.Contains(format.extensions, "."+name)) && (format.compares || !comparing) {
			return format, nil
		}
	}
	return format{}, errkind.BadInput(fmt.Errorf("there is no format %q here; --format takes %s", name, formatNames(comparing)))
}

// deliver writes to stdout, or to a file that is none of the inputs.
func (a *app) deliver(s subject, format format, path string, inputs ...string) error {
	if path == "" || path == "-" {
		return format.write(s, a.stdout)
	}
	if target, err := os.Stat(path); err == nil {
		for _, input := range inputs {
			if source, err := os.Stat(input); err == nil && os.SameFile(source, target) {
				return errkind.BadInput(errors.New(path + " is an input of this command, and would be lost; give --output another name"))
			}
		}
	}
	if err := writeFile(path, s, format.write); err != nil {
		return err
	}
	fmt.Fprintf(a.stderr, "wrote %s\n", path)
	return nil
}
