// Package resultws is the result interface: subscriptions and delivery on the
// engine's side, and the receiver on a subscriber's.
package resultws

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"cepbench/internal/contract"
	"cepbench/internal/soap"
)

const maxSubscriptions = 1000

// A Hub passes an engine's results to its subscribers.
type Hub struct {
	instance string
	allowed  []string
	limits   limits

	mu            sync.Mutex
	subscriptions []*subscription // replaced whole on each change, so Send can range over it unlocked
	lostByEnded   int64
}

// NewHub returns a hub whose callbacks may go to the subscriber's own address and
// to the allowed hosts.
func NewHub(instance string, allowedHosts []string) *Hub {
	return &Hub{instance: instance, allowed: allowedHosts, limits: contractLimits}
}

// Service answers Subscribe and Unsubscribe.
func (h *Hub) Service() *soap.Service {
	return &soap.Service{Namespace: contract.Namespace, WSDL: "results", Operations: map[string]soap.Operation{
		"Subscribe":   soap.Handle(h.subscribe),
		"Unsubscribe": soap.Handle(h.unsubscribe),
	}}
}

func (h *Hub) subscribe(r *http.Request, in *contract.Subscribe) (*contract.Subscribed, error) {
	maxBatch := int64(1000)
	if in.MaxBatch != nil {
		maxBatch = *in.MaxBatch
	}
	if maxBatch < 1 || maxBatch > contract.MaxEvents {
		return nil, soap.Refuse("Subscribe: maxBatch is %d; it must be 1 to 10,000", maxBatch)
	}
	client, err := Callback(r, in.Callback, in.Token, h.allowed)
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.subscriptions) >= maxSubscriptions {
		return nil, soap.Refuse("Subscribe: the service has its limit of 1,000 subscriptions")
	}
	s := &subscription{
		id: uuid.NewString(), instance: h.instance, client: client, limits: h.limits,
		rules: slices.Sorted(slices.Values(in.Rules)), maxBatch: int(maxBatch), lossless: in.Lossless,
	}
	s.start()
	h.subscriptions = append(slices.Clip(h.subscriptions), s)
	return &contract.Subscribed{Subscription: s.id, Instance: h.instance}, nil
}

func (h *Hub) unsubscribe(_ *http.Request, in *contract.Unsubscribe) (*contract.Done, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s, err := find(h.subscriptions, in.Subscription)
	if err != nil {
		return nil, err
	}
	h.lostByEnded += s.end()
	h.subscriptions = slices.DeleteFunc(slices.Clone(h.subscriptions), func(other *subscription) bool { return other == s })
	return &contract.Done{}, nil
}

func find(subscriptions []*subscription, id string) (*subscription, error) {
	for _, s := range subscriptions {
		if s.id == id {
			return s, nil
		}
	}
	return nil, soap.Refuse("unknown subscription %q", id)
}

func (h *Hub) current() []*subscription {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.subscriptions
}

// Send queues a result for those who want it. It waits while a lossless
// subscriber's queue is full.
func (h *Hub) Send(r *contract.Result) {
	// Queues hold text of its own: the result's strings may be slices of a whole
	// Publish, which they would keep in memory.
	var element string
	for _, s := range h.current() {
		if !s.wants(r.Rule) {
			continue
		}
		if element == "" {
			var scratch [512]byte
			element = string(r.Append(scratch[:0]))
		}
		s.enqueue(element)
	}
}

// Flush waits until a subscription has been given all that is queued for it now.
func (h *Hub) Flush(ctx context.Context, id string, timeout time.Duration) (*contract.Flushed, error) {
	s, err := find(h.current(), id)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return s.flush(ctx), nil
}

// Drain waits until every subscription has been given what is queued for it.
func (h *Hub) Drain(ctx context.Context) {
	for _, s := range h.current() {
		s.flush(ctx)
	}
}

// Counts returns the results that subscribers have not accepted, and how many of
// those they never will.
func (h *Hub) Counts() (undelivered, lost int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	undelivered, lost = h.lostByEnded, h.lostByEnded
	for _, s := range h.subscriptions {
		u, l := s.counts()
		undelivered, lost = undelivered+u, lost+l
	}
	return undelivered, lost
}

// Reset ends every subscription and clears the counts.
func (h *Hub) Reset() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.subscriptions {
		s.end()
	}
	h.subscriptions, h.lostByEnded = nil, 0
}
