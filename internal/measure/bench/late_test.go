package bench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cepbench/cepws"
	"cepbench/evaluator/record"
	"cepbench/internal/testkit/clitest"
	"cepbench/internal/testkit/enginetest"
)

const disordered = `
rules:
  - {name: each, from: e1}
  - {name: unanswered, sequence: [e1, {type: e4, absent: true}], by: id, within: 100ms}
source: exchanges
rate: 800
disorder: {share: 20%, up_to: 300ms}
warmup: 400ms
duration: 600ms
lag_limit: 20s
drain: 30s
`

// ownWatermark serves an engine that sorts events itself, with a lateness that is off by so much.
func ownWatermark(t *testing.T, off int64) string {
	return enginetest.Serve(t, enginetest.Flawed{Lateness: func(asked int64) int64 { return asked + off }}.Factory)
}

func TestLatenessTradesLatencyForResults(t *testing.T) {
	t.Parallel()
	db := newDB(t)
	steps := decode(t, clitest.Run(t, "run", write(t, disordered+"lateness: [0s, 100ms, 300ms]\nlate: [drop, now]\nkeep_engine: true"),
		"--engine", "native", "--engine", ownWatermark(t, 0), "--repeat", "1", "--json", "--db", db).Want(t, 0)).Steps
	if len(steps) != 12 {
		t.Fatalf("%d steps", len(steps))
	}
	for i, s := range steps[:6] {
		d, own := s.LateData, steps[i+6].LateData
		if d.OwnWatermark || !own.OwnWatermark || *d.Sorted != *own.Sorted || d.LateEvents != own.LateEvents || *s.Events != *steps[0].Events {
			t.Errorf("%s: the bench's watermark gave %+v, and the engine's %+v", s.Name, d, own)
		}
		// This is the plan's arithmetic, and no timing: an event that is on time waits for the lateness,
		// and a deadline at most for the next event too.
		if added := *d.Added.P90/1000 - float64(d.LatenessMillis); added < -1 || added > 11 || *s.Latency.Max < *d.Added.Max*0.99 {
			t.Errorf("%s adds %v µs, of %v", s.Name, *d.Added.Max, *s.Latency.Max)
		}
		recall, precision := *d.Quality.Recall, *d.Quality.Precision
		if i%3 == 2 && (d.LateEvents != 0 || recall != 1 || precision != 1) ||
			i%3 < 2 && (precision == 1 || recall >= *steps[i+1].LateData.Quality.Recall || d.LateEvents <= steps[i+1].LateData.LateEvents) {
			t.Errorf("%s: %d late, precision %v and recall %v", s.Name, d.LateEvents, precision, recall)
		}
	}
	clitest.Run(t, "report", "--db", db).Want(t, 0, "Late data, against the fully sorted events", "late now, lateness 100ms", "added p50", "recall")
}

func TestAWatermarkThatIsOffByOneIsWrong(t *testing.T) {
	t.Parallel()
	scenario := strings.NewReplacer("20%", "50%", "300ms", "12ms").Replace(disordered) + "spread: true\nlateness: 5ms"
	for _, s := range run(t, 1, scenario, "--engine", ownWatermark(t, -1), "--engine", ownWatermark(t, 1), "--repeat", "1").Steps {
		if s.Verdict != record.Wrong || s.LateData.Quality != nil {
			t.Errorf("%s, with %+v", s.Verdict, s.LateData)
		}
	}
}

// eager gives a filter's results as the events arrive, and drops what is before its watermark.
type eager struct {
	cepws.Engine
	emit    func(cepws.Result)
	highest int64
}

func (e *eager) Process(batch cepws.Batch) error {
	for _, event := range batch.Events {
		e.highest = max(e.highest, event.Time)
		if event.Type == "e1" && event.Time >= e.highest-*batch.Lateness {
			e.emit(cepws.Result{Rule: "each", Time: event.Time, Events: []int64{event.Seq}})
		}
	}
	return nil
}

func TestAnEngineMayAnswerBeforeItsWatermark(t *testing.T) {
	t.Parallel()
	engine := enginetest.Serve(t, func(emit func(cepws.Result)) (cepws.Engine, error) {
		inner, err := enginetest.Flawed{Lateness: func(asked int64) int64 { return asked }}.Factory(emit)
		return &eager{Engine: inner, emit: emit}, err
	})
	scenario := strings.Replace(disordered, "  - {name: unanswered", "# ", 1) + "lateness: 200ms"
	for _, args := range [][]string{nil, {"--reference", "native"}} {
		s := run(t, 0, scenario, append(args, "--engine", engine)...).Steps[0]
		if s.Results.Correct == 0 || s.LateData.LateEvents == 0 || *s.LateData.Quality.Precision != 1 || *s.LateData.Quality.Recall == 1 {
			t.Errorf("%+v, %+v", s.Results, s.LateData)
		}
	}
}

func TestAFileArrivesInItsOwnOrder(t *testing.T) {
	t.Parallel()
	rows := "type,time,id\n"
	for i := range 100 {
		rows += fmt.Sprintf("e,%d,k\n", 1000+5*i-map[bool]int{true: 26}[i%10 == 9]) // 21 ms behind the row above
	}
	dir := t.TempDir()
	file, engines := filepath.Join(dir, "e.csv"), filepath.Join(dir, "engines.yaml")
	for path, text := range map[string]string{file: rows, engines: "hasty: {base: native, lateness: 20ms}"} {
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	scenario := "rules: {name: each, from: e}\nlag_limit: 20s\nfile: " + file + "\n"
	for pace, wantLate := range map[string]int64{"": 10, "{rate: 400, replay: loop}": 20, "{rate: 800}": 0} {
		steps := "lateness: [20ms, 21ms]\n"
		if pace != "" {
			steps += "warmup: 0s\nduration: 500ms\nsteps: [" + pace + "]"
		}
		got := run(t, 0, scenario+steps).Steps
		if late := got[0].LateData.LateEvents; late == 0 || wantLate > 0 && late != wantLate || got[0].LateData.Sorted.Missing != late {
			t.Errorf("%q: %+v, %+v; want %d late", pace, got[0].LateData, got[0].LateData.Sorted, wantLate)
		}
		if late := got[1].LateData.LateEvents; wantLate > 0 && late != 0 {
			t.Errorf("%q: %d events were late at their own delay", pace, late)
		}
	}
	got := run(t, 0, scenario, "--engines", engines, "--engine", "native", "--engine", "hasty", "--repeat", "1").Steps
	if got[0].LateData != nil || got[1].LateData.LateEvents != 10 || got[1].Conditions["lateness"] != "20ms" {
		t.Errorf("%+v and %+v", got[0].LateData, got[1].LateData)
	}
}

func TestBadLateData(t *testing.T) {
	t.Parallel()
	for keys, want := range map[string]string{
		"late: now":                                          "needs a lateness",
		"lateness: [1s, 30]":                                 "needs a unit",
		"lateness: 8d":                                       "at most 7d",
		"disorder: {share: 3%, up_to: 1s}":                   "does not apply to source driver",
		"source: exchanges\ndisorder: {share: 3%}":           "up_to",
		"source: exchanges\ndisorder: {share: 3, up_to: 1s}": "such as 3% or 0.03",
	} {
		clitest.Run(t, "run", write(t, keys), "--db", newDB(t)).Want(t, 2, want)
	}
}
