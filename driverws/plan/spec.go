// Package plan says which event of a step is due when. A plan is a pure
// function of its Spec: it reads no clock, starts no goroutine, and is the same
// on every machine.
package plan

import (
	"fmt"
	"time"

	"cepbench/internal/lang/eventfile"
)

// Origin is the event time of a step's start, in milliseconds: 2024-01-01 UTC.
// It is a whole number of days, so tumbling windows begin with the step.
const Origin int64 = 1704067200000

// The rates that a plan can have, in events a second.
const (
	MinRate = 0.001
	MaxRate = 100_000_000
)

// A Source says where a step's events come from.
type Source string

// The sources.
const (
	Driver    Source = "driver"    // real SOAP exchanges, seen by the inspectors
	Recorded  Source = "recorded"  // the plan of Driver, run once and then replayed
	Exchanges Source = "exchanges" // e1 to e4 without the exchange behind them
	Generated Source = "generated" // drawn from Spec.Types
	File      Source = "file"      // the user's own events
)

// A Spec is everything that decides a plan.
type Spec struct {
	Source Source
	Seed   uint64
	Length time.Duration // warm-up and measured interval together

	// Rate is in events a second, noise included; an exchange counts as four.
	// For a Ramp it is the rate at the end, otherwise the mean.
	Rate     float64
	Arrivals Arrivals

	// Pairs is the number of driver clients. They take the exchanges in turn.
	Pairs int

	// Noise is the number of irrelevant events after each exchange.
	Noise     int
	NoiseKind NoiseKind

	// Spread, for Exchanges, gives e1 to e4 and their noise even gaps.
	Spread bool

	Types []Type // Generated only

	// File is played once, Speed times as fast as it happened, if Rate is zero. Otherwise Overlay
	// gives its copies at that rate or, if Overlay is nil, the file is looped at equal gaps.
	File    *eventfile.File
	Speed   float64
	Overlay *Overlay

	// AsArrived keeps a file's own order, and Disorder makes one for a generated source. Event times
	// may then decrease, and EventTime is that of the events that are not behind.
	AsArrived bool
	Disorder  Disorder

	// early is how long before the step the plan begins. See Before.
	early time.Duration
}

// UsesDriver reports whether the plan holds real exchanges.
func (s Spec) UsesDriver() bool { return s.Source == Driver || s.Source == Recorded }

// Direct returns the plan with each real exchange replaced by its four events.
func (s Spec) Direct() Spec {
	if s.UsesDriver() {
		s.Source = Exchanges
	}
	return s
}

// WithRate returns the plan at another total rate. The share of noise and the
// shape of the arrivals stay as they are.
func (s Spec) WithRate(eventsPerSecond float64) Spec {
	s.Rate = eventsPerSecond
	return s
}

// EventTime returns the event time that the plan has reached at due. No event due then or later has
// a lower time. So once the earlier events are sent, the watermark can move to the millisecond
// before it.
func (s Spec) EventTime(due time.Duration) int64 {
	if s.replays() {
		return s.replay().eventTime(due)
	}
	return s.origin() + due.Milliseconds()
}

// DueAt returns the first moment at which EventTime reaches eventTime.
func (s Spec) DueAt(eventTime int64) time.Duration {
	if s.replays() {
		return s.replay().dueAt(eventTime)
	}
	return time.Duration(eventTime-s.origin()) * time.Millisecond
}

// replays reports whether event time is a file's own, and not the step's clock.
func (s Spec) replays() bool { return s.Source == File && s.Overlay == nil }

// origin is the event time at the start of a plan that runs in real time.
func (s Spec) origin() int64 {
	if s.Overlay != nil {
		return s.File.First - s.early.Milliseconds()
	}
	return Origin - s.early.Milliseconds()
}

// Check reports why the spec gives no plan, or nil. Open calls it.
func (s Spec) Check() error {
	ownPace := s.Source == File && s.Rate == 0
	if !ownPace && !(s.Rate >= MinRate && s.Rate <= MaxRate) {
		return fmt.Errorf("the rate must be from %v to %d events a second, not %v", MinRate, MaxRate, s.Rate)
	}
	switch s.Source {
	case Driver, Recorded, Exchanges:
	case File:
		if s.early > 0 {
			return nil // the step itself was checked
		} else if s.Overlay != nil {
			return s.Overlay.check(s.Rate, s.Length)
		}
		return s.replay().check(s.Length)
	case Generated:
		if len(s.Types) == 0 {
			return fmt.Errorf("source %s needs at least one event type", s.Source)
		}
	default:
		return fmt.Errorf("unknown source %q", s.Source)
	}
	return nil
}
