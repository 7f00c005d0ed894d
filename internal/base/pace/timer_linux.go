package pace

import (
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// A Timer is for one goroutine to wait on, and for others to wake.
//
// Go's own timers wake through epoll's time-out, which counts in milliseconds. A
// timerfd has no slack and is just another readable file to the runtime, so the
// goroutine needs no thread of its own. What remains is the time that an idle core takes
// to wake, up to 100 µs on a virtual machine. The timer learns that time and goes off so
// much earlier. When the core is quicker, it spins for the difference.
type Timer struct {
	fd    int
	file  *os.File
	woken atomic.Bool
	lead  time.Duration
}

const (
	maxLead  = 200 * time.Microsecond
	leadStep = 2 * time.Microsecond

	// leadShare bounds the spinning, however short the waits, to a fifth of a core.
	leadShare = 5
)

// NewTimer returns a timer, which must be closed.
func NewTimer() (*Timer, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("creating a timer: %w", err)
	}
	return &Timer{fd: fd, file: os.NewFile(uintptr(fd), "timer")}, nil
}

// Wait returns at the moment until, or earlier if Wake was called during this Wait
// or since the last. It may also return early for no reason.
func (t *Timer) Wait(until time.Time) {
	// In this order, a Wake is seen either by the flag or by the deadline.
	_ = t.file.SetReadDeadline(time.Time{})
	left := time.Until(until)
	if t.woken.Swap(false) || left <= 0 {
		return
	}
	// Neither call can fail on an open timerfd, except Read by a Wake.
	lead := min(t.lead, left/leadShare)
	_ = unix.TimerfdSettime(t.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(left - lead))}, nil)
	var expirations [8]byte
	if _, err := t.file.Read(expirations[:]); err == nil {
		t.learn(time.Since(until) + lead)
		for time.Now().Before(until) && !t.woken.Load() {
			continue
		}
	}
	t.woken.Store(false)
}

// learn steps up twice as far as down, so the lead settles where two wakes in three are in time.
func (t *Timer) learn(took time.Duration) {
	if took > t.lead {
		t.lead = min(t.lead+2*leadStep, maxLead)
	} else {
		t.lead = max(t.lead-leadStep, 0)
	}
}

// Wake ends the current Wait, or else the next.
func (t *Timer) Wake() {
	if !t.woken.Swap(true) {
		_ = t.file.SetReadDeadline(time.Unix(1, 0))
	}
}

// Close releases the timer. No Wait may follow.
func (t *Timer) Close() { t.file.Close() }
