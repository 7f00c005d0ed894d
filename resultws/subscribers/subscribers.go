// Package subscribers is the subscriber side of a long-running service: plain and
// WS-Eventing subscriptions that expire, are given up when dead, and survive a restart.
package subscribers

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"cepbench/internal/wire/contract"
	"cepbench/internal/wire/soap"
	"cepbench/resultws"
	"cepbench/resultws/eventing"
)

// Options configure a Set.
type Options struct {
	Instance       string
	AllowCallbacks []string
	File           string // "" keeps nothing
	Log            *slog.Logger
}

// A Set holds a service's subscriptions.
type Set struct {
	options Options
	limits  limits
	hub     *resultws.Hub

	stopSweeping context.CancelFunc
	farewells    sync.WaitGroup // SubscriptionEnds under way

	mu      sync.Mutex // held while the file is written, so Send never takes it
	entries []*entry   // the oldest first
	closed  bool

	saved      time.Time // when the file was last written
	unsaved    bool      // it is out of date
	cannotSave bool      // as last logged
}

// An entry is a live subscription. Its record is as it was made or restored, but for Expires.
type entry struct {
	record
	queue   *resultws.Queue
	saved   record // as the file has it
	failing bool   // as last logged

	lostLogged   int64
	lostLoggedAt time.Time
}

// Open restores the subscriptions in the file, if there is one.
func Open(options Options) (*Set, error) { return open(options, statedLimits) }

func open(options Options, l limits) (*Set, error) {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	s := &Set{options: options, limits: l, hub: resultws.NewHub(options.Instance, options.AllowCallbacks)}
	if err := s.restore(); err != nil {
		s.hub.Reset()
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	s.stopSweeping = cancel
	go s.keepSweeping(ctx)
	return s, nil
}

// Mount adds /results, /eventing and the WSDL at /subscriber.
func (s *Set) Mount(mux *http.ServeMux) {
	mux.Handle("/results", resultws.Service(s.subscribe, s.unsubscribe))
	mux.Handle("/eventing", eventing.Service(store{s}))
	mux.HandleFunc("GET /subscriber", func(w http.ResponseWriter, r *http.Request) { soap.ServeWSDL(w, r, "subscriber") })
}

// Send queues a result for those who want it. It waits only while a lossless
// subscriber's queue is full.
func (s *Set) Send(r *contract.Result) { s.hub.Send(r) }

// Flush waits until a subscription has been given all that is queued for it now.
func (s *Set) Flush(ctx context.Context, id string, timeout time.Duration) (*contract.Flushed, error) {
	return s.hub.Flush(ctx, id, timeout)
}

// Counts returns the results that subscribers have not accepted, and how many of
// those they never will.
func (s *Set) Counts() (undelivered, lost int64) { return s.hub.Counts() }

// Reset ends and forgets every subscription, and clears the counts.
func (s *Set) Reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	for _, e := range slices.Clone(s.entries) {
		s.end(e, eventing.SourceCancelling, "the service was reset")
	}
	s.hub.Reset()
	s.catchUp()
}

// Close delivers what waits until ctx ends, and saves the subscriptions. Without a
// file it ends them, and takes up to limits.farewell more to say so.
func (s *Set) Close(ctx context.Context) error {
	s.hub.Drain(ctx)
	s.stopSweeping()
	defer s.farewells.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	s.hub.Reset() // from here on, no result takes a number
	for _, e := range s.entries {
		if waiting := e.queue.Progress().Waiting; waiting > 0 {
			s.log(e).Warn("results were not delivered before the stop", "results", waiting)
		}
		if s.options.File == "" {
			s.sayFarewell(e, eventing.SourceShuttingDown, "the service is stopping, and keeps no subscriptions")
		}
	}
	return s.save(s.entries)
}

func (s *Set) log(e *entry) *slog.Logger {
	return s.options.Log.With("subscription", e.ID, "protocol", e.protocol(), "address", e.address())
}
