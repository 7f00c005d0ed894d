package resultws

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"time"

	"cepbench/internal/contract"
	"cepbench/internal/soap"
)

// limits are variables so that tests can reach them quickly.
type limits struct {
	results  int           // in one queue
	bytes    int           // in one queue
	patience time.Duration // with a lossless subscriber that accepts nothing
}

var contractLimits = limits{results: 65_536, bytes: 64 << 20, patience: 30 * time.Second}

const (
	notifyBytes   = 4 << 20
	notifyTimeout = 10 * time.Second
)

// A subscription delivers from its own queue on its own goroutine, so that it
// holds up no other.
type subscription struct {
	id, instance string
	client       *soap.Client
	rules        []string // sorted; empty means all
	maxBatch     int
	lossless     bool
	limits       limits
	cancel       context.CancelFunc

	mu      sync.Mutex
	work    sync.Cond // the queue is no longer empty, or the subscription ended
	settled sync.Cond // results left the queue, or waiting for that is pointless

	queue       []string // encoded results; the last has the number `last`
	queuedBytes int
	inFlight    int   // results in the Notify under way
	firstFlying int64 // the number of its first
	last        int64
	lost        int64
	silent      bool // it has accepted nothing for limits.patience
	ended       bool
}

func (s *subscription) start() {
	s.work.L, s.settled.L = &s.mu, &s.mu
	ctx, cancel := context.WithCancel(context.Background())
	s.cancel = cancel
	go s.deliver(ctx)
}

func (s *subscription) wants(rule string) bool {
	_, found := slices.BinarySearch(s.rules, rule)
	return found || len(s.rules) == 0
}

func (s *subscription) full() bool {
	return len(s.queue) >= s.limits.results || s.queuedBytes >= s.limits.bytes
}

func (s *subscription) enqueue(element string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.full() && s.lossless && !s.silent && !s.ended {
		s.settled.Wait()
	}
	if s.ended {
		return
	}
	for s.full() {
		s.pop()
		s.lost++
	}
	s.queue = append(s.queue, element)
	s.queuedBytes += len(element)
	s.last++
	s.work.Signal()
}

func (s *subscription) pop() string {
	element := s.queue[0]
	s.queue[0] = ""
	s.queue = s.queue[1:]
	s.queuedBytes -= len(element)
	return element
}

func (s *subscription) deliver(ctx context.Context) {
	defer s.client.Close()
	var reply bytes.Buffer
	for message := s.next(nil); message != nil; message = s.next(message[:0]) {
		began := time.Now()
		for pause := 10 * time.Millisecond; !s.post(ctx, message, &reply); pause = min(2*pause, time.Second) {
			s.update(func() { s.silent = time.Since(began) >= s.limits.patience })
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
		}
		s.update(func() { s.inFlight, s.silent = 0, false })
	}
}

func (s *subscription) post(ctx context.Context, message []byte, reply *bytes.Buffer) bool {
	ctx, cancel := context.WithTimeout(ctx, notifyTimeout)
	defer cancel()
	return s.client.Post(ctx, "Notify", message, reply) == nil
}

// next waits for results and appends a Notify of them to b. It returns nil once
// the subscription has ended.
func (s *subscription) next(b []byte) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.queue) == 0 && !s.ended {
		s.work.Wait()
	}
	if s.ended {
		return nil
	}
	s.firstFlying = s.last - int64(len(s.queue)) + 1
	b = contract.AppendNotifyHead(b, s.instance, s.id, s.firstFlying)
	for ; len(s.queue) > 0 && s.inFlight < s.maxBatch && len(b) < notifyBytes; s.inFlight++ {
		b = append(b, s.pop()...)
	}
	s.settled.Broadcast()
	return append(b, contract.NotifyClose...)
}

// update makes a change that those who wait on settled must look at.
func (s *subscription) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.settled.Broadcast()
}

// oldestWaiting is the number of the first result that is neither accepted nor lost.
func (s *subscription) oldestWaiting() int64 {
	if s.inFlight > 0 {
		return s.firstFlying
	}
	return s.last - int64(len(s.queue)) + 1
}

func (s *subscription) undelivered() int64 { return s.lost + int64(len(s.queue)+s.inFlight) }

func (s *subscription) flush(ctx context.Context) *contract.Flushed {
	defer context.AfterFunc(ctx, func() { s.update(func() {}) })()
	s.mu.Lock()
	defer s.mu.Unlock()
	target := s.last
	for s.oldestWaiting() <= target && !s.ended && ctx.Err() == nil {
		s.settled.Wait()
	}
	return &contract.Flushed{Complete: s.oldestWaiting() > target, Last: s.last, Undelivered: s.undelivered()}
}

func (s *subscription) counts() (undelivered, lost int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.undelivered(), s.lost
}

// end stops delivery, and returns the number of results that were never accepted.
func (s *subscription) end() (lost int64) {
	s.cancel()
	s.update(func() {
		s.ended, lost = true, s.undelivered()
		s.work.Signal()
	})
	return lost
}
