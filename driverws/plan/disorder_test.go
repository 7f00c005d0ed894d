package plan

import (
	"fmt"
	"testing"
	"time"
)

func TestDisorderOnlyDelaysItsShare(t *testing.T) {
	spec := Spec{Source: Exchanges, Rate: 4000, Pairs: 1, Spread: true, Length: 10 * time.Second, Disorder: Disorder{0.03, time.Second}}
	name := func(it *Item) string { return fmt.Sprint(it.Event.Type, it.Event.ID, it.Event.Time, it.Event.Fields) }
	planned := map[string]time.Duration{}
	inOrder, _ := spec.InOrder().Open()
	for it := inOrder.Next(); it != nil; it = inOrder.Next() {
		planned[name(it)] = it.Due
	}
	var (
		delayed, seq int64
		last, total  time.Duration
	)
	stream, _ := spec.Open()
	for it := stream.Next(); it != nil; it = stream.Next() {
		due, found := planned[name(it)]
		seq++
		if !found || it.Due < max(due, last) || it.Due > due+time.Second || it.Due >= spec.Length || it.Event.Seq != seq {
			t.Fatalf("%+v was planned (%v) for %v, and follows one at %v", it, found, due, last)
		}
		if it.Due > due {
			delayed, total = delayed+1, total+it.Due-due
		}
		last = it.Due
		delete(planned, name(it))
	}
	if mean := total / time.Duration(delayed); delayed < 1000 || delayed > 1300 || mean < 450*time.Millisecond || mean > 550*time.Millisecond {
		t.Errorf("%d of 40,000 events were delayed, by %v on average", delayed, mean)
	}
	for event, due := range planned {
		if due < 9*time.Second {
			t.Errorf("%s never came, though it was due at %v", event, due)
		}
	}
}
