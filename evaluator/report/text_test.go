package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mattn/go-runewidth"

	"cepbench/evaluator/record"
	"cepbench/evaluator/stats"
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
		"good 1 of 1 ≥ 4000 0.400 0.800 0.125 48.0 6.00 slow 1 of 1 ≥ 4000 0.500", "good had the lowest median latency: unproven",
		"fast: not ranked: wrong; differs: exchange", "crashed: not ranked: failed",
		"missing: exchange, key id-17", "#41 e4, time 1700000000005, id id-17: size=120",
		"1 result was missing", "line 29.", "slow transport and delivery 0.250", "not passed")
	want(t, got, 0, "line 19.", "Overload", "What limits")
	if !strings.HasPrefix(got, "slow and good agree with the oracle on the rule. fast differs from the oracle") {
		t.Error("the report does not open with the decision")
	}
}

func TestCaveatsAreSaidOnce(t *testing.T) {
	var steps []*record.Step
	for _, name := range []string{"low", "high"} {
		for _, engine := range []string{"a", "b"} {
			for _, s := range recordtest.Repeats(name, engine, 100, 100) {
				s.Steady = false
				if name == "low" {
					s.Latency.P99, s.Histograms = nil, nil
				}
				if engine == "b" {
					s.Notes = []string{"the machine was busy"}
				}
				steps = append(steps, s)
			}
		}
	}
	want(t, text(t, steps...), 1, "not steady", "raise the rate (at low)", "the machine was busy (on b)")
}

func TestNotesThatDifferInTheirNumbersAreOneCaveat(t *testing.T) {
	a, b := recordtest.Step("low", "x", 100), recordtest.Step("high", "x", 100)
	a.Notes, b.Notes = []string{"the windows hold 45s, in 1.5 MB"}, []string{"the windows hold 1m2.5s, in 2,000 MB"}
	want(t, text(t, a, b), 1, "the windows hold", "45s, in 1.5 MB (at low; the numbers differ among the 2 rows with such a note)")
}

func TestRepeatsArePooledForAP99(t *testing.T) {
	// Three repeats have 400 results each, of which the last has all the slow ones.
	repeats := recordtest.Repeats("a", "x", 100, 100, 100)
	for i, s := range repeats {
		var h stats.Histogram
		for n := range 400 {
			if i == 2 && n < 20 {
				h.Add(7 * time.Millisecond)
			} else {
				h.Add(100 * time.Microsecond)
			}
		}
		s.Latency = h.Distribution()
		s.Histograms["latency"], _ = h.Encode()
	}
	got := text(t, repeats...)
	want(t, got, 1, "x 1 of 1 ≥ 4000 0.100 7.00", "6000/6000 0.100 7.00 7.00", "taken from all repeats together")
	want(t, got, 0, "there is no p99")
	want(t, text(t, repeats[1:]...), 1, "4000/4000 0.100 - 7.00", "there is no p99")
}

func TestAnEngineThatNeverGotWarmIsNotRanked(t *testing.T) {
	cold := recordtest.Step("a", "cold", 10)
	cold.CompilePercent, cold.CPUPercent = new(35.0), nil
	want(t, text(t, cold, recordtest.Step("a", "warm", 100)), 1, "Only warm could be ranked", "cold: not ranked: JIT compiler still busy", "0.003 - 35.0 48.0")
}

func TestRulesThatShowNothingDoNotAgree(t *testing.T) {
	s := recordtest.Step("a", "x", 100)
	recordtest.WithRules(s, 4, "oracle")
	s.Accept = map[string]string{"rule1": "an old reason"}
	s.Rules[1].WholeStep = &record.Counts{}
	s.Rules[2] = record.RuleOutcome{Rule: "rule3", Verdict: record.Unsupported, Reason: "it has no such window"}
	s.Rules[3].Verdict, s.Rules[3].WholeStep = record.Overloaded, &record.Counts{Expected: 9, Correct: 5, Missing: 4}
	s.Verdict, s.Allow = record.Unsupported, []record.Verdict{record.Unsupported}
	got := text(t, s)
	want(t, got, 1, "x 1 of 4 -", "unsupported: rule3; no results: rule2; not checked: rule4", "accepts for rule rule1 on x did not appear")
	want(t, got, 0, "(allowed)") // since overloaded is not
}

func TestACalibrationWithoutAFloor(t *testing.T) {
	run := recordtest.Run("r")
	run.Calibration = &record.Calibration{Engine: "idle", FloorRate: 1000, CeilingRate: new(700.0), Batch: 1}
	var b strings.Builder
	if err := Text(&b, run); err != nil {
		t.Fatal(err)
	}
	want(t, b.String(), 2, "floor is not known, and its ceiling is 700 events/s")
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
	want(t, b.String(), 1, "a 1 of 1 at least 8000 0.100 0.200 - - b 0 of 1 none", "held for 10 s with p99 within 100 ms", "b: not ranked: wrong",
		"on b: wrong at 800/s", "key id-17", "took 2 trials")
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
	s.OfferedRate, s.AchievedRate, s.Rules[0].WholeStep = 1e6, new(999999.0), &record.Counts{Expected: 12345678, Correct: 12345678}
	got := text(t, s, recordtest.Step("two\nlines", "\x1b]0;title\a", 1))
	for line := range strings.Lines(got) {
		if runewidth.StringWidth(line) > width || strings.ContainsAny(line, "\x1b\a") {
			t.Errorf("too wide, or with a control character: %q", line)
		}
	}
	want(t, got, 1, "bench-limited 1000000 999999 12345678/12345678")
}
