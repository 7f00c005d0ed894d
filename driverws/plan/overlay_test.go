package plan

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"cepbench/cepws"
	"cepbench/internal/lang/eventfile"
)

func overlaySpec(t *testing.T, csv string, rate float64, length time.Duration, keys ...string) Spec {
	t.Helper()
	f, err := eventfile.Read("f", strings.NewReader(csv), eventfile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	overlay, err := NewOverlay(f, keys)
	if err != nil {
		t.Fatal(err)
	}
	return Spec{Source: File, File: f, Overlay: overlay, Rate: rate, Length: length}
}

// A copy that lies wholly within the stream must be the file again: the same events in the same
// order at the same gaps, with keys that no other copy has.
func TestEachCopyOfAnOverlayIsTheFileWithItsOwnKeys(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		csv, at, n := "type,time,id,card,n\n", int64(5000), 2+random.IntN(30)
		var times []int64
		for i := range n {
			at += []int64{0, 0, 1, 17, 100}[random.IntN(5)]
			times = append(times, at)
			csv += fmt.Sprintf("pay,%d,k,%d,%d\n", at, 4_000_000_000_000_000+i%3, i)
		}
		step := overlaySpec(t, csv, 500+random.Float64()*3000, 3*time.Second, "id", "card")
		before, own := items(t, step.Before(1500*time.Millisecond)), items(t, step)
		if rate := float64(len(own)) / 3; math.Abs(rate-step.Rate) > 0.01*step.Rate+float64(n) {
			t.Fatalf("seed %d: %v events/s, want %v", seed, rate, step.Rate)
		}

		copies, owner, last := map[string][]cepws.Event{}, map[string]string{}, cepws.NoTime
		for _, it := range append(before, own...) {
			e, card := it.Event, cepws.Lookup(it.Event.Fields, "card")
			if e.Time < last || owner[card] != "" && owner[card] != e.ID || eventfile.Infer(card) != cepws.Int {
				t.Fatalf("seed %d: %+v after the time %d; its card is also of %q", seed, e, last, owner[card])
			}
			copies[e.ID], owner[card], last = append(copies[e.ID], e), e.ID, e.Time
		}
		for _, id := range []string{"k#-1", "k#0", "k#1"} {
			got := copies[id]
			if len(got) != n {
				t.Fatalf("seed %d: the copy %s has %d of %d events", seed, id, len(got), n)
			}
			for i, e := range got {
				sameCard := cepws.Lookup(e.Fields, "card") == cepws.Lookup(got[0].Fields, "card")
				if cepws.Lookup(e.Fields, "n") != fmt.Sprint(i) || e.Time-got[0].Time != times[i]-times[0] || sameCard != (i%3 == 0) {
					t.Fatalf("seed %d: event %d of the copy %s is %+v", seed, i, id, e)
				}
			}
		}
	}
}

func TestAFileTimedInSecondsDoesNotComeInBursts(t *testing.T) {
	csv := "type,time\n"
	for i := range 20_000 {
		csv += fmt.Sprintf("e,%s\n", time.Unix(int64(1_700_000_000+4*i), 0).UTC().Format(time.RFC3339))
	}
	perTenth := map[time.Duration]int{}
	for _, it := range items(t, overlaySpec(t, csv, 10_000, 2*time.Second)) {
		perTenth[it.Due.Truncate(100*time.Millisecond)]++
	}
	for tenth, n := range perTenth {
		if n < 800 || n > 1200 {
			t.Errorf("%d events are due in the tenth of a second from %v", n, tenth)
		}
	}
}

func TestAnOverlayRefusesARateBelowTheFilesOwn(t *testing.T) {
	csv := "type,time\n" + strings.Repeat("e,0\ne,5000\n", 500)
	if err := overlaySpec(t, csv, 50, 10*time.Second).Check(); err == nil || !strings.Contains(err.Error(), "replay: loop") {
		t.Errorf("got %v", err)
	}
	if err := overlaySpec(t, csv, 50, 10*time.Minute).Check(); err != nil {
		t.Errorf("a step that holds many copies, one after another: %v", err)
	}
}
