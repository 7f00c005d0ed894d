package compare

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"sync"

	"cepbench/evaluator/summary"
)

// An Interval is a confidence interval, with both ends in.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// A Sample is one figure over the repeats of one side.
type Sample struct {
	Repeats  int       `json:"repeats"`
	Median   *float64  `json:"median"`
	Interval *Interval `json:"interval"` // of the median; nil with too few repeats
}

// sampleOf takes the interval from order statistics, so it assumes no distribution.
func sampleOf(values []float64, alpha float64) Sample {
	n := len(values)
	if n == 0 {
		return Sample{}
	}
	s := Sample{Repeats: n, Median: new(summary.Median(values))}
	sorted := slices.Sorted(slices.Values(values))
	tail := 0.0
	for k := 0; 2*k < n; k++ {
		if tail += math.Exp(logChoose(n, k) - float64(n)*math.Ln2); 2*tail > alpha {
			break
		}
		s.Interval = &Interval{sorted[k], sorted[n-1-k]}
	}
	return s
}

func logChoose(n, k int) float64 {
	logFactorial := func(n int) float64 {
		v, _ := math.Lgamma(float64(n + 1))
		return v
	}
	return logFactorial(n) - logFactorial(k) - logFactorial(n-k)
}

// A shift is the Mann-Whitney test of whether one sample is a multiple of another.
type shift struct {
	ratio    float64   // of the medians, b over a
	interval *Interval // of the ratio; nil with too few repeats
	p        float64   // two-sided
	repeats  int       // of the smaller sample
}

// least stands in for a reading of 0, which has no ratio. It is below what the bench
// can resolve in any unit.
const least = 1e-3

// shiftOf needs a value on each side. Ties count against a difference, which keeps the
// test valid for coarse readings.
func shiftOf(a, b []float64, alpha float64) shift {
	ratios := make([]float64, 0, len(a)*len(b))
	var notAbove, notBelow int
	for _, x := range a {
		for _, y := range b {
			ratio := max(y, least) / max(x, least)
			ratios = append(ratios, ratio)
			if ratio <= 1 {
				notAbove++
			}
			if ratio >= 1 {
				notBelow++
			}
		}
	}
	slices.Sort(ratios)
	atMost := uDistribution(len(a), len(b))
	s := shift{
		ratio:   max(summary.Median(b), least) / max(summary.Median(a), least),
		p:       min(1, 2*atMost(min(notAbove, notBelow))),
		repeats: min(len(a), len(b)),
	}
	// The interval holds every factor that the test would not reject.
	if k := sort.Search(len(ratios), func(u int) bool { return 2*atMost(u) > alpha }) - 1; k >= 0 {
		s.interval = &Interval{min(ratios[k], s.ratio), max(ratios[len(ratios)-1-k], s.ratio)}
	}
	return s
}

// exactPairs is the most pairs of repeats for which U's distribution is worked out.
// Beyond it the normal curve is close, and errs towards fewer alarms.
const exactPairs = 2500

var uTables sync.Map // [2]int to []float64

// uDistribution returns P(U <= u) for samples of sizes n and m from one distribution.
func uDistribution(n, m int) func(u int) float64 {
	if n*m > exactPairs {
		mean, deviation := float64(n*m)/2, math.Sqrt(float64(n*m)*float64(n+m+1)/12)
		return func(u int) float64 { return math.Erfc((mean-float64(u)-0.5)/deviation/math.Sqrt2) / 2 }
	}
	table, ok := uTables.Load([2]int{n, m})
	if !ok {
		table = uTable(n, m)
		uTables.Store([2]int{n, m}, table)
	}
	return func(u int) float64 { return table.([]float64)[u] }
}

// uTable rests on this: the largest of i+j values is among the i with probability
// i/(i+j), and then beats all j of the others.
func uTable(n, m int) []float64 {
	row := slices.Repeat([][]float64{{1}}, m+1) // row[j] is the distribution for sizes i and j
	for i := 1; i <= n; i++ {
		for j := 1; j <= m; j++ {
			next, share := make([]float64, i*j+1), float64(i)/float64(i+j)
			for u, p := range row[j] {
				next[u+j] += share * p
			}
			for u, p := range row[j-1] {
				next[u] += (1 - share) * p
			}
			row[j] = next
		}
	}
	table := row[m]
	for u := 1; u < len(table); u++ {
		table[u] += table[u-1]
	}
	return table
}

// holm tells which of the tests are significant, with a chance of at most alpha that
// any of them is so by luck.
func holm(shifts []shift, alpha float64) []bool {
	order := make([]int, len(shifts))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(shifts[i].p, shifts[j].p) })
	significant := make([]bool, len(shifts))
	for rank, i := range order {
		if shifts[i].p > alpha/float64(len(shifts)-rank) {
			break
		}
		significant[i] = true
	}
	return significant
}

// fewestRepeats is how many each side needs before even a complete separation of the
// two counts, in a family of that many tests.
func fewestRepeats(tests int, alpha float64) int {
	n := 1
	for 2*math.Exp(-logChoose(2*n, n)) > alpha/float64(max(tests, 1)) {
		n++
	}
	return n
}

// repeatsToDecide estimates how many repeats would settle an open test, given that an
// interval narrows with the root of their number.
func (s shift) repeatsToDecide(tests int, o Options) int {
	fewest := fewestRepeats(tests, o.Alpha)
	if s.interval == nil {
		return max(fewest, s.repeats+1)
	}
	width, distance := math.Log(s.interval.High/s.interval.Low)/2, math.Log1p(o.MinChange)
	if math.Abs(s.ratio-1) >= o.MinChange { // it must be told from no change, by the stricter test
		distance = math.Abs(math.Log(s.ratio))
		width *= math.Erfcinv(o.Alpha/float64(tests)) / math.Erfcinv(o.Alpha)
	}
	estimate := math.Ceil(float64(s.repeats) * width * width / (distance * distance))
	if s.repeats < fewest && estimate <= float64(fewest) {
		return fewest
	}
	return int(max(min(estimate, 1e6), math.Ceil(1.5*float64(s.repeats))))
}
