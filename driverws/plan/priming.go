package plan

import (
	"time"

	"cepbench/cepws"
)

// HasPast reports whether there are events that could have come before the plan. A file that is
// played once has none.
func (s Spec) HasPast() bool { return s.Source != File || s.Rate > 0 }

// Before returns the plan of the events that would have come in the given time before s, which
// must have a past. Its event time ends where that of s begins, except for a looped file.
func (s Spec) Before(length time.Duration) Spec {
	s = s.Direct().InOrder()
	s.Seed, s.Length = ^s.Seed, length.Truncate(time.Millisecond)
	s.early = s.Length
	if s.Arrivals.Kind == Ramp {
		s.Rate, s.Arrivals = max(s.Rate*s.Arrivals.From, MinRate), Arrivals{}
	}
	return s
}

// Exercise returns a plan of other events of the same kind, and so many that an engine is warm
// before they end.
func (s Spec) Exercise() Spec {
	const events, longest = 50_000_000, 365 * 24 * time.Hour
	s = s.Direct().InOrder()
	s.Seed++
	if s.Arrivals.Kind == Ramp {
		s.Arrivals = Arrivals{}
	}
	if !s.HasPast() {
		s.Rate = 1000 // any rate loops the file
	}
	s.Length = time.Duration(min(events/s.Rate, longest.Seconds()) * float64(time.Second))
	// The loops of a sparse file cover centuries, and the step must still fit after them.
	for s.Length > time.Millisecond && s.EventTime(s.Length)-s.EventTime(0) > (cepws.MaxTime-s.EventTime(0))/4 {
		s.Length /= 2
	}
	return s
}
