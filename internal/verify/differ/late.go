package differ

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"cepbench/cepws"
	"cepbench/internal/lang/sequencer"
)

// disorder returns generated events of which about one in six is earlier than those before it.
// Many of those are at the watermark of one of the latenesses, or a millisecond to either side.
func disorder(events []cepws.Event, latenesses []int64) []cepws.Event {
	events = slices.Clone(events)
	var (
		random  = rand.New(rand.NewPCG(uint64(len(events)), uint64(events[len(events)-1].Time)))
		highest int64
	)
	for i := range events {
		e := &events[i]
		if i > 0 && random.IntN(6) == 0 {
			lateness := latenesses[random.IntN(len(latenesses))]
			switch random.IntN(4) {
			case 0:
				e.Time = events[i-1-random.IntN(min(i, 8))].Time
			case 1:
				e.Time = highest - random.Int64N(2*lateness+3)
			default:
				e.Time = highest - lateness - 1 + random.Int64N(3)
			}
			e.Time = min(max(e.Time, 0), cepws.MaxTime)
		}
		highest = max(highest, e.Time)
	}
	return events
}

// greatestDelay is the least lateness at which none of the events is late.
func greatestDelay(events []cepws.Event) (delay int64) {
	var highest int64
	for _, e := range events {
		highest, delay = max(highest, e.Time), max(delay, highest-e.Time)
	}
	return delay
}

// orderFlags returns the flags with which apply takes the events as the side did. A side that
// sorted them waits for the greatest delay instead, which also keeps their numbers.
func (s *side) orderFlags(events []cepws.Event) []string {
	switch {
	case s.order == nil, s.target.OrderOr(nil) != nil:
		return nil
	case *s.order == sequencer.Sorted:
		return []string{"--lateness", sequencer.FormatLateness(greatestDelay(events))}
	}
	return []string{"--lateness", sequencer.FormatLateness(s.order.Lateness), "--late", string(s.order.Late)}
}

// arrivalNotes says, for each event that is out of order, how far behind it was and what became
// of it on the two named sides. The result is in the order of the events.
func (f *finding) arrivalNotes(names [2]string, origin int64) []string {
	notes := make([]string, len(f.events))
	if !f.asArrived {
		return notes
	}
	gates := [2]*sequencer.Gate{sequencer.NewGate(f.orders[0]), sequencer.NewGate(f.orders[1])}
	var highest int64
	for i, e := range f.events {
		highest = max(highest, e.Time)
		words := []string{"arrived " + sequencer.FormatLateness(highest-e.Time) + " behind"}
		for side, gate := range gates {
			switch at, admitted := gate.Admit(e.Time); {
			case !admitted:
				words = append(words, "dropped for "+names[side])
			case at != e.Time:
				words = append(words, fmt.Sprintf("taken at %s for %s", offset(at, origin), names[side]))
			}
		}
		if e.Time < highest {
			notes[i] = " (" + strings.Join(words, "; ") + ")"
		}
	}
	return notes
}
