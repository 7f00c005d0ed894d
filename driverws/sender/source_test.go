package sender

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"cepbench/cepws"
	"cepbench/driverws/plan"
	"cepbench/evaluator/spool"
)

// fakeClock jumps to the moment waited for.
type fakeClock struct{ now time.Duration }

func (c *fakeClock) Now() time.Duration       { return c.now }
func (c *fakeClock) Wait(until time.Duration) { c.now = max(c.now, until) }
func (c *fakeClock) Wake()                    {}

type listed []time.Duration

func (l *listed) Next() *plan.Item {
	if len(*l) == 0 {
		return nil
	}
	due := (*l)[0]
	*l = (*l)[1:]
	return &plan.Item{Due: due, Event: cepws.Event{Type: "e", Time: plan.Origin + due.Milliseconds()}}
}

// transcript gives "moment:events<=promise" for each message, and lets each take busy.
func transcript(source Source, clock *fakeClock, busy time.Duration) string {
	var lines []string
	for b := new(spool.Batch); source.Next(b); clock.now += busy {
		lines = append(lines, fmt.Sprintf("%v:%d<=%d", clock.now, len(b.Events), b.CompleteThrough-plan.Origin))
	}
	return strings.Join(lines, " ")
}

func TestPlannedSchedule(t *testing.T) {
	const us = time.Microsecond
	for name, c := range map[string]struct {
		dues     listed
		maxBatch int
		busy     time.Duration
		want     string
	}{
		"a millisecond is promised with its last event, and time every 10 ms": {
			listed{0, 500 * us, 25000 * us}, 10, 0, "0s:1<=-1 500µs:1<=0 10.5ms:0<=10 20.5ms:0<=20 25ms:1<=25 30ms:0<=29",
		},
		"what fell due meanwhile goes in one message": {
			listed{0, 1000 * us, 2000 * us, 3000 * us}, 10, 20000 * us, "0s:1<=0 20ms:3<=20 40ms:0<=29",
		},
		"late events are still sent, and nothing is promised past them": {
			listed{0, 1000 * us, 2000 * us}, 1, 20000 * us, "0s:1<=0 20ms:1<=1 40ms:1<=29",
		},
	} {
		t.Run(name, func(t *testing.T) {
			clock := &fakeClock{}
			spec := plan.Spec{Source: plan.Exchanges, Length: 30 * time.Millisecond}
			if got := transcript(NewPlanned(spec, &c.dues, clock, c.maxBatch), clock, c.busy); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestQueuePromisesAMillisecondOnceItHasPassed(t *testing.T) {
	clock := &fakeClock{now: 4200 * time.Microsecond}
	q := NewQueue(clock, 2)
	for range 3 {
		q.Add(cepws.Event{Type: "e"}, 4*time.Millisecond, -1)
	}
	q.Close()
	if got, want := transcript(q, clock, 0), "4.2ms:2<=3 4.2ms:1<=3 5ms:0<=4"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestDriveGivesFourEventsAnExchangeInOrder(t *testing.T) {
	spec := plan.Spec{Source: plan.Driver, Seed: 1, Length: 200 * time.Millisecond, Rate: 600, Pairs: 3, Noise: 2}
	start := time.Now()
	var clocks [2]*RealClock
	for i := range clocks {
		var err error
		if clocks[i], err = NewClock(start); err != nil {
			t.Fatal(err)
		}
		defer clocks[i].Close()
	}
	q := NewQueue(clocks[0], 1000)
	done := make(chan error)
	go func() { done <- Drive(t.Context(), spec, clocks[1], q) }()

	types, seq, promised := map[string][]string{}, int64(0), cepws.NoTime
	for b := new(spool.Batch); q.Next(b); promised = b.CompleteThrough {
		for i, e := range b.Events {
			if seq++; e.Seq != seq || e.Time <= promised || b.Timings[i].Entered < b.Timings[i].Due {
				t.Errorf("event %d after the promise %d: %+v %+v", seq, promised, e, b.Timings[i])
			}
			if e.Type[0] == 'e' {
				types[e.ID] = append(types[e.ID], e.Type)
			}
		}
	}
	if err := <-done; err != nil || seq != 120 || len(types) != 20 {
		t.Fatalf("%d events of %d exchanges, %v", seq, len(types), err)
	}
	for id, got := range types {
		if !slices.Equal(got, []string{"e1", "e2", "e3", "e4"}) {
			t.Errorf("exchange %s gave %v", id, got)
		}
	}
}
