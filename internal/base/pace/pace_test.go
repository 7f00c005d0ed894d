package pace

import (
	"testing"
	"time"
)

func newTimer(t *testing.T) *Timer {
	timer, err := NewTimer()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(timer.Close)
	return timer
}

func TestSleepIsNeverEarly(t *testing.T) {
	timer := newTimer(t)
	for i := range 20 {
		timer.Wake()
		until := time.Now().Add(time.Duration(i) * 100 * time.Microsecond)
		if timer.Sleep(until); time.Now().Before(until) {
			t.Fatal("woke early")
		}
	}
}

// A lost Wake would leave this waiting for an hour.
func TestNoWakeIsLost(t *testing.T) {
	timer, work := newTimer(t), make(chan struct{}, 1)
	const rounds = 2000
	go func() {
		for range rounds {
			work <- struct{}{}
			timer.Wake()
		}
	}()
	for range rounds {
		for len(work) == 0 {
			timer.Wait(time.Now().Add(time.Hour))
		}
		<-work
	}
}
