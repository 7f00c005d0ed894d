package schedule

import (
	"context"
	"errors"
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"cepbench/evaluator/record"
	"cepbench/evaluator/store"
	"cepbench/internal/testkit/recordtest"
)

// A world has a real database, and virtual time from midnight UTC.
type world struct {
	*testing.T
	db *store.Store

	mu    sync.Mutex
	ended []string
}

func inWorld(t *testing.T, test func(*world)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		db, err := store.Open(filepath.Join(t.TempDir(), "runs.db"))
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		test(&world{T: t, db: db})
	})
}

// entry returns a batch that takes a while, and stores its run as the real one does.
func (w *world) entry(name, text string, takes time.Duration) *Entry {
	e, err := Parse(text, time.UTC)
	if err != nil {
		w.Fatal(err)
	}
	return &Entry{
		Name: name, Times: Times{e}, Store: w.db, Template: record.Run{Label: name},
		Run: func(ctx context.Context, tick *record.Run) (err error) {
			run := *tick
			if run.Status == record.RunInterrupted {
				err = w.db.Resume(run.ID)
			} else {
				run.Started, run.Reason, run.Steps = time.Now(), "", []*record.Step{recordtest.Planned("a", "alpha")}
				err = w.db.Begin(&run)
			}
			select {
			case <-time.After(takes):
				run.Status = record.Finished
			case <-ctx.Done():
				run.Status = record.RunInterrupted
			}
			return errors.Join(err, w.db.Finish(&run), ctx.Err())
		},
		Ended: func(_ context.Context, run *record.Run) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.ended = append(w.ended, fmt.Sprintf("%s %s %s", time.Now().UTC().Format(time.TimeOnly), name, run.Status))
		},
	}
}

func (w *world) schedule(length time.Duration, entries ...*Entry) {
	ctx, cancel := context.WithTimeout(w.Context(), length)
	defer cancel()
	if err := Run(ctx, entries, log.New(w.Output(), "", 0)); err != nil {
		w.Error(err)
	}
}

// runs returns the stored runs, the oldest first.
func (w *world) runs() (runs []*record.Run) {
	entries, err := w.db.List()
	for _, e := range slices.Backward(entries) {
		run, loadErr := w.db.Load(e.ID, false)
		runs, err = append(runs, run), errors.Join(err, loadErr)
	}
	if err != nil {
		w.Fatal(err)
	}
	return runs
}

func (w *world) wantTicks(want ...string) {
	w.Helper()
	var got []string
	for _, run := range w.runs() {
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s %s", run.Batch.Tick.Due.Format("15:04"), run.Status, run.Reason)))
	}
	if !slices.Equal(got, want) {
		w.Errorf("got  %q\nwant %q", got, want)
	}
}

func (w *world) wantEnded(want ...string) {
	w.Helper()
	if !slices.Equal(w.ended, want) {
		w.Errorf("got  %q\nwant %q", w.ended, want)
	}
}

func TestTwoBatchesOfOneMinuteRunInTurn(t *testing.T) {
	inWorld(t, func(w *world) {
		w.schedule(3*time.Hour, w.entry("a", "0 2 * * *", 10*time.Minute), w.entry("b", "0 2 * * *", 5*time.Minute))
		w.wantEnded("02:10:00 a finished", "02:15:00 b finished")
	})
}

func TestATickDuringItsOwnRunIsSkipped(t *testing.T) {
	inWorld(t, func(w *world) {
		w.schedule(210*time.Second, w.entry("a", "* * * * *", 90*time.Second))
		w.wantTicks("00:01 finished", "00:02 skipped "+stillRunning.reason, "00:03 interrupted")
	})
}

func TestABatchRunsAgainAfterAPanicOrAFault(t *testing.T) {
	inWorld(t, func(w *world) {
		e := w.entry("a", "* * * * *", time.Second)
		run := e.Run
		e.Run = func(ctx context.Context, tick *record.Run) error {
			switch time.Now().UTC().Minute() {
			case 1:
				panic("oops")
			case 2:
				return errors.New("a.yaml:3: an error")
			}
			return run(ctx, tick)
		}
		w.schedule(210*time.Second, e)
		w.wantTicks("00:01 skipped panic: oops", "00:02 skipped a.yaml:3: an error", "00:03 finished")
		w.wantEnded("00:01:00 a skipped", "00:02:00 a skipped", "00:03:01 a finished")
	})
}

func TestShutdownAccountsForTheQueueAndARestartResumes(t *testing.T) {
	inWorld(t, func(w *world) {
		a, b := w.entry("a", "@hourly", 10*time.Minute), w.entry("b", "1 * * * *", time.Minute)
		w.schedule(65*time.Minute, a, b)
		w.wantTicks("00:01 finished", "01:00 interrupted", "01:01 skipped "+stillWaiting.reason)
		w.schedule(30*time.Minute, a, b)
		w.wantTicks("00:01 finished", "01:00 finished", "01:01 skipped "+stillWaiting.reason)
	})
}

func TestMissedTicksAreCountedInAFewRuns(t *testing.T) {
	inWorld(t, func(w *world) {
		const down = 30 * 24 * 60
		e := w.entry("a", "* * * * *", time.Second)
		w.schedule(90*time.Second, e)
		time.Sleep(down * time.Minute)
		w.schedule(time.Second, e)
		if id, err := w.db.Find("a"); err != nil || id != w.runs()[0].ID {
			w.Errorf("the label finds %s, %v; a missed tick is no run to report", id, err)
		}
		w.schedule(time.Minute, e)

		runs, missed := w.runs(), 0
		for _, run := range runs[1 : len(runs)-1] {
			if missed += run.Batch.Tick.Count; run.Status != record.Missed || run.Outcome() == record.Passed {
				w.Errorf("%+v", run)
			}
		}
		if len(runs) != maxGaps+3 || missed != down || !strings.Contains(runs[maxGaps+1].Reason, "43180 ticks") {
			w.Errorf("%d runs for %d missed ticks: %s", len(runs), missed, runs[len(runs)-2].Reason)
		}
	})
}

func TestANewScheduleHasMissedNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.schedule(3*time.Hour, w.entry("a", "0 1 * * *", time.Second))
		w.schedule(30*time.Second, w.entry("a", "* * * * *", time.Second))
		w.wantTicks("01:00 finished")
	})
}

func TestTwoSchedulersRunATickOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		var both sync.WaitGroup
		for range 2 {
			both.Go(func() { w.schedule(150*time.Second, w.entry("a", "* * * * *", time.Second)) })
		}
		both.Wait()
		w.wantEnded("00:01:01 a finished", "00:02:01 a finished")
	})
}

func TestATickThatWasSleptThroughIsMissed(t *testing.T) {
	inWorld(t, func(w *world) {
		a := &slot{gapRecorder: gapRecorder{Entry: w.entry("a", "@hourly", time.Second)}}
		a.next = a.Times.Next(time.Now())
		s := &scheduler{log: log.New(w.Output(), "", 0), queue: make(chan turn, 1)}
		s.tick(a, time.Now().Add(2*time.Hour+grace/2))
		w.wantTicks("01:00 missed "+machineAsleep.reason, "02:00 running "+stillWaiting.reason)
	})
}

func TestTheNightThatClocksGoForwardHasItsRun(t *testing.T) {
	inWorld(t, func(w *world) {
		time.Sleep(time.Until(time.Date(2026, 3, 28, 12, 0, 0, 0, time.UTC)))
		w.schedule(48*time.Hour, w.entry("a", "CRON_TZ=Europe/Madrid 30 2 * * *", time.Second))
		w.wantTicks("01:00 finished", "00:30 finished")
	})
}
