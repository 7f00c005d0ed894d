package dropqueue

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestAFullQueueDropsTheNewest(t *testing.T) {
	q := New[int](3)
	for i := range 5 {
		if q.Put(i) != (i < 3) {
			t.Errorf("Put(%d) gave the wrong answer", i)
		}
	}
	for range q.Ready() {
		break
	}
	q.Settle(1, 1)
	if rest := slices.Collect(q.Ready()); !slices.Equal(rest, []int{1, 2}) || q.Lost() != 3 || q.Pending() != 2 {
		t.Errorf("%v remained, %d lost, %d pending", rest, q.Lost(), q.Pending())
	}
}

func TestCloseGivesUpOnAStuckConsumer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, taken := New[int](3), 0
		q.Start(func() {
			for _, ok := q.Take(); ok; _, ok = q.Take() {
				taken++
				time.Sleep(time.Minute)
				q.Settle(1, 1)
			}
		})
		for i := range 3 {
			q.Put(i)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := q.Close(ctx); !errors.Is(err, context.DeadlineExceeded) || q.Lost() != 3 {
			t.Errorf("%v, %d lost", err, q.Lost())
		}
		if err := q.Close(t.Context()); err != nil || taken != 1 || q.Lost() != 3 {
			t.Errorf("after the consumer resumed: %v, %d taken, %d lost", err, taken, q.Lost())
		}
	})
}

func TestEveryItemIsHandledOrLost(t *testing.T) {
	q, handled := New[int](16), int64(0)
	q.Start(func() {
		for _, ok := q.Take(); ok; _, ok = q.Take() {
			handled++
			q.Settle(1, 0)
		}
	})
	q.Put(0)
	var producers sync.WaitGroup
	for range 4 {
		producers.Go(func() {
			for i := range 1000 {
				q.Put(i)
			}
		})
	}
	err := q.Close(t.Context()) // while the producers are still at work
	producers.Wait()
	if err != nil || handled == 0 || handled+q.Lost() != 4001 {
		t.Errorf("%v, %d handled, %d lost", err, handled, q.Lost())
	}
}
