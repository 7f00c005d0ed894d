package resultws

import (
	"context"
	"slices"
	"sync"
	"time"

	"cepbench/internal/wire/contract"
)

// limits are variables so that tests can reach them quickly.
type limits struct {
	results  int           // in one queue
	bytes    int           // in one queue
	patience time.Duration // with a lossless subscriber that accepts nothing
}

var contractLimits = limits{results: 65_536, bytes: 64 << 20, patience: 30 * time.Second}

const (
	// notifyBytes leaves room in a message for text that escaping makes five times as long.
	notifyBytes = 2 << 20

	notifyTimeout = 10 * time.Second
)

// A chain links the results of one choice of rules. Each queue with that choice is a
// stretch of it, so a thousand full queues take the memory of one.
type chain struct {
	tail  *link
	grown bool   // by the result that Send is at
	spare []link // allocated together, since Send is on the engine's path
}

type link struct {
	result packed
	size   int // as contract.Result.Size estimates it
	next   *link
}

func (c *chain) grow(result packed, size int) *link {
	if c.grown {
		return c.tail
	}
	if size > 4096 {
		c.spare = make([]link, 1) // links allocated together keep each other's text alive
	} else if len(c.spare) == 0 {
		c.spare = make([]link, 64)
	}
	l := &c.spare[0]
	l.result, l.size = result, size
	if c.tail != nil {
		c.tail.next = l
	}
	c.tail, c.grown, c.spare = l, true, c.spare[1:]
	return l
}

// A Queue delivers one subscription's results on its own goroutine, so that it holds
// up no other.
type Queue struct {
	terms  Subscription // its rules are sorted
	chain  *chain       // under Hub.sending
	limits limits
	cancel context.CancelFunc

	mu      sync.Mutex
	work    sync.Cond // the queue is no longer empty, or the subscription ended
	settled sync.Cond // results left the queue, or waiting for that is pointless

	head        *link // the first of `queued` links; the last has the number `last`
	queued      int
	queuedBytes int
	inFlight    int   // results in the message under way
	firstFlying int64 // the number of its first
	last        int64
	delivered   int64
	lost        int64
	failure     error
	failingFor  time.Duration
	broken      bool
	ended       bool
}

// Progress is how a subscription stands.
type Progress struct {
	Last                     int64 // the number of its latest result
	Delivered, Waiting, Lost int64

	Failure    error         // why the message under way was not accepted, or nil
	FailingFor time.Duration // from its first attempt to its latest failure
	Broken     bool          // Failure is the sink's own, and nothing more is sent
}

// Progress stays readable after the subscription has ended.
func (q *Queue) Progress() Progress {
	q.mu.Lock()
	defer q.mu.Unlock()
	return Progress{
		Last: q.last, Delivered: q.delivered, Waiting: int64(q.queued + q.inFlight), Lost: q.lost,
		Failure: q.failure, FailingFor: q.failingFor, Broken: q.broken,
	}
}

func (q *Queue) start() {
	q.work.L, q.settled.L = &q.mu, &q.mu
	ctx, cancel := context.WithCancel(context.Background())
	q.cancel = cancel
	go q.deliver(ctx)
}

func (q *Queue) wants(rule string) bool {
	_, found := slices.BinarySearch(q.terms.Rules, rule)
	return found || len(q.terms.Rules) == 0
}

func (q *Queue) full() bool {
	return q.queued >= q.limits.results || q.queuedBytes >= q.limits.bytes
}

// enqueue must be given every link of the chain, in order.
func (q *Queue) enqueue(l *link) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.full() && q.terms.Lossless && q.failingFor < q.limits.patience && !q.ended {
		q.settled.Wait()
	}
	if q.ended {
		return
	}
	for q.full() {
		q.pop()
		q.lost++
	}
	if q.queued == 0 {
		q.head = l
	}
	q.queued++
	q.queuedBytes += l.size
	q.last++
	q.work.Signal()
}

func (q *Queue) pop() packed {
	l := q.head
	q.queuedBytes -= l.size
	if q.queued--; q.queued > 0 {
		q.head = l.next
	} else {
		q.head = nil // Send may be writing l.next
	}
	return l.result
}

func (q *Queue) deliver(ctx context.Context) {
	defer q.terms.Sink.Close()
	var message []byte
	var buffer resultBuffer
	for first, batch := q.next(nil); batch != nil; first, batch = q.next(batch[:0]) {
		for _, result := range batch {
			buffer.add(result)
		}
		var err error
		if message, err = q.terms.Sink.Encode(message[:0], first, buffer.results); err != nil {
			q.update(func() { q.failure, q.broken = err, true })
			return
		}
		clear(batch)
		buffer.reset()
		sent := 0
		if len(message) > 0 {
			if !q.persist(ctx, message) {
				return
			}
			sent = len(batch)
		}
		if cap(message) > 1<<20 {
			message, buffer = nil, resultBuffer{} // otherwise each subscriber would keep its largest buffers for ever
		}
		q.update(func() {
			q.delivered += int64(sent)
			q.inFlight, q.failure, q.failingFor = 0, nil, 0
		})
	}
}

// persist sends the message until it is accepted, and reports false if the
// subscription ends first.
func (q *Queue) persist(ctx context.Context, message []byte) bool {
	began := time.Now()
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := q.post(ctx, message)
		if err == nil || ctx.Err() != nil {
			return err == nil
		}
		q.update(func() { q.failure, q.failingFor = err, time.Since(began) })
		select {
		case <-ctx.Done():
			return false
		case <-time.After(pause):
		}
	}
}

func (q *Queue) post(ctx context.Context, message []byte) error {
	ctx, cancel := context.WithTimeout(ctx, notifyTimeout)
	defer cancel()
	return q.terms.Sink.Post(ctx, message)
}

// next waits for results and appends a message's worth to batch. It returns nil once
// the subscription has ended.
func (q *Queue) next(batch []packed) (first int64, _ []packed) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.queued == 0 && !q.ended {
		q.work.Wait()
	}
	if q.ended {
		return 0, nil
	}
	q.firstFlying = q.last - int64(q.queued) + 1
	for size := 0; q.queued > 0 && len(batch) < q.terms.MaxBatch; {
		size += q.head.size
		if size > notifyBytes && len(batch) > 0 {
			break
		}
		batch = append(batch, q.pop())
	}
	q.inFlight = len(batch)
	q.settled.Broadcast()
	return q.firstFlying, batch
}

// update makes a change that those who wait on settled must look at.
func (q *Queue) update(change func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	change()
	q.settled.Broadcast()
}

// oldestWaiting is the number of the first result that is neither accepted nor lost.
func (q *Queue) oldestWaiting() int64 {
	if q.inFlight > 0 {
		return q.firstFlying
	}
	return q.last - int64(q.queued) + 1
}

func (q *Queue) undelivered() int64 { return q.lost + int64(q.queued+q.inFlight) }

func (q *Queue) flush(ctx context.Context) *contract.Flushed {
	defer context.AfterFunc(ctx, func() { q.update(func() {}) })()
	q.mu.Lock()
	defer q.mu.Unlock()
	target := q.last
	for q.oldestWaiting() <= target && !q.ended && !q.broken && ctx.Err() == nil {
		q.settled.Wait()
	}
	return &contract.Flushed{Complete: q.oldestWaiting() > target, Last: q.last, Undelivered: q.undelivered()}
}

// end stops delivery, and returns the number of results that were never accepted.
func (q *Queue) end() (lost int64) {
	q.cancel()
	q.update(func() {
		q.ended, lost = true, q.undelivered()
		q.head = nil // or whoever keeps q would keep all that the chain gets from now on
		q.work.Signal()
	})
	return lost
}
