package compare

import (
	"math"
	"math/bits"
	"slices"
	"testing"
)

// Every way of dealing n+m ranks to two samples is equally likely, so count them.
func TestUDistributionEqualsEnumeration(t *testing.T) {
	for _, size := range [][2]int{{1, 1}, {1, 6}, {3, 5}, {7, 4}, {8, 8}} {
		n, m := size[0], size[1]
		counts, all := make([]float64, n*m+1), 0.0
		for deal := range uint(1) << (n + m) {
			if bits.OnesCount(deal) != n {
				continue
			}
			u := 0
			for rank := range n + m {
				if deal>>rank&1 == 1 {
					u += rank - bits.OnesCount(deal&(1<<rank-1))
				}
			}
			counts[u]++
			all++
		}
		atMost, sum := uDistribution(n, m), 0.0
		for u, count := range counts {
			if sum += count; math.Abs(atMost(u)-sum/all) > 1e-12 {
				t.Errorf("sizes %v: P(U <= %d) = %g, want %g", size, u, atMost(u), sum/all)
			}
		}
	}
}

func TestLargeSamplesErrTowardsFewerAlarms(t *testing.T) {
	approximate := uDistribution(51, 51)
	for u, exact := range uTable(51, 51) {
		if got := approximate(u); math.Abs(got-exact) > 0.002 || exact < 0.01 && got < exact {
			t.Fatalf("P(U <= %d) = %g, exactly %g", u, got, exact)
		}
	}
}

// Every choice of signs for the ranks 1 to n is equally likely, so count them.
func TestWDistributionEqualsEnumeration(t *testing.T) {
	for _, n := range []int{1, 5, 12} {
		counts := make([]float64, n*(n+1)/2+1)
		for signs := range 1 << n {
			w := 0
			for rank := range n {
				w += (rank + 1) * (signs >> rank & 1)
			}
			counts[w] += math.Exp2(float64(-n))
		}
		for w, want := range cumulative(counts) {
			if got := wDistribution(n)(w); math.Abs(got-want) > 1e-12 {
				t.Errorf("%d pairs: P(W <= %d) = %g, want %g", n, w, got, want)
			}
		}
	}
	approximate := wDistribution(71)
	for w, exact := range wTable(71) {
		if got := approximate(w); math.Abs(got-exact) > 0.002 || exact < 0.01 && got < exact {
			t.Fatalf("71 pairs: P(W <= %d) = %g, exactly %g", w, got, exact)
		}
	}
}

func TestIntervals(t *testing.T) {
	ten := []float64{7, 1, 9, 3, 5, 10, 2, 8, 4, 6}
	for alpha, want := range map[float64]Interval{0.05: {2, 9}, 0.01: {1, 10}} {
		if got := medianInterval(ten, alpha); got != want {
			t.Errorf("alpha %g: %v, want %v", alpha, got, want)
		}
	}
	if got := medianInterval(ten[:7], 0.01).finite(); got != nil {
		t.Errorf("seven repeats gave a 99%% interval: %v", got)
	}
	// With five on each side, only complete separation has a chance below 1%: 2 in 252.
	apart := mannWhitney([]float64{10, 11, 12, 13, 16}, []float64{20, 22, 24, 26, 30})
	if got := apart.interval(0.01); math.Abs(apart.p()-2.0/252) > 1e-12 || got != (Interval{4, 20}) {
		t.Errorf("got %g, %v", apart.p(), got)
	}
	// Only the rank 2 is negative, and 3 of the 1,024 sets of ranks have a sum of at most 2.
	if got := signedRank([]float64{1, -2, 3, 4, 5, 6, 7, 8, 9, 10}).p(); got != 2*3.0/1024 {
		t.Errorf("got %g", got)
	}
	zeros := make([]float64, 20)
	if s := shiftOf(zeros, zeros, zeros, errorRates{0.01, 0.01}); s.p != 1 || s.estimate != 0 || !s.paired {
		t.Errorf("equal readings: %+v", s)
	}
}

func TestDesign(t *testing.T) {
	for tests, want := range map[int]int{1: 5, 4: 6, 5: 7, 44: 8} {
		if got := (Design{0.01, tests}).RepeatsNeeded(); got != want {
			t.Errorf("%d tests need %d repeats, want %d", tests, got, want)
		}
	}
	if got := (Design{0.01, 10}).Looks(); !slices.Equal(got, []int{9, 13, 18, 25, 35, 49, 69}) {
		t.Errorf("the looks are at %v", got)
	}
}
