package native

import (
	"math"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"cepbench/cepws"
)

// Shedding starts when an event has waited startShare of the bound, and takes every
// event at fullShare. The rest of the bound is for the result's way back.
const (
	startShare = 0.3
	fullShare  = 0.8
)

// A shedder drops events so that none is processed later than the bound.
//
// A sender's backlog does not wait in the engine, so it has to be inferred: real time
// runs ahead of event time by an offset, the least offset seen stands for no wait,
// and any more is the event's wait. This needs no agreement between clocks.
type shedder struct {
	bound   float64 // milliseconds, like every time here
	random  bool
	clock   clock
	origin  time.Time
	dice    *rand.Rand
	dropped atomic.Int64

	offset    float64 // the least since the sender last caught up, or +Inf
	lastBatch int     // its number of events
}

func newShedder(s settings, c clock) *shedder {
	return &shedder{
		bound: milliseconds(s.shedBound), random: s.shedPolicy == randomPolicy,
		clock: c, origin: c.now(), dice: rand.New(rand.NewPCG(1, 2)), offset: math.Inf(1),
	}
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func (s *shedder) begin(batch cepws.Batch) {
	// A sender with a backlog fills its batches, so a smaller one left nothing
	// behind. Starting afresh then forgives pauses and a slow event clock.
	n := len(batch.Events)
	if n < s.lastBatch {
		s.offset = math.Inf(1)
	}
	if s.lastBatch = n; n == 0 {
		return
	}
	if batch.Received.IsZero() {
		batch.Received = s.clock.now()
	}
	s.offset = min(s.offset, s.lead(batch.Received, &batch.Events[n-1]))
}

// lead is how far a real time is ahead of an event's.
func (s *shedder) lead(t time.Time, e *cepws.Event) float64 {
	return milliseconds(t.Sub(s.origin)) - float64(e.Time)
}

// drops decides on one event, and counts it if it is dropped. The longer the wait,
// the higher the rank that an event needs.
func (s *shedder) drops(e *cepws.Event, routes []*route) bool {
	wait := s.lead(s.clock.now(), e) - s.offset
	pressure := (wait/s.bound - startShare) / (fullShare - startShare)
	if pressure <= 0 || pressure < 1 && s.rank(e, routes) > pressure {
		return false
	}
	s.dropped.Add(1)
	return true
}

// rank is 0 for an event that no rule can use, and 1 for one that an open match
// waits for. Any other gets a draw up to its worth.
func (s *shedder) rank(e *cepws.Event, routes []*route) (rank float64) {
	if s.random {
		return s.dice.Float64()
	}
	for _, r := range routes {
		key, ok := r.key(e)
		if !ok {
			continue
		}
		worth := r.deployment.part(key).worth(e, r.input, key)
		if worth == needed {
			return 1
		}
		rank = max(rank, worth*s.dice.Float64())
	}
	return rank
}

// odds follow how many of the recently opened matches gave a result.
type odds struct{ opened, completed int }

const oddsMemory = 4096

func (o *odds) open() {
	if o.opened++; o.opened > oddsMemory {
		o.opened, o.completed = o.opened/2, o.completed/2
	}
}

func (o *odds) complete() { o.completed++ }

// estimate starts at a half and never reaches 0, so that the odds can recover.
func (o *odds) estimate() float64 { return min(float64(o.completed+1)/float64(o.opened+2), 1) }
