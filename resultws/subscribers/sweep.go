package subscribers

import (
	"context"
	"fmt"
	"slices"
	"time"

	"cepbench/resultws"
	"cepbench/resultws/eventing"
)

// limits are variables so that tests can reach them quickly.
type limits struct {
	sweep      time.Duration            // between looks for what has expired or died
	patience   map[string]time.Duration // by protocol, with a subscriber that accepts nothing
	checkpoint time.Duration            // between writes of the time of failing
	farewell   time.Duration            // for a SubscriptionEnd
	reserve    int64                    // numbers that the file is ahead
}

// A plain subscriber gets longer, since it cannot be told that it was given up.
var statedLimits = limits{
	sweep:      250 * time.Millisecond,
	patience:   map[string]time.Duration{protocolPlain: 24 * time.Hour, protocolEventing: time.Hour},
	checkpoint: time.Minute,
	farewell:   2 * time.Second,
	reserve:    1_000_000_000,
}

func (s *Set) keepSweeping(ctx context.Context) {
	ticker := time.NewTicker(s.limits.sweep)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			s.sweep()
		}
	}
}

func (s *Set) sweep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	for _, e := range slices.Clone(s.entries) {
		switch p, patience := e.queue.Progress(), s.limits.patience[e.protocol()]; {
		case e.expired(): // which is expected, and so has no SubscriptionEnd
			s.drop(e)
			s.unsaved = true
			s.log(e).Info("subscription expired", "undelivered", e.undelivered())
		case p.Broken:
			s.end(e, eventing.SourceCancelling, describe(p.Failure))
		case p.Failure != nil && e.failingFor(p) >= patience:
			s.end(e, eventing.DeliveryFailure, fmt.Sprintf("nothing was accepted for %v: %s", patience, describe(p.Failure)))
		default:
			s.watch(e, p)
		}
	}
	s.catchUp()
}

// watch logs when delivery starts or stops failing or loses results, and notes when the file is due.
func (s *Set) watch(e *entry, p resultws.Progress) {
	failing := p.Failure != nil
	if failing && !e.failing {
		s.log(e).Warn("delivery is failing", "cause", describe(p.Failure))
	} else if !failing && e.failing {
		s.log(e).Info("delivery works again", "lost", p.Lost)
	}
	e.failing = failing
	if p.Lost > e.lostLogged && time.Since(e.lostLoggedAt) >= time.Minute {
		s.log(e).Warn("the subscriber is too far behind, and is losing results", "lost", p.Lost)
		e.lostLogged, e.lostLoggedAt = p.Lost, time.Now()
	}
	failureIsNews := e.saved.FailingSeconds != int64(e.failingFor(p)/time.Second)
	if e.saved.Last-p.Last < s.limits.reserve/2 || failureIsNews && time.Since(s.saved) >= s.limits.checkpoint {
		s.unsaved = true
	}
}

func (e *entry) undelivered() int64 {
	p := e.queue.Progress()
	return p.Lost + p.Waiting
}

// failingFor includes the time before a restart, until something is accepted.
func (e *entry) failingFor(p resultws.Progress) time.Duration {
	if p.Delivered > 0 {
		return p.FailingFor
	}
	return p.FailingFor + time.Duration(e.FailingSeconds)*time.Second
}

// end ends a subscription that its subscriber still wants. The file follows at catchUp.
func (s *Set) end(e *entry, cause eventing.Cause, reason string) {
	s.drop(e)
	s.unsaved = true
	s.log(e).Warn("subscription ended", "cause", reason, "undelivered", e.undelivered())
	s.sayFarewell(e, cause, reason)
}

func (s *Set) sayFarewell(e *entry, cause eventing.Cause, reason string) {
	if e.Eventing == nil {
		return
	}
	s.farewells.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), s.limits.farewell)
		defer cancel()
		if err := e.Eventing.End(ctx, e.ID, s.guard(e.record), cause, reason); err != nil {
			s.log(e).Warn("SubscriptionEnd was not accepted", "cause", describe(err))
		}
	})
}

// catchUp writes changes that no request waits for. A failure is logged once, and each
// sweep tries again.
func (s *Set) catchUp() {
	if !s.unsaved {
		return
	}
	err := s.save(s.entries)
	if err != nil && !s.cannotSave {
		s.options.Log.Error("the file of subscriptions is out of date", "cause", err)
	}
	s.cannotSave = err != nil
}
