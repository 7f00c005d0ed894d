package threshold

import (
	"strings"
	"testing"

	"cepbench/evaluator/record"
	"cepbench/internal/testkit/recordtest"
)

func TestBounds(t *testing.T) {
	for text, want := range map[string]bool{
		"p99 < 5ms": true, "p99 < 2.2ms": false, "p99<=2.2ms": true, " P99  ≤ 2200 µs": true, "p99 > .002s": true, "p99 >= 2201us": false,
		"p50 < 1100001ns": true, "engine_p50 < 0.2ms": false, "cpu < 13%": true, "cpu < 12 %": false, "rss < 48MB": false, "rss < 46MiB": true,
		"rate >= 3999/s": true, "rate > 4000": false, "processed >= 100%": true, "recall >= 57%": true, "recall > 0.57": false,
		"p99.9 < 1000s": false, "p999 > 0s": false, "precision >= 0": false, // not measured
	} {
		threshold, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		step := recordtest.Step("a", "alpha", 1100)
		step.Quality = &record.Quality{Recall: new(0.57)}
		Apply([]Threshold{threshold}, step)
		if step.Thresholds[0].Met != want || (step.Outcome() == record.Passed) != want {
			t.Errorf("%s: %+v gives outcome %v; want met = %v", text, step.Thresholds, step.Outcome(), want)
		}
		planned := recordtest.Planned("a", "alpha")
		Apply([]Threshold{threshold}, planned)
		if planned.Outcome() != record.Undecided {
			t.Errorf("%s decided a step that never ran", text)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"p99 < 5": "ms ns s us", "p99 < 5MB": "unit of p99", "p95 < 5ms": "p50, p90, p99", "p99 = 5ms": "<=", "": "p99 < 2.5ms",
		"p99 < 2,5ms": "decimal point", "p99 < -1ms": "not a threshold", "recall > 99": "from 0 to 1", "cpu < 0.5": "%",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("p99 <= 2.5ms")
	f.Fuzz(func(t *testing.T, text string) {
		if first, err := Parse(text); err == nil {
			if again, err := Parse(first.text); err != nil || again.bound != first.bound || !(first.bound >= 0) {
				t.Errorf("%q reads as %v, then as %v, %v", text, first.bound, again.bound, err)
			}
		}
	})
}
