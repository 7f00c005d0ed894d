package sender

import (
	"context"
	"sync"
	"time"

	"cepbench/cepws"
	"cepbench/driverws/plan"
	"cepbench/evaluator/spool"
	"cepbench/internal/wire/contract"
)

// A Queue is the source of events that happen as the step runs. They get their time and
// seq as they enter, so their order is the order of entry.
type Queue struct {
	clock    Clock
	batcher  contract.Batcher
	complete bool

	mu        sync.Mutex
	events    []cepws.Event
	timings   []spool.Timing
	seq       int64
	lastTime  int64 // of the last event that entered
	watermark int64
	lastSent  time.Duration
	closed    bool
}

// NewQueue returns an empty queue. complete is for an engine that holds an event until the
// watermark has reached it.
func NewQueue(clock Clock, maxBatch int, complete bool) *Queue {
	return &Queue{clock: clock, batcher: contract.Batcher{Limit: maxBatch}, complete: complete}
}

func eventTime(now time.Duration) int64 { return plan.Origin + now.Milliseconds() }

// passed returns the moment at which an event time's millisecond is over, within a year of the start.
func passed(eventTime int64) time.Duration {
	const year = 365 * 24 * 60 * 60 * 1000
	return time.Duration(min(max(eventTime-plan.Origin, -1), year)+1) * time.Millisecond
}

// Add takes an event that was due at the given moment, and keeps its Fields. began is
// when its exchange began, or negative if it has none. Add never waits for the engine.
func (q *Queue) Add(e cepws.Event, due, began time.Duration) {
	q.mu.Lock()
	timing := spool.Timing{Due: due, Entered: q.clock.Now()}
	if began >= 0 {
		timing.Driver = timing.Entered - began
	}
	q.seq++
	q.lastTime = eventTime(timing.Entered)
	e.Seq, e.Time = q.seq, q.lastTime
	q.events, q.timings = append(q.events, e), append(q.timings, timing)
	q.mu.Unlock()
	q.clock.Wake()
}

// Close says that no more events will be added.
func (q *Queue) Close() {
	q.mu.Lock()
	q.closed = true
	q.mu.Unlock()
	q.clock.Wake()
}

// Next implements Source.
func (q *Queue) Next(ctx context.Context, b *spool.Batch, deadline int64) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	now := q.clock.Now()
	for ; len(q.events) == 0; now = q.clock.Now() {
		wake := max(passed(deadline), q.lastSent+idleInterval)
		if q.complete && q.watermark < q.lastTime {
			// Another event may still enter in the last one's millisecond. The engine is told as soon
			// as none can.
			wake = passed(q.lastTime)
		} else if q.closed || ctx.Err() != nil {
			return false
		}
		if now >= wake {
			break
		}
		q.mu.Unlock()
		q.clock.Wait(wake)
		q.mu.Lock()
	}

	q.batcher.Clear()
	n := 0
	for n < len(q.events) && q.batcher.Add(&q.events[n]) {
		n++
	}
	b.Events, q.events = q.batcher.Events, q.events[n:]
	b.Timings, q.timings = q.timings[:n:n], q.timings[n:]
	q.watermark, q.lastSent = eventTime(now)-1, now
	if len(q.events) > 0 {
		q.watermark = q.events[0].Time - 1
	}
	b.CompleteThrough = q.watermark
	return true
}
