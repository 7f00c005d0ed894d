package runs

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"cepbench/evaluator/compare"
	"cepbench/evaluator/record"
	"cepbench/evaluator/store"
	"cepbench/internal/testkit/recordtest"
)

func TestARollingBaseline(t *testing.T) {
	const pass, fail, open = record.Passed, record.NotPassed, record.Undecided
	for name, c := range map[string]struct {
		latencies []float64 // a negative one is measured on another input
		want      []record.Outcome
	}{
		"a regression stays one":  {[]float64{1, 25, 25, 1}, []record.Outcome{pass, fail, fail, pass}},
		"a creep adds up":         {[]float64{100, 109, 118.8, 129.5}, []record.Outcome{pass, pass, fail, fail}},
		"a slower creep too":      {[]float64{100, 103, 106, 109, 112}, []record.Outcome{pass, pass, pass, pass, fail}},
		"a gain is kept":          {[]float64{100, 100, 50, 100}, []record.Outcome{pass, pass, pass, fail}},
		"a new input starts anew": {[]float64{100, 100, -300, -300, -900}, []record.Outcome{pass, pass, open, pass, fail}},
	} {
		db, err := store.Open(filepath.Join(t.TempDir(), "test.db"))
		if err != nil {
			t.Fatal(err)
		}
		var got []record.Outcome
		for night, latency := range c.latencies {
			run := recordtest.Run(fmt.Sprint("night", night), recordtest.Repeats("s", "x", slices.Repeat([]float64{max(latency, -latency)}, 8)...)...)
			run.Label, run.Batch, run.Started = "night", &record.Batch{Name: "night"}, run.Started.Add(time.Duration(night)*time.Hour)
			for _, s := range run.Steps {
				s.InputDigest = fmt.Sprint(latency < 0)
			}
			baseline, err := LastPassed(db.Path(), "night", compare.Defaults)
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, pass)
			if comparison := baseline.Compare(run); comparison != nil {
				got[night] = comparison.Outcome()
			}
			baseline.Settle(run)
			if _, err := db.Import(run); err != nil {
				t.Fatal(err)
			}
		}
		db.Close()
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
