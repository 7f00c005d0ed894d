package plan

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/google/uuid"
)

func items(t *testing.T, s Spec) []Item {
	t.Helper()
	stream, err := s.Open()
	if err != nil {
		t.Fatal(err)
	}
	var all []Item
	for it := stream.Next(); it != nil; it = stream.Next() {
		kept := *it
		kept.Event.Fields = slices.Clone(it.Event.Fields)
		all = append(all, kept)
	}
	if stream.Next() != nil {
		t.Error("an item came after the end")
	}
	if err := stream.Close(); err != nil {
		t.Fatal(err)
	}
	return all
}

func summary(t *testing.T, s Spec, from time.Duration) Summary {
	t.Helper()
	sum, err := s.Summary(from)
	if err != nil {
		t.Fatal(err)
	}
	return sum
}

var everyDistribution = []Type{
	{Name: "a", Weight: 3, ID: Zipf{N: 100, Exponent: 1.1}, Fields: []Field{
		{"fixed", Fixed("x")}, {"int", UniformInt{-2, 2}}, {"float", UniformFloat{0.1, 9.7}},
	}},
	{Name: "b", Weight: 1, Fields: []Field{
		{"choice", Choice{[]string{"p", "never", "q"}, []float64{9, 0, 1}}}, {"n", Counter{}}, {"uuid", UUID{}}, {"at", Timestamp{}},
	}},
}

var samples = map[string]Spec{
	"driver":  {Source: Driver, Rate: 240, Pairs: 30},
	"noise":   {Source: Exchanges, Rate: 1400, Noise: 10, NoiseKind: Incomplete},
	"ramp":    {Source: Exchanges, Rate: 999, Noise: 3, Arrivals: Arrivals{Kind: Ramp, From: 0.1, Hold: time.Second}},
	"burst":   {Source: Driver, Rate: 777, Noise: 3, Arrivals: Arrivals{Kind: Burst, Every: time.Second, For: 70 * time.Millisecond}},
	"poisson": {Source: Generated, Rate: 1000, Types: everyDistribution, Arrivals: Arrivals{Kind: Poisson}},
}

// Stored runs are compared by digest, so these values must hold on every
// machine and in every release.
func TestDigestsAreFixed(t *testing.T) {
	for name, want := range map[string]string{
		"driver":  "06cf66de2a5cee8dceea658d14e7c90add8b7dc8465c70457afdc17193cd6126",
		"noise":   "b7f1f8265c37fc6fa100bb8794221a61f0a48208aae75565ac14a70a7542dd98",
		"ramp":    "440259e92bcd4da5a6faf18db467da2a3c55a86d8c0c011070f677cfc54f8921",
		"burst":   "b39b43993f0afc7254d7567e98f11dbdb1401e865c145b9c081f9f11f8a17d59",
		"poisson": "d6d9d5fc7730fd28235a3ae0b81e89a3fce93652601698f328a3f6c56a48077b",
	} {
		s := samples[name]
		s.Seed, s.Length = 1, 3*time.Second
		got := summary(t, s, 0).Digest
		if got != want {
			t.Errorf("%s: digest %s, want %s", name, got, want)
		}
		if s.Seed = 2; summary(t, s, 0).Digest == got {
			t.Errorf("%s: another seed gave the same digest", name)
		}
	}
}

func TestItemsAreOrdered(t *testing.T) {
	for name, s := range samples {
		s.Length = 2500 * time.Millisecond
		last, seq := time.Duration(0), int64(1)
		for _, it := range items(t, s) {
			if it.Due < last || it.Due >= s.Length || it.Event.Seq != seq || it.Event.Time != s.EventTime(it.Due) {
				t.Fatalf("%s: %+v after %v, want seq %d", name, it, last, seq)
			}
			if early := it.Due - s.DueAt(it.Event.Time); early < 0 || early >= time.Millisecond {
				t.Fatalf("%s: DueAt is %v before %+v", name, early, it)
			}
			last, seq = it.Due, seq+it.events()
		}
	}
}

func TestWholePeriodsGiveTheNominalRate(t *testing.T) {
	for _, pairs := range []int{1, 5, 7, 10, 20, 30} {
		for _, noise := range []int{0, 25, 200} {
			s := Spec{Source: Driver, Pairs: pairs, Noise: noise, Length: 4 * time.Second}.WithRate(float64(pairs * 2 * (4 + noise)))
			for _, s := range []Spec{s, s.Direct()} {
				if got := summary(t, s, time.Second).Events; got != int64(3*s.Rate) {
					t.Errorf("%s, %d pairs, noise %d: %d events in 3s at %v/s", s.Source, pairs, noise, got, s.Rate)
				}
			}
		}
	}
}

func TestPairsAreStaggeredAndNoiseLiesBetween(t *testing.T) {
	var got []string
	for _, it := range items(t, Spec{Source: Driver, Pairs: 2, Noise: 1, Rate: 20, Length: 700 * time.Millisecond}) {
		what := it.Event.Type
		if it.Exchange {
			what = "pair " + strconv.Itoa(it.Pair)
		}
		got = append(got, it.Due.String()+" "+what)
	}
	want := []string{"0s pair 0", "125ms n1", "250ms pair 1", "375ms n2", "500ms pair 0", "625ms n3"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSpreadEventsHaveEvenGaps(t *testing.T) {
	all := items(t, Spec{Source: Exchanges, Spread: true, Noise: 1, Rate: 1000, Length: 10 * time.Millisecond})
	for i, it := range all {
		if it.Due.Round(time.Microsecond) != time.Duration(i)*time.Millisecond || (it.Event.Type == "e4") != (i%5 == 3) {
			t.Errorf("item %d: %+v", i, it)
		}
	}
	if len(all) != 10 {
		t.Errorf("%d items", len(all))
	}
}

func TestOnlyExchangesComplete(t *testing.T) {
	real := Spec{Source: Recorded, Noise: 10, NoiseKind: Incomplete, Rate: 1400, Length: time.Second}
	sets := map[string]string{}
	for _, it := range items(t, real.Direct()) {
		sets[it.Event.ID] += it.Event.Type
	}
	for _, it := range items(t, real) {
		if it.Exchange {
			if id, err := uuid.Parse(it.Event.ID); err != nil || id.Version() != 4 || sets[it.Event.ID] != "e1e2e3e4" {
				t.Fatalf("exchange %s has %q; error %v", it.Event.ID, sets[it.Event.ID], err)
			}
			delete(sets, it.Event.ID)
		}
	}
	shapes := map[string]int{}
	for _, set := range sets {
		shapes[set]++
	}
	if want := map[string]int{"e1e2e3": 333, "e1": 1}; !reflect.DeepEqual(shapes, want) {
		t.Errorf("noise is %v, want %v", shapes, want)
	}
}

func TestArrivals(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		arrivals Arrivals
		want     [4]int // in each second
	}{
		"constant":     {Arrivals{}, [4]int{600, 600, 600, 600}},
		"ramp from 0":  {Arrivals{Kind: Ramp, Hold: s}, [4]int{0, 100, 300, 500}},
		"ramp up":      {Arrivals{Kind: Ramp, From: 0.5, Hold: s}, [4]int{300, 350, 450, 550}},
		"ramp down":    {Arrivals{Kind: Ramp, From: 5}, [4]int{2700, 2100, 1500, 900}},
		"only hold":    {Arrivals{Kind: Ramp, From: 0.5, Hold: 9 * s}, [4]int{300, 300, 300, 300}},
		"burst":        {Arrivals{Kind: Burst, Every: 3 * s, For: 2 * s}, [4]int{900, 900, 0, 900}},
		"sudden burst": {Arrivals{Kind: Burst, Every: 2 * s}, [4]int{1200, 0, 1200, 0}},
	} {
		var got [4]int
		for _, it := range items(t, Spec{Source: Generated, Types: everyDistribution, Rate: 600, Length: 4 * s, Arrivals: c.arrivals}) {
			got[it.Due/s]++
		}
		if got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if math.Abs(got-want) > tolerance*math.Abs(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestPoissonGapsAreExponential(t *testing.T) {
	s := samples["poisson"]
	s.Length = 50 * time.Second
	all, long := items(t, s), 0.0
	for i := 1; i < len(all); i++ {
		if all[i].Due-all[i-1].Due > 2*time.Millisecond {
			long++
		}
	}
	near(t, "events", float64(len(all)), 50000, 0.02)
	near(t, "gaps over twice the mean", long, 50000*math.Exp(-2), 0.05)
}

func TestDistributions(t *testing.T) {
	count, floats := map[string]float64{}, 0.0
	for _, it := range items(t, Spec{Source: Generated, Types: everyDistribution, Rate: 1e5, Length: time.Second}) {
		e := it.Event
		count[e.Type]++
		count["id="+e.ID]++
		for _, f := range e.Fields {
			count[f.Name+"="+f.Value]++
		}
		if e.Type == "a" {
			x, _ := strconv.ParseFloat(e.Fields[2].Value, 64)
			floats += x
		} else if e.Fields[1].Value != strconv.Itoa(int(count["b"])) || e.Fields[3].Value != strconv.FormatInt(e.Time, 10) {
			t.Fatalf("event %v of type b is %+v", count["b"], e)
		}
	}
	near(t, "type a", count["a"], 75000, 0.02)
	near(t, "fixed", count["fixed=x"], count["a"], 0)
	near(t, "lowest int", count["int=-2"], 15000, 0.05)
	near(t, "highest int", count["int=2"], 15000, 0.05)
	near(t, "mean float", floats/count["a"], 4.9, 0.02)
	near(t, "choice", count["choice=q"], 2500, 0.1)
	near(t, "out of range", count["choice=never"]+count["int=3"]+count["id=0"]+count["id=101"], 0, 0)
	near(t, "zipf", count["id=1"]/count["id=4"], math.Pow(4, 1.1), 0.06)
}

func TestLogAndExp(t *testing.T) {
	for x := 1e-16; x < 1e7; x *= 1.37 {
		near(t, "log", log(x), math.Log(x), 1e-13)
		near(t, "exp", exp(math.Log(x)), x, 1e-13)
	}
}

func TestOpenRefuses(t *testing.T) {
	for _, s := range []Spec{
		{Source: Driver}, {Source: Driver, Rate: math.NaN()}, {Source: Driver, Rate: math.Inf(1)},
		{Source: Generated, Rate: 1}, {Source: "other", Rate: 1},
	} {
		if _, err := s.Open(); err == nil {
			t.Errorf("%+v was accepted", s)
		}
	}
}

func BenchmarkNext(b *testing.B) {
	for name, s := range samples {
		b.Run(name, func(b *testing.B) {
			s.Length = 1e6 * time.Second
			stream, _ := s.Open()
			b.ReportAllocs()
			for b.Loop() {
				stream.Next()
			}
		})
	}
}
