package compare

import (
	"math"
	"slices"
	"sort"
	"sync"

	"cepbench/evaluator/summary"
)

// An Interval is a confidence interval. It includes both ends.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// finite returns nil if an end is infinite, which JSON cannot hold.
func (i Interval) finite() *Interval {
	if math.IsInf(i.Low, 0) || math.IsInf(i.High, 0) {
		return nil
	}
	return &i
}

var unbounded = Interval{math.Inf(-1), math.Inf(1)}

// medianInterval comes from order statistics, so it assumes no distribution.
func medianInterval(values []float64, alpha float64) Interval {
	sorted := slices.Sorted(slices.Values(values))
	n, tail, interval := len(values), 0.0, unbounded
	for k := 0; 2*k < n; k++ {
		tail += math.Exp(logChoose(n, k) - float64(n)*math.Ln2)
		if 2*tail > alpha {
			break
		}
		interval = Interval{sorted[k], sorted[n-1-k]}
	}
	return interval
}

func logChoose(n, k int) float64 {
	logFactorial := func(n int) float64 {
		v, _ := math.Lgamma(float64(n + 1))
		return v
	}
	return logFactorial(n) - logFactorial(k) - logFactorial(n-k)
}

// A rankTest tests whether B's values are A's plus a constant. Its statistic is the number
// of differences on one side of that constant. Values may be infinite.
type rankTest struct {
	differences []float64 // sorted

	// undefined counts the differences between two infinite values. They count on both sides.
	undefined int

	// atMost is the statistic's cumulative distribution at the true constant.
	atMost func(int) float64
}

func newRankTest(differences []float64, atMost func(int) float64) rankTest {
	all := len(differences)
	differences = slices.DeleteFunc(differences, math.IsNaN)
	slices.Sort(differences)
	return rankTest{differences, all - len(differences), atMost}
}

// mannWhitney compares every value of b with every value of a.
func mannWhitney(a, b []float64) rankTest {
	differences := make([]float64, 0, len(a)*len(b))
	for _, x := range a {
		for _, y := range b {
			differences = append(differences, y-x)
		}
	}
	return newRankTest(differences, uDistribution(len(a), len(b)))
}

// signedRank is Wilcoxon's test of the differences within pairs. The sum of the positive
// ranks equals the number of positive means of two differences (the Walsh averages).
func signedRank(pairs []float64) rankTest {
	var means []float64
	for i, x := range pairs {
		for _, y := range pairs[i:] {
			means = append(means, (x+y)/2)
		}
	}
	return newRankTest(means, wDistribution(len(pairs)))
}

// p is the two-sided p-value of no difference. Ties count against a difference, which keeps
// the test valid for coarse readings.
func (t rankTest) p() float64 {
	var notAbove, notBelow int
	for _, d := range t.differences {
		if d <= 0 {
			notAbove++
		}
		if d >= 0 {
			notBelow++
		}
	}
	return min(1, 2*t.atMost(min(notAbove, notBelow)+t.undefined))
}

// interval holds every constant that the test does not reject at the level alpha.
func (t rankTest) interval(alpha float64) Interval {
	n := len(t.differences)
	k := sort.Search(n, func(count int) bool { return 2*t.atMost(count+t.undefined) > alpha }) - 1
	if k < 0 {
		return unbounded
	}
	return Interval{t.differences[k], t.differences[n-1-k]}
}

// A shift is an estimate of the logarithm of B over A, with its test.
type shift struct {
	estimate float64 // NaN if both medians are infinite
	interval Interval
	p        float64
	paired   bool
}

// shiftOf takes logarithms: at least one of each side, and the differences of the repeats
// that ran in turns. The Mann-Whitney test needs the fewest repeats, and the signed-rank test
// sees through a drifting machine. So once there are enough pairs for the second to be
// significant, both are used, each with half of the error rates.
func shiftOf(a, b, pairs []float64, rates errorRates) shift {
	apart := mannWhitney(a, b)
	s := shift{estimate: summary.Median(b) - summary.Median(a), p: apart.p(), interval: apart.interval(rates.interval)}
	s.paired = math.Exp2(float64(1-len(pairs))) <= rates.test/2
	if s.paired {
		together := signedRank(pairs)
		x, y := apart.interval(rates.interval/2), together.interval(rates.interval/2)
		s.estimate, s.p = summary.Median(pairs), min(1, 2*s.p, 2*together.p())
		s.interval = Interval{max(x.Low, y.Low), min(x.High, y.High)}
	}
	if math.IsNaN(s.estimate) {
		s.interval = unbounded
	} else {
		s.interval = Interval{min(s.interval.Low, s.estimate), max(s.interval.High, s.estimate)}
	}
	return s
}

// mostExactDifferences is the largest statistic whose distribution is computed exactly.
// Beyond it the normal curve is close, and errs towards fewer alarms.
const mostExactDifferences = 2500

func normalAtMost(mean, variance float64) func(int) float64 {
	return func(count int) float64 { return math.Erfc((mean-float64(count)-0.5)/math.Sqrt(2*variance)) / 2 }
}

var uTables sync.Map // [2]int to []float64

// uDistribution returns P(U <= u) for samples of sizes n and m from one distribution.
func uDistribution(n, m int) func(u int) float64 {
	if n*m > mostExactDifferences {
		return normalAtMost(float64(n*m)/2, float64(n*m)*float64(n+m+1)/12)
	}
	table, ok := uTables.Load([2]int{n, m})
	if !ok {
		table = uTable(n, m)
		uTables.Store([2]int{n, m}, table)
	}
	return func(u int) float64 { return table.([]float64)[u] }
}

// uTable uses a recurrence: the largest of i+j values is among the i with probability
// i/(i+j), and is then above all j of the others.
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
	return cumulative(row[m])
}

// wDistribution returns P(W <= w), where W is the sum of the ranks 1 to n that each win a coin toss.
func wDistribution(n int) func(w int) float64 {
	most := n * (n + 1) / 2
	if most > mostExactDifferences {
		return normalAtMost(float64(most)/2, float64(most)*float64(2*n+1)/12)
	}
	table := wTable(n)
	return func(w int) float64 { return table[w] }
}

func wTable(n int) []float64 {
	table := make([]float64, n*(n+1)/2+1)
	table[0] = math.Exp2(float64(-n))
	for rank := 1; rank <= n; rank++ {
		for w := rank * (rank + 1) / 2; w >= rank; w-- {
			table[w] += table[w-rank]
		}
	}
	return cumulative(table)
}

func cumulative(table []float64) []float64 {
	for i := 1; i < len(table); i++ {
		table[i] += table[i-1]
	}
	return table
}
