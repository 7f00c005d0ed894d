package plan

import (
	"math"
	"time"
)

// An ArrivalKind is a way to spread arrivals over time.
type ArrivalKind string

// The kinds of arrivals.
const (
	Constant ArrivalKind = "constant"
	Ramp     ArrivalKind = "ramp"
	Burst    ArrivalKind = "burst"
	Poisson  ArrivalKind = "poisson"
)

// Arrivals says when exchanges, or generated events, are due. The zero value is
// Constant.
type Arrivals struct {
	Kind ArrivalKind

	// A Ramp stays at From times the rate until Hold, then moves in a straight
	// line to the rate, which it reaches at the plan's end.
	From float64
	Hold time.Duration

	// A Burst sends the load of each period Every within its first For.
	Every, For time.Duration
}

// A pacer computes due times in two steps. It first places arrivals on an even time scale, on which
// the rate is constant. It then maps that scale to due times according to the ramp or burst. Both
// are in nanoseconds.
type pacer struct {
	Arrivals
	length time.Duration
	size   float64 // events in one arrival
	rate   float64
	random random

	count      int64
	start, end float64 // of the current arrival, on the even scale
	last       time.Duration
}

func newPacer(s Spec, eventsPerArrival int) pacer {
	return pacer{
		Arrivals: s.Arrivals,
		length:   s.Length,
		size:     float64(eventsPerArrival),
		rate:     s.Rate,
		random:   newRandom(s.Seed, "arrivals"),
	}
}

// advance moves to the next arrival.
func (p *pacer) advance() {
	p.count++
	p.start = p.end
	if p.Kind == Poisson {
		p.end += p.random.exponential() * p.size * 1e9 / p.rate
		return
	}
	// Dividing once, instead of summing gaps, avoids accumulated rounding, so a whole number of
	// periods holds exactly the nominal number of arrivals.
	p.end = float64(p.count) * p.size * 1e9 / p.rate
}

// due returns the moment that lies the given share of the way from the current
// arrival to the next, or false if the plan has ended by then.
func (p *pacer) due(share float64) (time.Duration, bool) {
	at := p.start + float64(share*(p.end-p.start))
	switch p.Kind {
	case Ramp:
		at = p.ramp(at)
	case Burst:
		into := math.Mod(at, float64(p.Every))
		at = at - into + into*float64(p.For)/float64(p.Every)
	}
	if !(at < float64(p.length)) {
		return 0, false
	}
	p.last = max(p.last, time.Duration(at)) // rounding must not turn time back
	return p.last, true
}

// ramp solves From·t + (1-From)·t²/(2·span) = even for t, in the form that stays
// exact as From nears 1. Past the end of a falling ramp it gives NaN.
func (p *pacer) ramp(even float64) float64 {
	hold := float64(min(p.Hold, p.length))
	rest := even - float64(p.From*hold)
	switch {
	case rest < 0:
		return even / p.From
	case rest == 0:
		return hold
	}
	span := float64(p.length) - hold
	root := math.Sqrt(float64(p.From*p.From) + 2*(1-p.From)*rest/span)
	return hold + 2*rest/(p.From+root)
}
