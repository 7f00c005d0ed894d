package subscribers

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"cepbench/internal/wire/soap"
)

const (
	protocolPlain    = "plain"
	protocolEventing = "WS-Eventing"
)

// A Status describes one subscription. Its counts are since the service started.
type Status struct {
	ID       string
	Protocol string    // "plain" or "WS-Eventing"
	Address  string    // scheme://host:port; the rest of a URL may be a secret
	Filter   string    // "" for all results
	Expires  time.Time // zero for never

	Delivered, Waiting, Lost int64

	Failure string // why delivery is failing now, or ""
}

// List describes the subscriptions, the oldest first.
func (s *Set) List() []Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := make([]Status, len(s.entries))
	for i, e := range s.entries {
		p := e.queue.Progress()
		list[i] = Status{
			ID: e.ID, Protocol: e.protocol(), Address: e.address(), Filter: e.filter(), Expires: e.Expires,
			Delivered: p.Delivered, Waiting: p.Waiting, Lost: p.Lost, Failure: describe(p.Failure),
		}
	}
	return list
}

func (r *record) protocol() string {
	if r.Plain != nil {
		return protocolPlain
	}
	return protocolEventing
}

func (r *record) address() string {
	var callback string
	if r.Plain != nil {
		callback = r.Plain.Callback
	} else {
		callback = r.Eventing.NotifyTo.Address
	}
	u, err := url.Parse(strings.TrimSpace(callback))
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + u.Host
}

func (r *record) filter() string {
	switch {
	case r.Plain != nil && len(r.Plain.Rules) > 0:
		return "rules " + strings.Join(r.Plain.Rules, ", ")
	case r.Plain != nil:
	case r.Eventing.Filter.Topic != "":
		return "topic " + r.Eventing.Filter.Topic
	case r.Eventing.Filter.XPath != "":
		return "XPath " + r.Eventing.Filter.XPath
	}
	return ""
}

// describe returns the cause of a failure for the log and the status page. It leaves out the body of
// an HTTP error, which often quotes the URL and so any secret in it.
func describe(failure error) string {
	var status *soap.StatusError
	switch {
	case failure == nil:
		return ""
	case errors.As(failure, &status):
		return fmt.Sprintf("HTTP %d", status.Status)
	case errors.Is(failure, context.DeadlineExceeded):
		return "no answer in time"
	}
	return fmt.Sprintf("%.300s", failure.Error())
}
