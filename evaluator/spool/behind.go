package spool

import (
	"cmp"
	"io"
	"sync"
)

// maxBehind blocks of bufferSize are 16 MiB, or some 400,000 events.
const maxBehind = 64

// A behind writes on another goroutine, which lives only while there is work. Even a write
// into the page cache can stall, and on the sender's goroutine that would count as latency.
type behind struct {
	to io.Writer

	mu      sync.Mutex
	written sync.Cond
	queue   [][]byte // the first is being written
	spare   []byte
	err     error
}

func writeBehind(to io.Writer) *behind {
	w := &behind{to: to}
	w.written.L = &w.mu
	return w
}

// Write waits only while maxBehind blocks do. Its error is that of an earlier write.
func (w *behind) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.queue) >= maxBehind {
		w.written.Wait()
	}
	w.queue, w.spare = append(w.queue, append(w.spare, p...)), nil
	if len(w.queue) == 1 {
		go w.drain()
	}
	return len(p), w.err
}

func (w *behind) drain() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.queue) > 0 {
		block := w.queue[0]
		w.mu.Unlock()
		_, err := w.to.Write(block)
		w.mu.Lock()
		w.queue[0] = nil
		w.queue, w.spare, w.err = w.queue[1:], block[:0], cmp.Or(w.err, err)
		w.written.Broadcast()
	}
}

// wait returns once all is written.
func (w *behind) wait() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.queue) > 0 {
		w.written.Wait()
	}
	return w.err
}
