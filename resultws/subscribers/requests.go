package subscribers

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/google/uuid"

	"cepbench/internal/wire/contract"
	"cepbench/internal/wire/soap"
	"cepbench/resultws"
	"cepbench/resultws/eventing"
)

// Each change is written to the file before it takes effect. So a request that was answered survives
// a crash, and a request that could not be written changes nothing.

// maxRecordBytes limits one subscription, and so the size of the file, which is rewritten at each
// change.
const maxRecordBytes = 64 << 10

var errClosed = errors.New("the service is stopping")

func (s *Set) subscribe(r *http.Request, in *contract.Subscribe) (*contract.Subscribed, error) {
	id, err := s.add(r, record{Plain: &plain{in.Callback, in.Rules, in.MaxBatch, in.Lossless, in.Token}})
	return &contract.Subscribed{Subscription: id, Instance: s.options.Instance}, err
}

func (s *Set) unsubscribe(_ *http.Request, in *contract.Unsubscribe) (*contract.Done, error) {
	return &contract.Done{}, s.withEntry(in.Subscription, protocolPlain, resultws.Unknown(in.Subscription), s.remove)
}

// store adapts a Set to eventing.Store.
type store struct{ *Set }

func (s store) Add(r *http.Request, terms *eventing.Terms, expires time.Time) (string, error) {
	return s.add(r, record{Eventing: terms, Expires: expires})
}

func (s store) Expires(id string) (expires time.Time, err error) {
	err = s.withEntry(id, protocolEventing, eventing.ErrUnknown, func(e *entry) error {
		expires = e.Expires
		return nil
	})
	return expires, err
}

func (s store) Renew(id string, expires time.Time) error {
	return s.withEntry(id, protocolEventing, eventing.ErrUnknown, func(e *entry) error {
		before := e.Expires
		e.Expires = expires
		err := s.save(s.entries)
		if err != nil {
			e.Expires = before
		}
		return err
	})
}

func (s store) Remove(id string) error {
	return s.withEntry(id, protocolEventing, eventing.ErrUnknown, s.remove)
}

func (s *Set) add(r *http.Request, rec record) (id string, err error) {
	rec.ID, rec.From = uuid.NewString(), resultws.Sender(r)
	if stored, _ := json.Marshal(rec); len(stored) > maxRecordBytes {
		return "", soap.Refuse("Subscribe: the subscription is larger than the limit of %d KiB", maxRecordBytes>>10)
	}
	subscription, err := s.subscription(rec)
	if err != nil {
		return "", err
	}
	if err := subscription.Sink.Check(r.Context()); err != nil {
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return "", errClosed
	}
	if err := s.hub.CheckLimit(); err != nil {
		return "", err
	}
	e := &entry{record: rec}
	if err := s.save(append(slices.Clip(s.entries), e)); err != nil {
		return "", err
	}
	if err := s.start(e, subscription); err != nil {
		return "", err
	}
	s.log(e).Info("subscribed", "filter", e.filter())
	return e.ID, nil
}

func (s *Set) start(e *entry, subscription resultws.Subscription) (err error) {
	if e.queue, err = s.hub.Add(subscription); err == nil {
		s.entries = append(s.entries, e)
	}
	return err
}

// withEntry calls f, under the lock, on the live subscription with this ID and protocol. If there is
// none, it returns the error unknown.
func (s *Set) withEntry(id, protocol string, unknown error, f func(*entry) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errClosed
	}
	for _, e := range s.entries {
		if e.ID == id && e.protocol() == protocol && !e.expired() {
			return f(e)
		}
	}
	return unknown
}

func (s *Set) remove(e *entry) error {
	if err := s.save(s.without(e)); err != nil {
		return err
	}
	s.drop(e)
	s.log(e).Info("unsubscribed", "undelivered", e.undelivered())
	return nil
}

func (s *Set) without(e *entry) []*entry {
	return slices.DeleteFunc(slices.Clone(s.entries), func(other *entry) bool { return other == e })
}

func (s *Set) drop(e *entry) {
	s.entries = s.without(e)
	_ = s.hub.Remove(e.ID) // the hub has every entry
}
