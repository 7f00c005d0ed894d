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
	"strings"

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
	h := page.History{Site: q.site, Choices: page.ReadChoices(q.query), Path: q.db.Path(), All: q.runs}
	h.Runs = slices.DeleteFunc(slices.Clone(q.runs), func(run *store.Entry) bool { return !matches(run, h.Search) })
	for _, run := range h.Runs {
		for _, name := range run.Scenarios {
			h.Scenarios = summary.AppendNew(h.Scenarios, name)
		}
	}
	if err := q.chooseStep(&h); err != nil {
		return err
	}
	slices.Sort(h.Scenarios)
	var err error
	if h.Trend, err = q.db.StepsNamed(ids(h.Runs[min(h.Skip, len(h.Runs)):]), h.Scenario, h.Step, page.TrendRuns); err != nil {
		return err
	}
	return h.Write(w)
}

// matches reports whether each word of search is in the run's label, ID, host, scenarios or engines.
func matches(run *store.Entry, search string) bool {
	text := strings.ToLower(strings.Join(slices.Concat([]string{run.Label, run.Host}, run.Scenarios, run.Engines), " "))
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(search)), func(word string) bool {
		// A short word such as "b" or "12" would match many IDs by chance.
		return !strings.Contains(text, word) && (len(word) < 4 || !strings.HasPrefix(strings.ToLower(run.ID), word))
	})
}

func ids(runs []*store.Entry) []string {
	list := []string{}
	for _, run := range runs {
		list = append(list, run.ID)
	}
	return list
}

// chooseStep lists every step that the scenario has had in any matching run. Unless the reader
// chose otherwise, the scenario is the latest that has steps, and the step is its most frequent.
func (q *request) chooseStep(h *page.History) error {
	candidates := h.Scenarios // the latest first
	if slices.Contains(candidates, h.Scenario) {
		candidates = []string{h.Scenario}
	}
	for _, scenario := range candidates {
		steps, err := q.db.StepNames(ids(h.Runs), scenario)
		if err != nil {
			return err
		}
		if len(steps) == 0 {
			continue
		}
		usual := steps[0]
		for _, step := range steps {
			h.Steps = append(h.Steps, step.Name)
			if step.Runs >= usual.Runs {
				usual = step
			}
		}
		h.Scenario = scenario
		if !slices.Contains(h.Steps, h.Step) {
			h.Step = usual.Name
		}
		break
	}
	return nil
}
