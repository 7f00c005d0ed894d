package page

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"cepbench/evaluator/figure"
	"cepbench/evaluator/record"
	"cepbench/evaluator/store"
	"cepbench/evaluator/summary"
)

// listedRuns is how many runs a page of the list has.
const listedRuns = 50

// TrendRuns is the most runs that a trend should have.
const TrendRuns = 200

// A History is the front page of a store.
type History struct {
	Site
	Choices
	Path string
	All  []*store.Entry // the newest first
	Runs []*store.Entry // those of All that match the search

	// The trend is of one step of one scenario, out of those offered.
	Scenarios, Steps []string
	Trend            map[string][]*record.Step // by the run's ID
}

// Choices are all that a reader has picked on the front page. They are kept in its
// address, so that a reload or a bookmark shows the same.
type Choices struct {
	Search         string
	Scenario, Step string
	A, B           string // the IDs of the runs to compare
	Skip           int    // how many runs the list starts after
}

// ReadChoices reads the choices from the front page's query.
func ReadChoices(query url.Values) Choices {
	skip, _ := strconv.Atoi(query.Get("skip"))
	return Choices{strings.TrimSpace(query.Get("q")), query.Get("scenario"), query.Get("step"), query.Get("a"), query.Get("b"), max(skip, 0)}
}

// With returns the address of the front page with one of the query's values changed.
func (c Choices) With(name string, value any) string {
	query := url.Values{"q": {c.Search}, "scenario": {c.Scenario}, "step": {c.Step}, "a": {c.A}, "b": {c.B}, "skip": {strconv.Itoa(c.Skip)}}
	query.Set(name, fmt.Sprint(value))
	if name == "scenario" {
		query.Del("step")
	}
	maps.DeleteFunc(query, func(name string, v []string) bool { return v[0] == "" || name == "skip" && v[0] == "0" })
	return "/?" + query.Encode()
}

type historyView struct {
	frame
	History      History
	Listed       []*store.Entry
	A, B         string // those chosen, or else the two newest that match
	Newer, Older int    // values of Skip, or -1
	Charts       []chart
}

// Write writes the page.
func (h History) Write(w io.Writer) error {
	v := historyView{frame: h.frame("cepbench history"), History: h, A: h.A, B: h.B, Newer: -1, Older: -1}
	from := min(h.Skip, len(h.Runs))
	to := min(from+listedRuns, len(h.Runs))
	v.Listed = h.Runs[from:to]
	if from > 0 {
		v.Newer = max(0, from-listedRuns)
	}
	if to < len(h.Runs) {
		v.Older = to
	}
	if n := len(h.Runs); n > 0 {
		v.A, v.B = cmp.Or(h.A, h.Runs[min(1, n-1)].ID), cmp.Or(h.B, h.Runs[0].ID)
	}
	for _, f := range chartedFigures {
		v.Charts = append(v.Charts, v.trendChart(h, f))
	}
	v.Charts = drawable(v.Charts...)
	return render(w, "history.html", v)
}

// trendChart has a place for each run, and breaks a line where machine or input changed.
func (p *Palette) trendChart(h History, f figure.Figure) chart {
	c := chart{Title: f.Title, Kind: "trend", X: "run, by its start (UTC)", Y: axis(f.Title, f.Unit), MayLog: f.Unit == figure.Micros}
	setups := map[string]string{}
	for _, run := range slices.Backward(h.Runs) {
		rows := summary.Rows(&record.Run{Steps: h.Trend[run.ID]})
		for _, row := range rows {
			i := slices.IndexFunc(c.Series, func(s series) bool { return s.Name == row.Engine })
			if i < 0 {
				i, c.Series = len(c.Series), append(c.Series, series{Name: row.Engine, Colour: p.Colour(row.Engine)})
			}
			pt, setup := rowPoint(len(c.Labels), row, f), run.Host+" "+row.Repeats[0].InputDigest
			pt.Link, pt.Break = "/run?name="+url.QueryEscape(run.ID), setups[row.Engine] != setup
			c.Series[i].Points, setups[row.Engine] = append(c.Series[i].Points, pt), setup
		}
		if len(rows) > 0 {
			c.Labels = append(c.Labels, []string{run.Started.Format("2006-01-02"), run.Started.Format("15:04"), summary.Name(run.ID, run.Label)})
		}
	}
	return c.withGapsNamed()
}

// Problem writes an error page.
func Problem(w io.Writer, message string, site Site) error {
	return render(w, "problem.html", site.frame(message))
}
