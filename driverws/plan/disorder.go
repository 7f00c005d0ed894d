package plan

import (
	"slices"
	"time"

	"cepbench/internal/lang/sequencer"
)

// Disorder delays a random share of a plan's events, each by any time up to UpTo with equal
// chance. They keep their event times, so they arrive out of order. One that would arrive after
// the plan's end never does.
type Disorder struct {
	Share float64 // from 0 to 1
	UpTo  time.Duration
}

// InOrder returns the plan with its events in time order.
func (s Spec) InOrder() Spec {
	s.Disorder, s.AsArrived = Disorder{}, false
	return s
}

// A delayer applies a Disorder to another producer.
type delayer struct {
	Disorder
	from   producer
	random random
	length time.Duration

	waiting *sequencer.Sequencer[Item] // by when they are due
	ended   bool
}

func newDelayer(s Spec, from producer) *delayer {
	return &delayer{Disorder: s.Disorder, from: from, random: newRandom(s.Seed, "disorder"), length: s.Length, waiting: sequencer.New[Item](sequencer.Sorted)}
}

func (d *delayer) next(it *Item) bool {
	for {
		if due, _, found := d.waiting.Next(); found || d.ended {
			*it = due
			return found
		}
		d.ended = !d.from.next(it)
		if d.ended {
			d.waiting.Advance(int64(d.length - 1))
			continue
		}
		d.waiting.Advance(int64(it.Due))
		if d.random.unit() < d.Share {
			it.Due += time.Duration(d.random.upTo(uint64(d.UpTo)))
		}
		it.Event.Fields = slices.Clone(it.Event.Fields)
		d.waiting.Add(int64(it.Due), *it)
	}
}
