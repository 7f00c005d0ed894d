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

func TestIntervals(t *testing.T) {
	ten := []float64{7, 1, 9, 3, 5, 10, 2, 8, 4, 6}
	for alpha, want := range map[float64]Interval{0.05: {2, 9}, 0.01: {1, 10}} {
		if got := sampleOf(ten, alpha); *got.Interval != want || *got.Median != 5.5 {
			t.Errorf("alpha %g: %v around %g, want %v", alpha, *got.Interval, *got.Median, want)
		}
	}
	if got := sampleOf(ten[:7], 0.01).Interval; got != nil {
		t.Errorf("seven repeats gave a 99%% interval: %v", got)
	}
	// With five on each side, only complete separation has a chance below 1%: 2 in 252.
	s := shiftOf([]float64{10, 11, 12, 13, 16}, []float64{20, 22, 24, 26, 30}, 0.01)
	if s.ratio != 2 || math.Abs(s.p-2.0/252) > 1e-12 || *s.interval != (Interval{1.25, 3}) {
		t.Errorf("got %+v, %v", s, s.interval)
	}
	zeros := make([]float64, 10)
	if s := shiftOf(zeros, zeros, 0.01); s.p != 1 || s.ratio != 1 {
		t.Errorf("equal readings: %+v", s)
	}
}

func TestHolm(t *testing.T) {
	got := holm([]shift{{p: 0.009}, {p: 0.002}, {p: 0.003}, {p: 0.006}}, 0.01)
	if want := []bool{false, true, true, false}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for tests, want := range map[int]int{1: 5, 4: 6, 5: 7, 44: 8} {
		if got := fewestRepeats(tests, 0.01); got != want {
			t.Errorf("%d tests need %d repeats, want %d", tests, got, want)
		}
	}
}
