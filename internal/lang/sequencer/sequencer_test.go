package sequencer

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"cepbench/cepws"
)

// A passage is an event's place among the arrivals, from 0, and the time at which it is processed.
type passage struct {
	place int
	at    int64
}

// run also checks that nothing comes after its time was declared complete, and that nothing
// is held longer than it must be.
func run(t *testing.T, policy Policy, times []int64) (out []passage, late int64) {
	t.Helper()
	s, complete := New[int](policy), cepws.NoTime
	drain := func(next func() (int, int64, bool)) {
		for place, at, found := next(); found; place, at, found = next() {
			if at <= complete {
				t.Fatalf("%v of %v: event %d came at %d, when time was complete through %d", policy, times, place, at, complete)
			}
			out = append(out, passage{place, at})
		}
	}
	for place, time := range times {
		s.Add(time, place)
		drain(s.Next)
		complete = s.CompleteThrough()
		if slices.ContainsFunc(s.held, func(e entry[int]) bool { return e.time <= s.Watermark() }) {
			t.Fatalf("%v of %v: an event is held although the watermark has reached it", policy, times)
		}
	}
	drain(s.Flush)
	return out, s.Late()
}

// byDefinition follows the manual word for word.
func byDefinition(policy Policy, times []int64) (out []passage, late int64) {
	for place, time := range times {
		watermark := slices.Max(times[:place+1]) - policy.Lateness
		if time < watermark {
			late++
			if policy.Late == Drop {
				continue
			}
		}
		out = append(out, passage{place, max(time, watermark)})
	}
	slices.SortStableFunc(out, func(a, b passage) int { return cmp.Compare(a.at, b.at) })
	return out, late
}

func TestTheEdgeOfTheWatermark(t *testing.T) {
	times := []int64{100, 130, 100, 99, 130, 115}
	for policy, want := range map[Policy][]passage{
		{30, Drop}: {{0, 100}, {2, 100}, {5, 115}, {1, 130}, {4, 130}},
		{30, Now}:  {{0, 100}, {2, 100}, {3, 100}, {5, 115}, {1, 130}, {4, 130}},
		{29, Drop}: {{0, 100}, {5, 115}, {1, 130}, {4, 130}},
		{0, Drop}:  {{0, 100}, {1, 130}, {4, 130}},
		{0, Now}:   {{0, 100}, {1, 130}, {2, 130}, {3, 130}, {4, 130}, {5, 130}},
		Sorted:     {{3, 99}, {0, 100}, {2, 100}, {5, 115}, {1, 130}, {4, 130}},
	} {
		if got, _ := run(t, policy, times); !slices.Equal(got, want) {
			t.Errorf("%v gave %v, want %v", policy, got, want)
		}
	}
}

func TestRandomArrivalsFollowTheDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var allLate int64
	for range 3000 {
		times := make([]int64, random.IntN(40))
		for i := range times {
			times[i] = max(int64(i)-random.Int64N(12), 0)
		}
		policy := Policy{[]int64{0, 1, 3, 8, 11, Unbounded}[random.IntN(6)], []Late{Drop, Now}[random.IntN(2)]}
		got, late := run(t, policy, times)
		want, wantLate := byDefinition(policy, times)
		if !slices.Equal(got, want) || late != wantLate {
			t.Fatalf("%v of %v gave %v with %d late, want %v with %d", policy, times, got, late, want, wantLate)
		}
		allLate += late
	}
	if allLate < 1000 {
		t.Errorf("only %d events were late, which tests little", allLate)
	}
}

// A service with several publishers moves the watermark itself, so that one publisher's times
// cannot make another's events late.
func TestTheCallerCanMoveTheWatermark(t *testing.T) {
	s := New[string](Sorted)
	s.Add(cepws.MaxTime, "a wrong clock")
	s.Add(10, "on time")
	if _, _, found := s.Next(); found {
		t.Error("an event came before the watermark moved")
	}
	s.Advance(10)
	s.Advance(5)
	if item, _, _ := s.Next(); item != "on time" || s.Len() != 1 || s.CompleteThrough() != 9 {
		t.Errorf("got %q, with %d held and time complete through %d", item, s.Len(), s.CompleteThrough())
	}
	if s.Add(9, "late") || !s.Add(10, "a tie") || s.Late() != 1 {
		t.Errorf("%d events were late, want only the one before the watermark", s.Late())
	}
}

func TestLatenessIsWholeMilliseconds(t *testing.T) {
	for text, want := range map[string]int64{"0": 0, "0s": 0, "30s": 30_000, "1.5 min": 90_000, "2d": 172_800_000} {
		if got, err := ParseLateness(text); got != want || err != nil {
			t.Errorf("%q gave %d, %v", text, got, err)
		}
		if got, _ := ParseLateness(FormatLateness(want)); got != want {
			t.Errorf("%d was written as %s", want, FormatLateness(want))
		}
	}
	for _, text := range []string{"", "30", "-1s", "500us"} {
		if _, err := ParseLateness(text); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
}
