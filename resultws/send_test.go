package resultws

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"

	"cepbench/cepws"
	"cepbench/internal/wire/contract"
)

// A notebook is a sink that wants no messages, and notes the results.
type notebook struct {
	Callback
	results []string
}

func (n *notebook) Compose(b []byte, _ int64, results []string) ([]byte, error) {
	n.results = append(n.results, results...)
	return b, nil
}

func TestQueuesThatShareAChainGetEachResultOnce(t *testing.T) {
	h := NewHub("instance", nil)
	defer h.Reset()
	add := func(id string, rules ...string) *notebook {
		n := new(notebook)
		if _, err := h.Add(Subscription{ID: id, Rules: rules, MaxBatch: 7, Sink: n}); err != nil {
			t.Fatal(err)
		}
		return n
	}
	all, odd, twin := add("all"), add("odd", "r1", "r3"), add("twin", "r3", "r1", "r1")
	var senders sync.WaitGroup
	for rule := range 4 {
		senders.Go(func() {
			for n := range int64(2000) {
				h.Send(&contract.Result{Result: cepws.Result{Rule: fmt.Sprint("r", rule), Time: n}})
			}
		})
	}
	late := add("late")
	senders.Wait()
	h.Drain(context.Background())

	if distinct := slices.Compact(slices.Sorted(slices.Values(all.results))); len(distinct) != 8000 || len(all.results) != 8000 {
		t.Errorf("%d results, %d distinct", len(all.results), len(distinct))
	}
	if len(odd.results) != 4000 || !slices.Equal(odd.results, twin.results) {
		t.Errorf("%d and %d results for two rules", len(odd.results), len(twin.results))
	}
	if !slices.Equal(late.results, all.results[8000-len(late.results):]) {
		t.Error("a late subscriber did not get the end of the stream")
	}
}
