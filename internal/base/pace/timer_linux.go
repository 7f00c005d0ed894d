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
// Go's own timers wake through epoll's timeout, which counts in milliseconds. A timerfd has no
// slack, and the runtime polls it like any other file, so the goroutine needs no thread of its own.
// The remaining error is the time that an idle core takes to wake, up to 100 µs on a virtual
// machine. The timer estimates that time (its lead), and fires that much early. If the core wakes
// sooner, it spins for the difference.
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
	// Clear the deadline before reading the flag. A concurrent Wake is then seen through one or the
	// other.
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

// learn adjusts the lead after a wake-up. It rises twice as fast as it falls, so it settles where
// two wake-ups in three are on time.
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
