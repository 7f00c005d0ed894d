package replay_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"cepbench/cepws"
	"cepbench/internal/lang/sequencer"
	"cepbench/internal/verify/replay"
)

// The events take 60 MB, so with the longer latenesses they cannot all wait in memory.
func TestEventsKeepTheirNumbersWhetherTheyWaitInMemoryOrOnDisk(t *testing.T) {
	pad := strings.Repeat("x", 10_000)
	var events []cepws.Event
	for i := range int64(6000) {
		delay := []int64{0, 0, 3, 0, 900, 0, 5500}[i%7]
		events = append(events, cepws.Event{Type: "e", Seq: i + 1, Time: 10_000 + i - delay, Fields: []cepws.Field{{Name: "n", Value: fmt.Sprint(i + 1)}, {Name: "pad", Value: pad}}})
	}
	for _, policy := range []sequencer.Policy{{Lateness: 2, Late: sequencer.Drop}, {Lateness: 5000, Late: sequencer.Now}, sequencer.Sorted} {
		var want, got []cepws.Result
		gate := sequencer.NewGate(policy)
		for _, e := range events {
			if at, admitted := gate.Admit(e.Time); admitted {
				want = append(want, cepws.Result{Time: at, Events: []int64{e.Seq}, Fields: e.Fields[:1]})
			}
		}
		slices.SortStableFunc(want, func(a, b cepws.Result) int { return cmp.Compare(a.Time, b.Time) })
		outcomes, err := replay.Oracle(t.Context(), parse(t, "fields: {n: int}\nfrom: e\nemit: [n]"),
			replay.Job{Events: replay.Slice(events), Order: &policy, Emit: func(r cepws.Result) { got = append(got, r) }})
		if err != nil || outcomes[0].Err != nil || outcomes[0].Late != gate.Late() {
			t.Fatalf("%v: %+v, %v; want %d late", policy, outcomes, err, gate.Late())
		}
		if !slices.EqualFunc(got, want, func(a, b cepws.Result) bool {
			return a.Time == b.Time && slices.Equal(a.Events, b.Events) && slices.Equal(a.Fields, b.Fields)
		}) {
			t.Errorf("%v: the %d results differ from the %d expected", policy, len(got), len(want))
		}
	}
}
