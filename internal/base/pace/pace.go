// Package pace sleeps until a given time, more precisely than time.Sleep does.
package pace

import "time"

// Sleep returns at the moment until, or at once if that has passed.
func (t *Timer) Sleep(until time.Time) {
	for time.Now().Before(until) {
		t.Wait(until)
	}
}
