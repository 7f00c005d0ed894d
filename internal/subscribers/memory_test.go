package subscribers

import (
	"io"
	"net/http"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"cepbench/cepws"
	"cepbench/internal/contract"
)

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// A counter is a subscriber, in either protocol, that wants the times step, 2×step and so
// on. It keeps nothing, and parses no XML, so that the heap and the time are the service's.
type counter struct {
	step, last atomic.Int64
}

func (c *counter) listen(t *testing.T) string {
	return listen(t, func(_ http.ResponseWriter, r *http.Request) {
		var message strings.Builder
		message.Grow(int(r.ContentLength))
		_, _ = io.Copy(&message, r.Body)
		for _, rest, found := strings.Cut(message.String(), "<time>"); found; _, rest, found = strings.Cut(rest, "<time>") {
			got, _ := strconv.ParseInt(rest[:strings.IndexByte(rest, '<')], 10, 64)
			if want := c.last.Add(c.step.Load()); got != want {
				t.Errorf("got result %d, want %d", got, want)
			}
		}
	})
}

func TestAHundredSubscribersWithOneDeadAndOneSlow(t *testing.T) {
	const round, rounds, rare = 10_000, 16, 500
	s := start(t, Options{})
	s.eventing(delivery(silent(t)))
	s.plain(contract.Subscribe{MaxBatch: new(int64(10)), Callback: listen(t, func(http.ResponseWriter, *http.Request) { time.Sleep(50 * time.Millisecond) })})
	counters, ids := make([]counter, 98), make([]string, 98)
	for i := range counters {
		c := &counters[i]
		if c.step.Store(1); i%2 == 0 {
			ids[i] = s.plain(contract.Subscribe{Callback: c.listen(t), MaxBatch: new(int64(250))})
		} else { // one result a message, so these take the rarer rule
			c.step.Store(rare)
			ids[i] = s.eventing(delivery(c.listen(t)) + `<e:Filter Dialect="` + simpleTopic + `">rare</e:Filter>`)
		}
	}
	var full int64
	for n := int64(1); n <= round*rounds; n++ {
		s.send(map[bool]string{true: "rare", false: "usual"}[n%rare == 0], n)
		if n%round == 0 {
			s.flush(ids...)
		}
		if n == round*rounds/2 {
			full = liveHeap() // both laggards' queues are
		}
	}
	// Keeping the second half would take 8 MB.
	if end := liveHeap(); end-full > 2<<20 {
		t.Errorf("the live heap grew from %d to %d bytes", full, end)
	} else {
		t.Logf("the live heap went from %d to %d bytes", full, end)
	}
	list := s.List()
	for i := range counters {
		same(t, counters[i].last.Load(), int64(round*rounds), list[i+2].Lost, int64(0))
	}
	dead, slow := list[0], list[1]
	same(t, dead.Delivered, int64(0), dead.Waiting, int64(65_537), dead.Lost, int64(round*rounds-65_537),
		slow.Delivered > 0, true, slow.Delivered+slow.Waiting+slow.Lost, int64(round*rounds))
}

func TestAThousandDeadSubscribersShareOneQueuesMemory(t *testing.T) {
	s, dead := start(t, Options{}, func(l *limits) { l.sweep = time.Second }), refusing(t)
	request := (&http.Request{RemoteAddr: "127.0.0.1:1"}).WithContext(t.Context())
	for i := range 1001 {
		_, err := s.subscribe(request, &contract.Subscribe{Callback: dead, MaxBatch: new(int64(1))})
		if (err != nil) != (i == 1000) || err != nil && !strings.Contains(err.Error(), "1,000 subscriptions") {
			t.Fatalf("subscription %d: %v", i+1, err)
		}
	}
	s.send("r", 0)
	eventually(t, "all had failed", func() bool { return !slices.ContainsFunc(s.List(), func(one Status) bool { return one.Failure == "" }) })
	before := liveHeap()
	for n := range int64(3000) {
		s.Send(&contract.Result{Result: cepws.Result{Rule: "r", Time: n}})
	}
	// A queue each would take 24 MB for the pointers alone.
	if grown := liveHeap() - before; grown > 6<<20 {
		t.Errorf("3,000 results took %d bytes", grown)
	}
	undelivered, _ := s.Counts()
	same(t, undelivered, int64(3001*1000))
}
