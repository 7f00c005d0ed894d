package match

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"cepbench/cepws"
	"cepbench/internal/lang/rule"
)

// spell writes one of a few values, some of them whole and large, with noise within the tolerance.
func spell(random *rand.Rand, values []float64, noisy bool) string {
	v := values[random.IntN(len(values))]
	if !noisy || random.IntN(2) == 0 {
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return strconv.FormatFloat(v+(random.Float64()-0.5)*9e-10*max(1, v, -v), 'e', -1, 64)
}

func TestATallyCountsAsDiffDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	values := []float64{0, 1e-8, 1, -1, 2.5, 3, 1 << 29, 1.7e12, -1e300}
	list := func(noisy bool) (results []cepws.Result) {
		for range random.IntN(60) {
			results = append(results, cepws.Result{Time: random.Int64N(2), Key: "k"[random.IntN(2):], Fields: []cepws.Field{
				{Name: "a", Value: spell(random, values[random.IntN(2):][:2], noisy)}, {Name: "b", Value: spell(random, values, noisy)},
			}})
		}
		return results
	}
	comparisons := []Comparison{{Parts: AllParts, Rule: &rule.Rule{}}, {Rule: &rule.Rule{}}, {Rule: &rule.Rule{}, Fields: []string{"b"}}}
	for round := range 300 {
		noisy := round%3 > 0
		lists := [2][]cepws.Result{list(noisy), list(noisy)}
		tally := NewTally(comparisons)
		for i := range comparisons {
			for side, results := range lists {
				for _, r := range results {
					if err := tally.Add(i, Side(side), &r, r.Time); err != nil {
						t.Fatal(err)
					}
				}
			}
		}
		counts, err := tally.Count(t.Context())
		if tally.Close(); err != nil {
			t.Fatal(err)
		}
		for i, got := range counts {
			want := Diff(comparisons[i], lists[Expected], lists[Received])
			if got.Correct != want.Correct || got.Missing != len(want.Missing) || (got.FirstWrong == nil) != want.None() ||
				got.Duplicate+got.Spurious != len(want.Duplicate)+len(want.Spurious) || !noisy && got.Duplicate != len(want.Duplicate) {
				t.Fatalf("comparison %d gave %+v; Diff has %d correct, %d missing, %d duplicate and %d spurious",
					i, got, want.Correct, len(want.Missing), len(want.Duplicate), len(want.Spurious))
			}
		}
	}
}

func TestATallyTellsLargeWholeNumbersApart(t *testing.T) {
	tally := NewTally([]Comparison{{Rule: &rule.Rule{}}})
	defer tally.Close()
	for side, value := range []string{"9007199254740992", "9007199254740993"} {
		_ = tally.Add(0, Side(side), &cepws.Result{Key: "k", Fields: []cepws.Field{{Name: "id", Value: value}}}, int64(7-side))
	}
	counts, err := tally.Count(t.Context())
	if c := counts[0]; err != nil || c.Missing != 1 || c.Spurious != 1 || *c.FirstWrong != (Witness{6, "k"}) {
		t.Errorf("got %+v, %v", c, err)
	}
}
