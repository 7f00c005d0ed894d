package judge

import (
	"time"

	"cepbench/cepws"
	"cepbench/evaluator/spool"
)

// arrive notes how the events moved the watermark, and returns their timings.
func (f *flow) arrive(arrivals []spool.Arrival) []spool.Timing {
	f.arrivals = f.arrivals[:0]
	for _, a := range arrivals {
		f.moves.raise(a.Watermark, &spool.Batch{Sent: a.Entered})
		f.arrivals = append(f.arrivals, a.Timing)
	}
	return f.arrivals
}

// hold moves the expectation of a result to the moment at which the watermark reached its cause,
// which had been waiting since the given moment. The step's intervals and its pace go by the later
// moment, and the latency by the earlier.
func (j *judge) hold(x *expectation, since time.Duration) {
	moves := j.flow.moves
	if x.result.Time == cepws.NoTime { // a reference's result, whose cause the last move let through
		moves = moves[max(len(moves)-1, 0):]
	}
	if m, found := moves.first(x.result.Time); found && x.due >= 0 {
		x.held = max(m.sent-since, 0)
		x.due += x.held
	}
}

// waited returns how long a result waited for the watermark beyond its expectation. An engine that
// needs time to be complete waits for the watermark's next move, which takes another event. One that
// got the events as they arrived may not have waited at all: early is then set.
func (j *judge) waited(x *expectation, clock int64, arrived time.Duration) (more time.Duration, early bool) {
	before := func(m mark) bool { return arrived < m.sent || clock != 0 && clock < m.clock }
	switch {
	case !j.Sequenced || x.message.sent < 0:
		return 0, false
	case j.Delegated && before(x.message):
		return -x.held, true
	case !x.deadline && !j.Watermark:
		return 0, false
	}
	message, sent := j.flow.complete.first(x.result.Time)
	move, moved := j.flow.moves.first(x.result.Time + 1)
	if !sent || !moved || before(message) {
		return 0, false
	}
	return max(move.sent-x.due, 0), false
}

// awaits reports whether a result cannot be judged yet, because it may have come from an engine
// with its own watermark before that reached the result's time.
func (j *judge) awaits(r *cepws.Result, reached int64) bool {
	return j.Delegated && (r.Time == cepws.NoTime || r.Time >= reached)
}
