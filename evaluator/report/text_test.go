package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"

	"cepbench/evaluator/record"
	"cepbench/internal/testkit/recordtest"
)

func text(t *testing.T, steps ...*record.Step) string {
	t.Helper()
	var b strings.Builder
	if err := Text(&b, recordtest.Run("0123456789", steps...)); err != nil {
		t.Fatal(err)
	}
	t.Log("\n" + b.String())
	return b.String()
}

// want ignores how text is spaced and wrapped.
func want(t *testing.T, got string, times int, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if n := strings.Count(strings.Join(strings.Fields(got), " "), part); n != times {
			t.Errorf("%q comes %d times, want %d", part, n, times)
		}
	}
}

func TestAFastWrongEngineIsNotRanked(t *testing.T) {
	fast := recordtest.Repeats("20 pairs", "fast", 10, 10, 10)
	recordtest.Wrong(fast[1])
	fast[2] = recordtest.Planned("20 pairs", "fast")
	crashed := recordtest.Planned("20 pairs", "crashed")
	crashed.Verdict, crashed.Reason = record.Failed, "it exited"
	for i := range 30 {
		crashed.Log += fmt.Sprintf("line %d.\n", i)
	}
	got := text(t, slices.Concat(recordtest.Repeats("20 pairs", "slow", 900, 300, 500), fast,
		recordtest.Repeats("20 pairs", "good", 400), []*record.Step{crashed})...)
	want(t, got, 1,
		"20 pairs slow ok 4000 3999 6000/6000 0.500 1.00 3.60 0.125 12.5 48.0 6.00",
		"fast wrong 1/3 4000 3999 3999/4000",
		"crashed failed 4000 - - - - - - - - -",
		"1. good 0.400 ms, 2. slow 0.500 ms", "not ranked: fast (wrong), crashed (failed)",
		"missing: exchange, key id-17", "#41 e4, time 1700000000005, id id-17: size=120",
		"1 result was missing", "line 29.", "slow transport and delivery 0.250", "not passed")
	want(t, got, 0, "line 19.", "Overload", "Caveats")
}

func TestCaveatsAreSaidOnce(t *testing.T) {
	var steps []*record.Step
	for _, name := range []string{"low", "high"} {
		for _, engine := range []string{"a", "b"} {
			for _, s := range recordtest.Repeats(name, engine, 100, 100) {
				s.Steady = false
				if name == "low" {
					s.Latency.P99 = nil
				}
				if engine == "b" {
					s.Notes = []string{"the machine was busy"}
				}
				steps = append(steps, s)
			}
		}
	}
	want(t, text(t, steps...), 1, "not steady", "raise the rate (load at low)", "the machine was busy (load on b)")
}

func TestLossIsShown(t *testing.T) {
	s := recordtest.Step("burst", "a", 100)
	s.Verdict, s.Allow, s.Loss.Shed, s.ProcessedPercent = record.Overloaded, []record.Verdict{record.Overloaded}, 70, new(81.25)
	s.Quality = &record.Quality{Precision: new(1.0), Recall: new(0.99999)}
	want(t, text(t, s), 1, "burst a 0 70 0 81.2 100 99.9", "a: overloaded (allowed) at burst", ": passed")
}

func TestASearchIsToldByItsResult(t *testing.T) {
	past, wrong := recordtest.Step("9000/s", "a", 100), recordtest.Wrong(recordtest.Step("800/s", "b", 100))
	past.Verdict, past.Reason = record.Overloaded, "it fell behind"
	past.Conditions["trial"], wrong.Conditions["trial"] = "search", "search"
	want(t, text(t, past, wrong), 1, "a search overloaded")

	run := recordtest.Run("r", past, wrong)
	run.Capacities = []record.Capacity{
		{Scenario: "load", Engine: "a", Rate: new(8000.0), BoundMicros: 1e5, ConfirmSeconds: 10, Latency: past.Latency, LimitedBy: record.LimitBench},
		{Scenario: "load", Engine: "b", BoundMicros: 1e5, LimitedBy: record.LimitWrong, Reason: "wrong at 800/s"},
	}
	var b strings.Builder
	if err := Text(&b, run); err != nil {
		t.Fatal(err)
	}
	want(t, b.String(), 1, "load a at least 8000 bench 100 0.100 0.200 - - 10", "load b none wrong", "on b: wrong at 800/s", "key id-17", "took 2 trials")
	want(t, b.String(), 0, "fell behind", "Ranking")
}

func TestFaultsAreCostedAndNotRanked(t *testing.T) {
	back, gone := recordtest.Step("cut", "a", 100), recordtest.Wrong(recordtest.Step("cut", "b", 100))
	back.Fault, gone.Fault = &record.Fault{Kind: "cut", ForSeconds: 2, RecoverySeconds: new(0.25)}, &record.Fault{Kind: "cut", ForSeconds: 2}
	got := text(t, back, gone)
	want(t, got, 1, "cut for 2 s a ok 0 0 0 0.250", "cut for 2 s b wrong 1 0 0 not recovered")
	want(t, got, 0, "Ranking")
}

func TestLongAndHostileNamesFit(t *testing.T) {
	s := recordtest.Step("200 sets that never complete, 日本語", "java-passthrough", 123456)
	s.Verdict, s.Reason = record.BenchLimited, strings.Repeat("so \x1b[2Jlong ", 30)
	s.OfferedRate, s.AchievedRate, s.Results = 1e6, new(999999.0), &record.Counts{Expected: 12345678, Correct: 12345678}
	got := text(t, s, recordtest.Step("two\nlines", "\x1b]0;title\a", 1))
	for line := range strings.Lines(got) {
		if runewidth.StringWidth(line) > width || strings.ContainsAny(line, "\x1b\a") {
			t.Errorf("too wide, or with a control character: %q", line)
		}
	}
	want(t, got, 1, "bench-limited 1000000 999999 12345678/12345678")
}
