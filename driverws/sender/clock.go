package sender

import (
	"time"

	"cepbench/internal/base/pace"
)

// A RealClock is the Clock of a measurement. One goroutine waits on it.
type RealClock struct {
	start time.Time
	*pace.Timer
}

// NewClock returns a clock that counts from start, and must be closed.
func NewClock(start time.Time) (*RealClock, error) {
	timer, err := pace.NewTimer()
	return &RealClock{start, timer}, err
}

// Now implements Clock.
func (c *RealClock) Now() time.Duration { return time.Since(c.start) }

// Wait implements Clock.
func (c *RealClock) Wait(until time.Duration) { c.Timer.Wait(c.start.Add(until)) }
