package resultws

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"cepbench/cepws"
	"cepbench/internal/wire/contract"
	"cepbench/internal/wire/soap"
)

func from(address string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "/results", nil)
	r.RemoteAddr = address
	return r
}

// A fixture is a hub with one subscriber, which refuses until it is willing.
type fixture struct {
	*Hub
	id       string
	receiver *Receiver
	willing  atomic.Bool
	asked    chan struct{} // closed at the first Notify
	times    []int64       // of the results accepted; read them after a Flush
}

func newFixture(t *testing.T, l limits, lossless bool) *fixture {
	f := &fixture{Hub: NewHub("instance", nil), asked: make(chan struct{})}
	asked := sync.OnceFunc(func() { close(f.asked) })
	f.limits, f.receiver = l, NewReceiver(func(results []contract.Result, _ time.Time) error {
		if asked(); !f.willing.Load() {
			return soap.Refuse("not now")
		}
		for _, r := range results {
			f.times = append(f.times, r.Time)
		}
		return nil
	})
	server := httptest.NewServer(f.receiver)
	t.Cleanup(server.Close)
	t.Cleanup(f.Reset)
	out, err := f.subscribe(from("127.0.0.1:1"), &contract.Subscribe{Callback: server.URL, Lossless: lossless, MaxBatch: new(int64(1))})
	if err != nil {
		t.Fatal(err)
	}
	f.id = out.Subscription
	return f
}

// send returns once the first result is under way, and all are queued or lost.
func (f *fixture) send(first, last int64, key string) {
	for n := first; n <= last; n++ {
		f.Send(&contract.Result{Result: cepws.Result{Rule: "r", Time: n, Key: key}})
		<-f.asked
	}
}

func (f *fixture) want(t *testing.T, lost int64, times ...int64) {
	t.Helper()
	f.willing.Store(true)
	flushed, err := f.Flush(t.Context(), f.id, time.Minute)
	defer f.receiver.Tally() // its lock orders our reading of times before the next Notify
	tally := f.receiver.Tally()
	if _, counted := f.Counts(); err != nil || !flushed.Complete || flushed.Undelivered != lost || counted != lost || tally.Skipped != lost || !slices.Equal(f.times, times) {
		t.Errorf("%+v, %v; %d lost; %+v; got %v", flushed, err, counted, tally, f.times)
	}
}

func TestOverflowDropsTheOldest(t *testing.T) {
	f := newFixture(t, limits{results: 3, bytes: 1 << 20, losslessTimeout: time.Hour}, false)
	f.send(1, 10, "")
	if undelivered, lost := f.Counts(); undelivered != 10 || lost != 6 {
		t.Errorf("%d undelivered, %d lost", undelivered, lost)
	}
	f.want(t, 6, 1, 8, 9, 10)
}

func TestQueueIsBoundedInBytes(t *testing.T) {
	f := newFixture(t, limits{results: 100, bytes: 2000, losslessTimeout: time.Hour}, false)
	f.send(1, 10, strings.Repeat("k", 1000))
	f.want(t, 7, 1, 9, 10)
}

func TestLosslessSubscriberHoldsTheEngine(t *testing.T) {
	f, sent := newFixture(t, limits{results: 2, bytes: 1 << 20, losslessTimeout: time.Hour}, true), make(chan struct{})
	go func() { f.send(1, 6, ""); close(sent) }()
	select {
	case <-sent:
		t.Fatal("the engine did not wait")
	case <-time.After(100 * time.Millisecond):
	}
	f.willing.Store(true)
	<-sent
	f.want(t, 0, 1, 2, 3, 4, 5, 6)
}

func TestTheLosslessTimeoutEndsWithTheNextDelivery(t *testing.T) {
	f := newFixture(t, limits{results: 2, bytes: 1 << 20, losslessTimeout: 30 * time.Millisecond}, true)
	f.send(1, 6, "")
	f.want(t, 3, 1, 5, 6)
	f.send(7, 14, "")
	f.want(t, 3, 1, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14)
}

func TestResetFreesTheEngine(t *testing.T) {
	f := newFixture(t, limits{results: 1, bytes: 1 << 20, losslessTimeout: time.Hour}, true)
	f.send(1, 2, "")
	time.AfterFunc(10*time.Millisecond, f.Reset)
	f.send(3, 3, "")
	if undelivered, _ := f.Counts(); undelivered != 0 {
		t.Errorf("%d undelivered after Reset", undelivered)
	}
}

// Check only decides: nothing is sent here, and the senders are made up.
func TestCallback(t *testing.T) {
	for _, c := range []struct {
		sender, callback, token, allowed string
		ok                               bool
	}{
		{"127.0.0.1:1", "http://127.0.0.2:9/", "", "", true},
		{"[::1]:1", " https://localhost/ ", "", "", true},
		{"192.0.2.1:1", "http://127.0.0.1:9/", "", "", false},
		{"192.0.2.1:1", "http://localhost/", "", "", false},
		{"192.0.2.1:1", "http://LOCALHOST/", "", "localhost", true},
		{"192.0.2.1:1", "http://localhost/", "", "127.0.0.1", true},
		{"127.0.0.1:1", "http://0.0.0.0:9/", "", "", false},
		{"127.0.0.1:1", "http://ann:secret@127.0.0.1/", "", "", false},
		{"127.0.0.1:1", "ftp://127.0.0.1/", "", "", false},
		{"127.0.0.1:1", "http://127.0.0.1/?a b", "", "", false},
		{"127.0.0.1:1", "http://127.0.0.1/", "t\r\nX: y", "", false},
	} {
		callback := Callback{URL: c.callback, Token: c.token, Guard: Guard{Sender(from(c.sender)), strings.Fields(c.allowed)}}
		if err := callback.Check(t.Context()); (err == nil) != c.ok || err != nil && !soap.Refused(err) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestReceiverHandsOverEachNumberOnce(t *testing.T) {
	var got []int64
	r := NewReceiver(func(results []contract.Result, _ time.Time) error {
		for _, result := range results {
			got = append(got, result.Time)
		}
		return nil
	})
	for _, numbers := range [][]int64{{1, 2}, {1, 2}, {2, 3}, {6}} {
		n := &contract.Notify{First: numbers[0]}
		for _, number := range numbers {
			n.Results = append(n.Results, contract.Result{Result: cepws.Result{Time: number}})
		}
		if err := r.accept(n, time.Now()); err != nil {
			t.Fatal(err)
		}
	}
	if tally := r.Tally(); !slices.Equal(got, []int64{1, 2, 3, 6}) || tally.Repeats != 3 || tally.Skipped != 2 {
		t.Errorf("%v, %+v", got, tally)
	}
}
