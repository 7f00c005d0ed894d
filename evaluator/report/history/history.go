// Package history serves a store to a browser. It only reads, and reads afresh for each
// request, so a run that is being written shows as far as it has come.
package history

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"cepbench/evaluator/compare"
	"cepbench/evaluator/record"
	"cepbench/evaluator/report/page"
	"cepbench/evaluator/store"
	"cepbench/evaluator/summary"
)

// Handler serves the list of runs with a trend, each run, and comparisons of two.
func Handler(db *store.Store) http.Handler {
	mux := http.NewServeMux()
	for pattern, show := range map[string]func(*request, io.Writer) error{
		"GET /{$}": (*request).front, "GET /run": (*request).run, "GET /compare": (*request).compare,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			w.Header().Set("Cache-Control", "no-store")
			q, err := newRequest(db, r.URL.Query())
			if err == nil {
				err = show(q, w)
			}
			if err == nil {
				return
			}
			status := http.StatusInternalServerError
			if errors.Is(err, store.ErrNotFound) {
				status = http.StatusNotFound
			}
			w.WriteHeader(status)
			_ = page.Problem(w, err.Error(), page.Site{Served: true}) // it fails only if the browser has gone
		})
	}
	return mux
}

type request struct {
	db    *store.Store
	query url.Values
	runs  []*store.Entry
	site  page.Site
}

// newRequest colours engines in the order in which they first ran, so that an engine has
// one colour on every page, and keeps it as runs are added.
func newRequest(db *store.Store, query url.Values) (*request, error) {
	runs, err := db.List()
	q := &request{db, query, runs, page.Site{Served: true}}
	for _, run := range slices.Backward(runs) {
		for _, engine := range run.Engines {
			q.site.Engines = summary.AppendNew(q.site.Engines, engine)
		}
	}
	return q, err
}

func (q *request) load(parameter string) (*record.Run, error) {
	id, err := q.db.Find(q.query.Get(parameter))
	if err != nil {
		return nil, err
	}
	return q.db.Load(id, true)
}

func (q *request) run(w io.Writer) error {
	run, err := q.load("name")
	if err != nil {
		return err
	}
	floor, err := q.db.LatestCalibration(run.Machine.Host, 0)
	if err != nil {
		return err
	}
	return page.Run{Run: run, Site: q.site, Floor: floor}.Write(w)
}

func (q *request) compare(w io.Writer) error {
	a, errA := q.load("a")
	b, errB := q.load("b")
	if err := cmp.Or(errA, errB); err != nil {
		return err
	}
	return page.Comparison(w, compare.Sides(compare.Side{Run: a}, compare.Side{Run: b}, compare.Defaults), q.site)
}

func (q *request) front(w io.Writer) error {
	h := page.History{Site: q.site, Path: q.db.Path(), Runs: q.runs}
	h.Skip, _ = strconv.Atoi(q.query.Get("skip"))
	for _, run := range q.runs {
		for _, name := range run.Scenarios {
			h.Scenarios = summary.AppendNew(h.Scenarios, name)
		}
	}
	slices.Sort(h.Scenarios)
	s, err := q.latest(q.query.Get("scenario"))
	if err != nil {
		return err
	}
	h.Scenario = q.query.Get("scenario")
	if s != nil {
		h.Scenario, h.Steps, h.Step = s.Name, s.Steps, cmp.Or(q.query.Get("step"), s.Steps[len(s.Steps)-1])
		if h.Trend, err = q.db.StepsNamed(q.trendRuns(h.Scenario, h.Skip), h.Scenario, h.Step); err != nil {
			return err
		}
	}
	return h.Write(w)
}

// trendRuns picks as many of a scenario's runs as a chart can tell apart, going back from
// the first that the page lists.
func (q *request) trendRuns(scenario string, skip int) []string {
	ids := []string{}
	for i, run := range q.runs {
		if i >= skip && len(ids) < page.TrendRuns && slices.Contains(run.Scenarios, scenario) {
			ids = append(ids, run.ID)
		}
	}
	return ids
}

// latest returns the scenario as it last ran, or for "" the last that ran. It is nil if the
// scenario has had only the trials of searches.
func (q *request) latest(name string) (*summary.Scenario, error) {
	for _, entry := range q.runs {
		if name != "" && !slices.Contains(entry.Scenarios, name) {
			continue
		}
		run, err := q.db.Load(entry.ID, false)
		if err != nil {
			return nil, err
		}
		for _, s := range slices.Backward(summary.Of(run)) {
			if name == "" || s.Name == name {
				return s, nil
			}
		}
	}
	return nil, nil
}
