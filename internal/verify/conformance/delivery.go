package conformance

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"cepbench/internal/wire/contract"
)

const (
	queueLimit = 65_536
	floodSize  = 72_000 // more than a full queue and a Notify under way
)

var deliveryCases = []Case{
	{"delivery/notify", "Notify names its instance and subscription, carries the token, and has results in order", notifyInOrder},
	{"delivery/subscribers", "each subscriber gets the results from its Subscribe to its Unsubscribe, numbered from 1", func(t *trial) {
		t.useProbe()
		first := t.listen()
		t.publish(t.hits("a"))
		t.wantKeys(first, "a")
		second := t.subscribe(contract.Subscribe{}, willing)
		t.publish(t.hits("b"))
		t.wantKeys(first, "a", "b")
		t.note("Unsubscribe the first")
		t.must(t.engine.Unsubscribe(t.ctx, first.Subscription))
		before, _ := first.seen()
		t.publish(t.hits("c"))
		t.wantKeys(second, "b", "c")
		after, _ := first.seen()
		want(t, "messages after Unsubscribe", len(after)-len(before), 0)
	}},
	{"delivery/bad-request", "an unknown subscription, or a maxBatch or timeoutMs out of range, is a Client fault", badSubscriptions},
	{"delivery/max-batch", "a Notify has at most maxBatch results, and 1,000 without it", func(t *trial) {
		t.useProbe()
		few, many := t.subscribe(contract.Subscribe{MaxBatch: new(int64(70))}, willing), t.listen()
		t.publish(t.hits(ids(2500)...))
		for limit, b := range map[int]*inbox{70: few, 1000: many} {
			t.wantKeys(b, ids(2500)...)
			_, accepted := b.seen()
			for _, n := range accepted {
				want(t, "results above the limit in one Notify", max(len(n.Results)-limit, 0), 0)
			}
		}
	}},
	{"delivery/large-results", "a Notify is cut short at about 4 MiB", largeResults},
	{"delivery/retry", "after an error status or a broken connection the same Notify is sent again, until any 2xx", retries},
	{"delivery/flush", "Flush waits for a slow subscriber, and reports a time-out", func(t *trial) {
		t.useProbe()
		g := newGate()
		b := t.subscribe(contract.Subscribe{}, g.refuse)
		before := t.stats()
		t.publish(t.hits("a", "b"))
		t.await("resultsUndelivered rises by 2", func() bool { return t.stats().ResultsUndelivered == before.ResultsUndelivered+2 })
		out := t.flush(b, 50*time.Millisecond)
		want(t, "Flush's complete, last and undelivered", []any{out.Complete, out.Last, out.Undelivered}, []any{false, int64(2), int64(2)})
		time.AfterFunc(50*time.Millisecond, g.open)
		t.wantKeys(b, "a", "b")
	}},
	{"delivery/unsubscribe-loses", "what waits at Unsubscribe is counted as lost", func(t *trial) {
		t.useProbe()
		dead, good, before := t.subscribe(contract.Subscribe{}, newGate().refuse), t.listen(), t.stats()
		t.publish(t.hits("a", "b", "c"))
		t.wantKeys(good, "a", "b", "c")
		t.note("Unsubscribe the one that refuses")
		t.must(t.engine.Unsubscribe(t.ctx, dead.Subscription))
		want(t, "the rise in resultsLost", t.stats().ResultsLost-before.ResultsLost, 3)
	}},
	{"delivery/overflow", "slow and dead subscribers hold up nobody, and lose their oldest results, counted", overflow},
	{"delivery/lossless", "a lossless subscriber that falls behind loses nothing, and GetStats answers meanwhile", lossless},
}

// A gate makes a subscriber unwilling until it is opened.
type gate chan struct{}

func newGate() gate { return make(gate) }

func (g gate) open() { close(g) }

func (g gate) refuse(n int, w http.ResponseWriter, r *http.Request) bool {
	select {
	case <-g:
		return willing(n, w, r)
	default:
		w.WriteHeader(http.StatusServiceUnavailable)
		return false
	}
}

// dawdle takes each message after five seconds: within Notify's time-out, and often
// enough to keep a lossless subscriber's rights.
func (g gate) dawdle(n int, w http.ResponseWriter, r *http.Request) bool {
	select {
	case <-g:
	case <-time.After(5 * time.Second):
	case <-r.Context().Done():
		panic(http.ErrAbortHandler)
	}
	return willing(n, w, r)
}

func mute(_ int, _ http.ResponseWriter, r *http.Request) bool {
	<-r.Context().Done()
	panic(http.ErrAbortHandler) // to return would answer 200
}

func notifyInOrder(t *trial) {
	probe := t.useProbe()
	b := t.listen()
	for _, id := range ids(9) {
		t.publish(t.hits(id))
	}
	for i, r := range t.wantKeys(b, ids(9)...) {
		want(t, "a result's rule and key", []string{r.Rule, r.Key}, []string{probe.Name, ids(9)[i]})
	}
	_, accepted := b.seen()
	for _, n := range accepted {
		want(t, "a Notify's instance, subscription and Authorization",
			[]string{n.Instance, n.Subscription, n.authorization}, []string{t.engine.Info.Instance, b.Subscription, "Bearer " + b.token})
	}
}

func badSubscriptions(t *trial) {
	t.note("Unsubscribe, then Flush, of an unknown subscription")
	t.refused(t.engine.Unsubscribe(t.ctx, "unknown"))
	_, err := t.engine.Flush(t.ctx, contract.Flush{Subscription: "unknown"})
	t.refused(err)
	b := t.subscribe(contract.Subscribe{MaxBatch: new(int64(10_000))}, willing)
	for _, n := range []int64{0, 10_001} {
		t.note("Subscribe with maxBatch %d", n)
		_, err := t.trySubscribe(contract.Subscribe{Callback: b.callback, MaxBatch: &n})
		t.refused(err, "maxBatch")
	}
	for _, n := range []int64{-1, 600_001} {
		t.note("Flush with timeoutMs %d", n)
		_, err := t.engine.Flush(t.ctx, contract.Flush{Subscription: b.Subscription, TimeoutMs: &n})
		t.refused(err, "timeoutMs")
	}
}

func largeResults(t *trial) {
	t.useProbe()
	const count, size = 200, 32 << 10
	g := newGate()
	b, before := t.subscribe(contract.Subscribe{}, g.refuse), t.stats()
	for batch := range slices.Chunk(ids(count), 25) {
		for i := range batch {
			batch[i] += strings.Repeat("x", size)
		}
		t.publish(t.hits(batch...))
	}
	t.await("all results wait for the subscriber", func() bool { return t.stats().ResultsUndelivered == before.ResultsUndelivered+count })
	g.open()
	want(t, "results", len(t.results(b)), count)
	_, accepted := b.seen()
	for _, n := range accepted {
		t.require(n.size < 5<<20, "each Notify has less than 5 MiB", n.size)
	}
}

func retries(t *trial) {
	t.useProbe()
	b := t.subscribe(contract.Subscribe{}, func(n int, w http.ResponseWriter, _ *http.Request) bool {
		switch n {
		case 1:
			w.WriteHeader(http.StatusInternalServerError)
		case 2:
			panic(http.ErrAbortHandler)
		case 3:
			w.WriteHeader(http.StatusNotFound)
		default:
			w.WriteHeader(http.StatusAccepted)
		}
		return n > 3
	})
	t.publish(t.hits("a"))
	t.publish(t.hits("b"))
	t.wantKeys(b, "a", "b")
	tries, _ := b.seen()
	for _, n := range tries[1:4] {
		want(t, "the results of a Notify that is sent again", n.Results, tries[0].Results)
	}
}

// flood returns the messages that give floodSize results. Time leaps between them,
// so that the engine may forget their events.
func (t *trial) flood() (messages []*contract.Publish) {
	for batch := range slices.Chunk(ids(floodSize), 2000) {
		t.leap()
		messages = append(messages, &contract.Publish{Events: t.hits(batch...), CompleteThrough: t.now})
	}
	t.note("Publish the events of %d results, in %d messages", floodSize, len(messages))
	return messages
}

func (t *trial) publishAll(messages []*contract.Publish) error {
	for _, m := range messages {
		if _, err := t.engine.Publish(t.ctx, m); err != nil {
			return err
		}
	}
	return nil
}

func overflow(t *trial) {
	t.useProbe()
	g, before := newGate(), t.stats()
	t.subscribe(contract.Subscribe{}, mute)
	behind, good := t.subscribe(contract.Subscribe{}, g.refuse), t.listen()
	t.must(t.publishAll(t.flood()))
	want(t, "results for the subscriber that keeps up", len(t.results(good)), floodSize)

	g.open()
	flushed, accepted := t.drain(behind)
	var got, last int64
	for _, n := range accepted {
		t.require(n.First > last, "rising numbers", []int64{last, n.First})
		got, last = got+int64(len(n.Results)), n.First+int64(len(n.Results))-1
	}
	t.require(got >= queueLimit && got <= queueLimit+1000, "65,536 results kept, beside one Notify under way", got)
	want(t, "the last number received, and Flush's last and undelivered",
		[]int64{last, flushed.Last, flushed.Undelivered}, []int64{floodSize, floodSize, floodSize - got})
	after := t.stats()
	want(t, "the rise in resultsUndelivered, over both", after.ResultsUndelivered-before.ResultsUndelivered, 2*floodSize-got)
	lost := after.ResultsLost - before.ResultsLost
	t.require(lost > floodSize-got && lost <= 2*(floodSize-queueLimit), "resultsLost counts what both have lost", lost)
}

func lossless(t *trial) {
	t.useProbe()
	g, before := newGate(), t.stats()
	b := t.subscribe(contract.Subscribe{Lossless: true, MaxBatch: new(int64(200))}, g.dawdle)
	var published atomic.Pointer[error]
	messages := t.flood()
	go func() { published.Store(new(t.publishAll(messages))) }()
	t.await("GetStats shows 65,536 results waiting", func() bool {
		if err := published.Load(); err != nil {
			t.must(*err)
		}
		return t.stats().ResultsUndelivered-before.ResultsUndelivered >= queueLimit
	})
	time.Sleep(300 * time.Millisecond) // time for a server that does not wait to drop some
	want(t, "the rise in resultsLost", t.stats().ResultsLost-before.ResultsLost, 0)
	g.open()
	t.await("Publish returns", func() bool { return published.Load() != nil })
	t.must(*published.Load())
	want(t, "results", len(t.results(b)), floodSize)
}
