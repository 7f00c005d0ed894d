package resultws

import (
	"context"
	"slices"
	"sync"
	"time"

	"cepbench/internal/wire/contract"
)

// limits are not constants, so that tests can lower them.
type limits struct {
	results         int           // in one queue
	bytes           int           // in one queue
	losslessTimeout time.Duration // how long Send waits for a lossless subscriber that accepts nothing
}

var contractLimits = limits{results: 65_536, bytes: 64 << 20, losslessTimeout: 30 * time.Second}

const (
	// notifyBytes leaves room in a message for text that escaping makes five times as long.
	notifyBytes = 2 << 20

	notifyTimeout = 10 * time.Second
)

// A chain is a linked list of the results of one set of rules. All queues that subscribe to that set
// share the chain, and each points at its own part of it. So a thousand full queues take the memory
// of one.
type chain struct {
	tail       *link
	hasCurrent bool   // tail is already the result that Send is adding
	spare      []link // links are allocated in blocks, because Send is on the engine's path
}

type link struct {
	result packed
	size   int // as contract.Result.Size estimates it
	next   *link
}

// grow appends the result that Send is adding, unless another queue has done so, and returns its link.
func (c *chain) grow(result packed, size int) *link {
	if c.hasCurrent {
		return c.tail
	}
	if size > 4096 {
		c.spare = make([]link, 1) // in a block, the other links would keep this large result in memory
	} else if len(c.spare) == 0 {
		c.spare = make([]link, 64)
	}
	l := &c.spare[0]
	l.result, l.size = result, size
	if c.tail != nil {
		c.tail.next = l
	}
	c.tail, c.hasCurrent, c.spare = l, true, c.spare[1:]
	return l
}

// A Queue delivers one subscription's results on its own goroutine, so that a slow subscriber does
// not delay the others.
type Queue struct {
	subscription Subscription // its rules are sorted
	chain        *chain       // guarded by Hub.sending
	limits       limits
	cancel       context.CancelFunc

	mu      sync.Mutex
	work    sync.Cond // the queue is no longer empty, or the subscription ended
	settled sync.Cond // results left the queue, or delivery failed or ended

	head          *link // the first of `queued` links; the last has the number `last`
	queued        int
	queuedBytes   int
	inFlight      int   // results in the message under way
	firstInFlight int64 // the number of the first of those
	last          int64
	delivered     int64
	lost          int64
	failure       error
	failingFor    time.Duration
	broken        bool
	ended         bool
}

// Progress is the state of a subscription's delivery.
type Progress struct {
	Last                     int64 // the number of its latest result
	Delivered, Waiting, Lost int64

	Failure    error         // why the message under way was not accepted, or nil
	FailingFor time.Duration // from its first attempt to its latest failure
	Broken     bool          // the sink could not encode a result, and delivery has stopped
}

// Progress returns the current state. It may also be called after the subscription has ended.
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
	_, found := slices.BinarySearch(q.subscription.Rules, rule)
	return found || len(q.subscription.Rules) == 0
}

func (q *Queue) full() bool {
	return q.queued >= q.limits.results || q.queuedBytes >= q.limits.bytes
}

// enqueue adds a result. If the queue is full, it waits for a lossless subscriber, and otherwise
// drops the oldest results. It must be given every link of the chain, in order.
func (q *Queue) enqueue(l *link) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.full() && q.subscription.Lossless && q.failingFor < q.limits.losslessTimeout && !q.ended {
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
	q.queued--
	if q.queued > 0 {
		q.head = l.next
	} else {
		q.head = nil // Send may be writing l.next
	}
	return l.result
}

func (q *Queue) deliver(ctx context.Context) {
	defer q.subscription.Sink.Close()
	var message []byte
	var buffer resultBuffer
	for first, batch := q.next(nil); batch != nil; first, batch = q.next(batch[:0]) {
		for _, result := range batch {
			buffer.add(result)
		}
		var err error
		if message, err = q.subscription.Sink.Encode(message[:0], first, buffer.results); err != nil {
			q.update(func() { q.failure, q.broken = err, true })
			return
		}
		clear(batch)
		buffer.reset()
		sent := 0
		if len(message) > 0 {
			if !q.postUntilAccepted(ctx, message) {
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

// postUntilAccepted sends the message until it is accepted, and reports false if the
// subscription ends first.
func (q *Queue) postUntilAccepted(ctx context.Context, message []byte) bool {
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
	return q.subscription.Sink.Post(ctx, message)
}

// next waits for results, and appends as many to batch as fit in one message. first is the number of
// the first. It returns a nil batch once the subscription has ended.
func (q *Queue) next(batch []packed) (first int64, _ []packed) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.queued == 0 && !q.ended {
		q.work.Wait()
	}
	if q.ended {
		return 0, nil
	}
	q.firstInFlight = q.last - int64(q.queued) + 1
	for size := 0; q.queued > 0 && len(batch) < q.subscription.MaxBatch; {
		size += q.head.size
		if size > notifyBytes && len(batch) > 0 {
			break
		}
		batch = append(batch, q.pop())
	}
	q.inFlight = len(batch)
	q.settled.Broadcast()
	return q.firstInFlight, batch
}

// update makes a change under the lock, and wakes the goroutines that wait on settled.
func (q *Queue) update(change func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	change()
	q.settled.Broadcast()
}

// oldestWaiting is the number of the first result that is neither accepted nor lost.
func (q *Queue) oldestWaiting() int64 {
	if q.inFlight > 0 {
		return q.firstInFlight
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
		q.head = nil // otherwise a reference to q would keep every later link of the chain in memory
		q.work.Signal()
	})
	return lost
}
