//go:build !linux

package pace

import "time"

// A Timer is for one goroutine to wait on, and for others to wake. Outside Linux it
// is as coarse as Go's own timers, which shows as send lag.
type Timer struct {
	woken chan struct{}
}

// NewTimer returns a timer, which must be closed.
func NewTimer() (*Timer, error) { return &Timer{woken: make(chan struct{}, 1)}, nil }

// Wait returns at the moment until, or earlier if Wake was called during this Wait
// or since the last.
func (t *Timer) Wait(until time.Time) {
	select {
	case <-t.woken:
	case <-time.After(time.Until(until)):
	}
}

// Wake ends the current Wait, or else the next.
func (t *Timer) Wake() {
	select {
	case t.woken <- struct{}{}:
	default:
	}
}

// Close releases the timer.
func (t *Timer) Close() {}
