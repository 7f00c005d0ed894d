// Package subscribers is the subscriber side of a long-running service.
package subscribers

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"cepbench/internal/resultws"
	"cepbench/internal/soap"
)

// Options configure a Set.
type Options struct {
	Instance       string
	AllowCallbacks []string
	File           string // "" keeps nothing
	Log            *slog.Logger
}

// A Set holds a service's subscriptions. Send, Flush, Counts and Reset are the hub's.
type Set struct {
	*resultws.Hub
}

// A Status describes one subscription.
type Status struct {
	ID, Protocol, Address, Filter string
	Expires                       time.Time // zero for never
	Delivered, Waiting, Lost      int64
	Failure                       string
}

// Open returns a set.
func Open(o Options) (*Set, error) {
	return &Set{resultws.NewHub(o.Instance, o.AllowCallbacks)}, nil
}

// Mount adds the subscribers' routes.
func (s *Set) Mount(mux *http.ServeMux) {
	mux.Handle("/results", s.Service())
	mux.HandleFunc("GET /subscriber", func(w http.ResponseWriter, r *http.Request) { soap.ServeWSDL(w, r, "subscriber") })
}

// List describes the subscriptions.
func (s *Set) List() []Status { return nil }

// Close delivers what waits until ctx ends.
func (s *Set) Close(ctx context.Context) error {
	s.Drain(ctx)
	s.Reset()
	return nil
}
