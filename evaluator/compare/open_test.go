package compare

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"cepbench/evaluator/record"
	"cepbench/internal/testkit/recordtest"
)

// A machine makes up steps. Its usual noise is that of real steps of 0.2 s: latency has a long
// upper tail, CPU varies by 8%, and memory hardly at all.
type machine struct {
	random  *rand.Rand
	latency float64 // the deviation of the logarithm
	drift   float64 // the same, of what the steps of one round share
	stalls  float64 // the share of overloaded steps
}

func (m machine) round(run *record.Run, repeat int, sequential bool, factors map[string]float64) {
	vary := func(deviation float64) float64 { return math.Exp(deviation * m.random.NormFloat64()) }
	shared := vary(m.drift)
	for _, engine := range []string{"x", "y"} {
		if factors[engine] == 0 {
			continue
		}
		p50 := 1000 * factors[engine] * shared * vary(m.latency)
		if m.random.Float64() < 0.1 {
			p50 *= 1 + 0.3*m.random.ExpFloat64()
		}
		s := recordtest.Planned("s", engine)
		s.Repeat, s.Sequential, s.Verdict, s.Latency = repeat, sequential, record.OK, &record.Distribution{P50: &p50}
		s.CPUPercent, s.RSSBytes, s.HeapBytes = new(7*shared*vary(0.08)), new(int64(25e6*vary(0.02))), new(int64(2.4e6*vary(0.003)))
		if m.random.Float64() < m.stalls {
			s.Verdict = record.Overloaded
		}
		run.Steps = append(run.Steps, s)
	}
}

// untilDecided repeats as a run does, and returns the comparison and the number of repeats.
func (m machine) untilDecided(baseline *record.Run, factors map[string]float64, o Options, budget int) (*Comparison, int) {
	run := recordtest.Run("r")
	m.round(run, 1, false, factors)
	looks, n := DesignOf(run, o).Looks(), 1
	// Only a look can end a step that is ok, so the other counts are not asked about.
	for n < budget && (!slices.Contains(looks, n) || StillOpen(run, baseline, o) != nil) {
		n++
		m.round(run, n, n >= looks[0], factors)
	}
	if baseline != nil {
		return Sides(Side{Run: baseline}, Side{Run: run}, o), n
	}
	return Sides(Side{run, "x"}, Side{run, "y"}, o), n
}

func TestRepeatingUntilDecidedKeepsItsErrorRates(t *testing.T) {
	const tries, budget = 100, 60
	for name, c := range map[string]struct {
		machine
		baseline int // its repeats; zero for two engines of one run
	}{
		"in turns":             {machine{latency: 0.03}, 0},
		"a drifting machine":   {machine{latency: 0.03, drift: 0.3}, 0},
		"a machine that halts": {machine{latency: 0.03, stalls: 0.02}, 0},
		"a baseline":           {machine{latency: 0.03}, 40},
	} {
		c.random = rand.New(rand.NewPCG(1, 2))
		same, slower, repeats := map[Result]int{}, map[Result]int{}, 0
		for range tries {
			for factor, results := range []map[Result]int{same, slower} {
				var baseline *record.Run
				factors := map[string]float64{"x": 1, "y": 1 + 0.15*float64(factor)}
				if c.baseline > 0 {
					baseline = recordtest.Run("b")
					for i := range c.baseline {
						c.round(baseline, i+1, false, map[string]float64{"y": 1})
					}
					delete(factors, "x")
				}
				got, n := c.untilDecided(baseline, factors, Defaults, budget)
				results[got.Result]++
				repeats += n
			}
		}
		t.Logf("%s: itself %v; 15%% slower %v; %d repeats on average", name, same, slower, repeats/tries/2)
		if same[Worse]+same[Better] > tries/100 || same[NoChange] < tries*9/10 || slower[Worse] < tries*9/10 {
			t.Errorf("%s: itself %v; 15%% slower %v", name, same, slower)
		}
	}
}

// With a tiny smallest change, nothing but the test itself prevents a false alarm, and no run
// stops before its last look. The large alpha makes an excess of alarms visible in few tries.
func TestLookingRepeatedlyDoesNotRaiseAlpha(t *testing.T) {
	const tries = 200
	o := Options{Alpha: 0.2, MinChange: 1e-6, Figures: usualFigures[:1]}
	m, alarms := machine{random: rand.New(rand.NewPCG(3, 4)), latency: 0.2}, 0
	for range tries {
		if got, _ := m.untilDecided(nil, map[string]float64{"x": 1, "y": 1}, o, 50); got.Steps[0].Figures[0].Result != Inconclusive {
			alarms++
		}
	}
	// The design has a share for each of the two rows, and this comparison uses one.
	if limit := int(tries * o.Alpha / 2); alarms > limit {
		t.Errorf("%d alarms in %d tries, want at most %d", alarms, tries, limit)
	}
}

func TestStillOpen(t *testing.T) {
	pairOf := func(n int, change edit) *record.Run {
		y := recordtest.Run("", spread("y", n, 900, .01)...)
		if change != nil {
			change(y)
		}
		return recordtest.Run("r", slices.Concat(spread("x", n, 100, .01), y.Steps)...)
	}
	look := DesignOf(pairOf(1, nil), Defaults).Looks()[0]
	for name, c := range map[string]struct {
		run  *record.Run
		want bool
	}{
		"before the first look":  {pairOf(look-1, nil), true},
		"decided at a look":      {pairOf(look, nil), false},
		"between looks":          {pairOf(look+1, nil), true},
		"at the most repeats":    {pairOf(MostRepeats, nil), false},
		"a wrong rival":          {pairOf(1, first(1, record.Wrong)), false},
		"overloaded once":        {pairOf(1, first(1, record.Overloaded)), true},
		"overloaded three times": {pairOf(3, first(3, record.Overloaded)), false},
		"one engine":             {recordtest.Run("r", spread("x", 1, 100, 0)...), false},
	} {
		got := StillOpen(c.run, nil, Defaults)
		if (got != nil) != c.want || c.want && len(got[0].Engines) != 2 {
			t.Errorf("%s: %+v", name, got)
		}
	}
}
