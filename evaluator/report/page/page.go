// Package page writes runs, comparisons, diffs and the store's history as HTML. Each page is
// one file that holds its styles, its scripts and its data, and forbids every request.
package page

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"

	"cepbench/evaluator/summary"
	"cepbench/internal/base/shell"
)

var (
	//go:embed templates
	templateFiles embed.FS

	//go:embed assets/style.css
	style string

	//go:embed assets/charts.js
	chartsJS string

	//go:embed assets/page.js
	pageJS string

	// Chart.js is dist/chart.umd.min.js of the npm package chart.js, unchanged.
	//go:embed assets/chartjs/chart.umd.min.js
	library string

	//go:embed assets/chartjs/LICENSE.md
	libraryLicence string
)

// Style is the style sheet of cepbench's pages.
func Style() template.CSS { return template.CSS(style) }

// Script returns a page's script, and the source by which a content security policy allows it.
func Script(text string) (script template.JS, source string) {
	// A browser hashes a script after it has turned CRLF into LF, as a checkout may not have.
	text = strings.ReplaceAll(text, "\r\n", "\n")
	hash := sha256.Sum256([]byte(text))
	return template.JS(text), "'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'"
}

var templates = sync.OnceValue(func() *template.Template {
	script, source := Script("/*\n" + libraryLicence + "*/\n" + library + "\n" + chartsJS + pageJS)
	policy := "default-src 'none'; script-src " + source + "; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'self'"
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":  Style,
		"script": func() template.JS { return script },
		"policy": func() string { return policy },
		"tone":   tone,
		"name":   summary.Name, "when": summary.When, "machine": summary.MachineText, "state": summary.State, "tally": summary.Tally,
		"some": summary.Some, "plural": summary.Plural, "result": summary.ResultText, "event": summary.EventText, "command": shell.Line,
	}).ParseFS(templateFiles, "templates/*.html"))
})

// render writes nothing unless it can write the whole page.
func render(w io.Writer, name string, view any) error {
	var b bytes.Buffer
	if err := templates().ExecuteTemplate(&b, name, view); err != nil {
		return err
	}
	_, err := b.WriteTo(w)
	return err
}

// tone is the style class of a verdict, a result or a state.
func tone(word any) string {
	switch fmt.Sprint(word) {
	case "ok", "met", "better", "passed", "agrees", "same":
		return "good"
	case "wrong", "failed", "missed", "worse", "not passed", "differs":
		return "bad"
	case "overloaded", "bench-limited", "unsupported", "inconclusive", "undecided", "interrupted", summary.Accepted, summary.NotRanked, summary.NotHeld:
		return "warn"
	}
	return "plain"
}

// A Site is what pages share when they are served together. The zero value is for a file.
type Site struct {
	Served  bool
	Engines []string // in the order of their colours
}

// A frame is what every page's view has.
type frame struct {
	Title  string
	Served bool
	*Palette
}

func (s Site) frame(title string) frame {
	return frame{title, s.Served, new(Palette(slices.Clone(s.Engines)))}
}
