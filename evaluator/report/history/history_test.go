package history_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"cepbench/evaluator/record"
	"cepbench/evaluator/report/history"
	"cepbench/evaluator/store"
	"cepbench/internal/testkit/browsertest"
	"cepbench/internal/testkit/recordtest"
)

const hostile = `</script><img src=x onerror="injected=1"><script>injected=1</script>`

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same(t *testing.T, what string, got any, want string) {
	t.Helper()
	if text, _ := json.Marshal(got); string(text) != want {
		t.Errorf("%s: got %s, want %s", what, text, want)
	}
}

// sampleRun has a good engine, and a faster one that is wrong at the second step.
func sampleRun(id string, hour int, slowdown float64, repeats int) *record.Run {
	row := func(step, engine string, p50 float64) []*record.Step {
		return recordtest.Repeats(step, engine, slices.Repeat([]float64{p50 * slowdown}, repeats)...)
	}
	cheat := row("high", "cheat", 100)
	recordtest.Wrong(cheat[0]).Mismatches[0].Result.Key = hostile
	run := recordtest.Run(id, slices.Concat(row("low", "good", 400), row("low", "cheat", 100), row("high", "good", 800), cheat)...)
	run.Started = run.Started.Add(time.Duration(hour) * time.Hour)
	return run
}

func storeOf(t testing.TB, runs ...*record.Run) *store.Store {
	db, err := store.Open(filepath.Join(t.TempDir(), "runs.db"))
	must(t, err)
	t.Cleanup(func() { db.Close() })
	for _, run := range runs {
		_, err := db.Import(run)
		must(t, err)
	}
	return db
}

func serve(t *testing.T, db *store.Store) string {
	server := httptest.NewServer(history.Handler(db))
	t.Cleanup(server.Close)
	return server.URL
}

func TestFromTheListToARunAndAComparison(t *testing.T) {
	odd := recordtest.Run("odd", recordtest.Wrong(recordtest.Step(hostile, hostile, 100)))
	odd.Label, odd.Steps[0].Scenario = hostile, hostile
	b := browsertest.Start(t)
	front := serve(t, storeOf(t, odd, sampleRun("before", 1, 1, 10), sampleRun("after", 2, 1.5, 10)))

	v := b.Open(front).Want(t, "3 runs", "after|2025-03-01 14:00 UTC|not passed|load|cheat good|1 wrong, 39 ok|bench1", hostile)
	same(t, "the trend", v.Chart(t, "latency p50").Series[0].Values, `[0.8,1.2]`)
	b.Follow("#compare button").Want(t, "Regression: B is worse than A", "high on good|p50|0.800 ms ±0%|1.20 ms ±0%|10, 10|+50%|+50% to +50%|worse")
	b.Follow("dd a").WantFirst(t, "good agrees with the oracle on the rule. cheat differs from the oracle on the rule.")
}

func TestManyRuns(t *testing.T) {
	const longLabel = "nightly-release-candidate-2025-03-01-with-the-new-garbage-collector-and-a-much-larger-heap-for-the-state-backend"
	var runs []*record.Run
	for i := range 60 {
		run := sampleRun(fmt.Sprintf("run%04d", i), i, 1, 1)
		run.Label = fmt.Sprint("nightly-", i)
		runs = append(runs, run)
	}
	runs[3].Label, runs[58].Label = "Before the upgrade", longLabel
	for i := range 11 {
		runs[57].Steps = append(runs[57].Steps, recordtest.Step("high", fmt.Sprint("engine", i), float64(1000+100*i)))
	}
	runs[59].Steps = []*record.Step{recordtest.Step("50 events/s", "good", 300)} // as --rate names it
	b := browsertest.Start(t)
	front := serve(t, storeOf(t, runs...))

	v := b.Open(front).Want(t, longLabel, "the repeats of 59 runs").WantNone(t, "run0003 (Before")
	colours := map[string]bool{}
	for _, s := range v.Chart(t, "latency p50").Series {
		colours[s.Colour] = true
	}
	same(t, "the colours of 13 engines", len(colours), "13")
	same(t, "the steps", browsertest.Eval[[]string](b, `[...document.querySelectorAll("[aria-label=Step] a")].map((a) => a.text)`), `["low","high","50 events/s"]`)
	same(t, "the start of an option", browsertest.Eval[string](b, `document.querySelector("[value=run0003]").text.slice(0, 18)`), `"Before the upgrade"`)

	browsertest.Run(b, chromedp.SetValue(chromedp.CSS("#compare [name=a]"), "run0003"))
	v = b.Follow("[aria-label=Step] a")
	same(t, "the trend of the first step", len(v.Chart(t, "latency p50").Series[0].Values), "59")
	browsertest.Run(b, chromedp.SetValue(chromedp.CSS("#compare [name=b]"), "run0007"))
	browsertest.Run(b, chromedp.SendKeys(chromedp.CSS("[type=search]"), "UPGRADE before"))
	v = b.Follow("[role=search] button").Want(t, "1 of 60 runs", "run0003 (Before the upgrade)")
	same(t, "the rows found", len(v.Rows), "1")

	browsertest.Run(b, chromedp.SetValue(chromedp.CSS("#compare [name=b]"), "run0009"))
	b.Visit(chromedp.Reload())
	same(t, "the choices after a reload", browsertest.Eval[[]string](b,
		`[...document.querySelectorAll("[type=search], select, [aria-current]")].map((e) => e.value ?? e.text)`), `["UPGRADE before","load","low","run0003","run0009"]`)
}

func TestARunThatIsGoing(t *testing.T) {
	db := storeOf(t)
	run := recordtest.Run("going", recordtest.Step("a", "good", 100), recordtest.Planned("b", "good"), recordtest.Planned("c", "good"), recordtest.Planned("d", "good"))
	run.Steps[1].Verdict = record.Interrupted
	must(t, db.Begin(run))
	b := browsertest.Start(t)
	b.Open(serve(t, db)).Want(t, "running|load|good|1 running, 2 to come, 1 ok").WantNone(t, "interrupted", "skipped")
	b.Follow("#runs td a").Want(t, "b|good|running", "c|good|to come", "The run is running").WantNone(t, "interrupted", "skipped")
}

func get(t testing.TB, h http.Handler, target string, status int) string {
	t.Helper()
	response := httptest.NewRecorder()
	h.ServeHTTP(response, httptest.NewRequest(http.MethodGet, target, nil))
	body, _ := io.ReadAll(response.Body)
	if response.Code != status {
		t.Fatalf("%s: status %d, want %d\n%.9000s", target, response.Code, status, body)
	}
	return string(body)
}

func TestOddRequests(t *testing.T) {
	get(t, history.Handler(storeOf(t)), "/", 200)
	h := history.Handler(storeOf(t, sampleRun("r1", 0, 1, 1), recordtest.Run("empty"), recordtest.Run("planned", recordtest.Planned("low", "good"))))
	for target, status := range map[string]int{
		"/?skip=-5": 200, "/?q=none&skip=3": 200, "/?a=none": 200, "/?skip=99999999999999999999": 200, "/?scenario=none&step=none": 200, "/run?name=empty": 200, "/run?name=planned": 200,
		"/compare?a=r1&b=planned": 200, "/compare?a=empty&b=empty": 200, "/run": 404, "/compare?a=r1&b=none": 404, "/runs.db": 404,
	} {
		get(t, h, target, status)
	}
	if strings.Contains(get(t, h, "/run?name=%3Cimg%3E", 404), "<img>") {
		t.Error("a name came back as markup")
	}
}

// keepWriting saves a step again and again, from a connection of its own, until the test ends.
func keepWriting(t testing.TB, path string) {
	db, err := store.Open(path)
	must(t, err)
	run := sampleRun("writing", 9999, 1, 1)
	must(t, db.Begin(run))
	done := make(chan error)
	go func() {
		var err error
		for err == nil && t.Context().Err() == nil {
			err = db.SaveStep(run.ID, 0, run.Steps[0])
			time.Sleep(20 * time.Millisecond)
		}
		done <- errors.Join(err, db.Close())
	}()
	t.Cleanup(func() { must(t, <-done) })
}

func manyRuns(t testing.TB, n int) http.Handler {
	db, run := storeOf(t), sampleRun("", 0, 1, 3)
	for i := range n {
		run.ID, run.Started = fmt.Sprintf("run%04d", i), run.Started.Add(time.Hour)
		_, err := db.Import(run)
		must(t, err)
	}
	keepWriting(t, db.Path())
	return history.Handler(db)
}

func TestPagesWhileARunIsWriting(t *testing.T) {
	h := manyRuns(t, 60)
	for range 5 {
		first, second := get(t, h, "/", 200), get(t, h, "/?skip=50", 200)
		const oldest = `<a href="/run?name=run0000">`
		same(t, "the pages", []bool{strings.Contains(first, ">running<"), strings.Contains(first, oldest), strings.Contains(second, oldest)}, `[true,false,true]`)
	}
}

// Each of the runs has twelve steps.
func BenchmarkFrontPageOf1000Runs(b *testing.B) {
	h := manyRuns(b, 1000)
	for b.Loop() {
		get(b, h, "/", 200)
	}
}
