package history_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"cepbench/evaluator/record"
	"cepbench/evaluator/report/history"
	"cepbench/evaluator/store"
	"cepbench/internal/testkit/clitest"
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

func searchRun() *record.Run {
	trial := recordtest.Step("9000/s", "good", 100)
	trial.Conditions["trial"] = "confirm"
	run := recordtest.Run("search", trial)
	run.Capacities = []record.Capacity{{Scenario: "load", Engine: "good", Rate: new(9000.0), LimitedBy: record.LimitLatency, Reason: hostile}}
	return run
}

func TestInChromium(t *testing.T) {
	calibrated := searchRun()
	calibrated.ID, calibrated.Calibration = "calibrated", &record.Calibration{Engine: "idle", FloorRate: 1000, FloorLatency: &record.Distribution{P50: new(70.0)}}
	odd := recordtest.Run("odd", recordtest.Wrong(recordtest.Step(hostile, hostile, 100)))
	step := odd.Steps[0]
	odd.Label, odd.Command[1], odd.Scenarios[0].Text, step.Scenario, step.Log, step.Deployed[0].Text = hostile, hostile, hostile, hostile, hostile, hostile
	db := storeOf(t, searchRun(), calibrated, odd, sampleRun("before", 1, 1, 10), sampleRun("after", 2, 1.5, 10))
	server := httptest.NewServer(history.Handler(db))
	defer server.Close()
	b := startBrowser(t)
	file := func(args ...string) chromedp.Action[chromedp.Void] {
		path := filepath.Join(t.TempDir(), "report.html")
		clitest.Run(t, append(args, "--db", db.Path(), "-o", path)...).Want(t, 0)
		return chromedp.Navigate("file://" + path)
	}

	v := b.visit(file("report", "before"))
	v.want(t, "wrong at 1 of 2 steps", "cheat had the lowest median latency at 1 of 2 steps (0.100 ms): beyond noise. Only good could be ranked",
		"high|good|ok|4000|3999|20000/20000|0.800|1.60|3.20|0.200|12.5|48.0|6.00", "high|cheat|wrong 1/10|4000|3999|19999/20000",
		"#41 e4", "match e1, e2, e3, e4", "cepbench run load", "Test CPU")
	p50, curve, stages := v.chart(t, "latency p50 by step").Series, v.chart(t, "latency by percentile").Series, v.chart(t, "stages of latency").Series
	same(t, "medians by step", []any{p50[0].Values, p50[1].Values, p50[1].Shapes}, `[[0.4,0.8],[0.1,0.1],["rect","crossRot"]]`)
	same(t, "colours kept", []bool{p50[0].Colour == curve[0].Colour, p50[1].Colour == curve[1].Colour, p50[0].Colour == p50[1].Colour}, `[true,true,false]`)
	same(t, "the curve's ends", fmt.Sprintf("%.2f %.2f", *curve[0].Values[0], *curve[0].Values[len(curve[0].Values)-1]), `"0.40 1.60"`)
	same(t, "the floor", stages[len(stages)-1].Values, `[null,null,0.07]`)
	same(t, "memory over time", v.chart(t, "resident memory over time").Series[0].Values, `[48,48,48]`)

	must(t, chromedp.Do(b.ctx, chromedp.EmulateViewport(380, 800)))
	b.visit(file("report", "odd", "--baseline", "odd")).want(t, hostile+": wrong at "+hostile, "Against the baseline")
	v = b.visit(file("report", "search"))
	v.want(t, "load|good|9000|latency", hostile)
	same(t, "capacity", v.chart(t, "capacity").Series[0].Values, `[9000]`)

	v = b.visit(chromedp.Navigate(server.URL))
	v.want(t, "5 runs", "after|2025-03-01 14:00 UTC|not passed|load|cheat good |1 wrong, 39 ok|bench1", hostile)
	same(t, "the trend", v.chart(t, "latency p50").Series[0].Values, `[0.8,1.2]`)
	v = b.visit(chromedp.Steps(chromedp.Click(chromedp.CSS("button")), chromedp.WaitReady(chromedp.CSS(".changes canvas[width]"))))
	v.want(t, "Regression: B is worse than A", "high on good|p50|0.800 ms ±0%|1.20 ms ±0%|10, 10|+50%|+50% to +50%|worse")
	b.visit(chromedp.Navigate(server.URL+"/run?name=calibrated")).want(t, "floor is a median latency of 0.070 ms")

	// The checks above can fail: the browser does hear of requests and errors.
	path := filepath.Join(t.TempDir(), "bad.html")
	must(t, os.WriteFile(path, []byte(`<meta http-equiv="Content-Security-Policy" content="style-src 'none'"><style>p {}</style>
		<script src="`+server.URL+`/absent.js"></script><script>throw new Error("x")</script>`), 0o600))
	must(t, chromedp.Do(b.ctx, chromedp.Navigate("file://"+path)))
	if requests, complaints := b.heard(); !strings.Contains(fmt.Sprint(requests), "absent.js") ||
		!strings.Contains(fmt.Sprint(complaints), "Content Security Policy") || !strings.Contains(fmt.Sprint(complaints), "Error: x") {
		t.Errorf("a bad page gave only %q and %q", requests, complaints)
	}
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
		"/?skip=-5": 200, "/?skip=99999999999999999999": 200, "/?scenario=none&step=none": 200, "/run?name=empty": 200, "/run?name=planned": 200,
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
