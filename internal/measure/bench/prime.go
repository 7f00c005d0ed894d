package bench

import (
	"context"
	"time"

	"cepbench/cepws"
	"cepbench/driverws/plan"
	"cepbench/internal/wire/contract"
)

// prime runs the step's own rules on its own kind of events, unpaced, so that a JIT compiler
// has done its work before the measuring. At a low rate no warm-up of any bearable length
// would get it there. Reset then takes away all but the compiled code.
func (a *attempt) prime(ctx context.Context) error {
	if err := a.exercise(ctx); err != nil {
		return err
	}
	if err := a.engine.Reset(ctx); err != nil {
		return err
	}
	if err := a.redeploy(ctx); err != nil {
		return err
	}
	return a.settle(ctx)
}

func (a *attempt) exercise(ctx context.Context) error {
	spec := a.job.Plan.Direct()
	spec.Length = max(spec.Length, time.Hour)
	items, err := spec.Open()
	if err != nil {
		return err
	}
	defer items.Close()
	err = a.engine.Subscribe(ctx, func([]contract.Result, time.Time) error { return nil }, nil)
	if err != nil {
		return err
	}

	next := items.Next()
	for n, until := 0, time.Now().Add(a.job.Prime); next != nil && time.Now().Before(until); n++ {
		// Mostly single events, because the path of a whole message needs as many passes as
		// the path of an event.
		size := 1
		if n%8 == 7 {
			size = min(32, a.job.Batch)
		}
		var message *contract.Publish
		message, next = gather(items, next, size)
		if _, err := a.engine.Publish(ctx, message.Events, message.CompleteThrough); err != nil {
			return err
		}
	}
	return nil
}

// gather returns a message of up to size events, from next on, and the item after them.
func gather(items *plan.Stream, next *plan.Item, size int) (*contract.Publish, *plan.Item) {
	batcher := contract.Batcher{Limit: size}
	for next != nil && batcher.Add(&next.Event) {
		next = items.Next()
	}
	message := &contract.Publish{Events: batcher.Events, CompleteThrough: cepws.NoTime}
	if next != nil && next.Event.Time > 0 {
		message.CompleteThrough = next.Event.Time - 1
	}
	return message, next
}

// settle waits for the compiler's queue to empty, which shows as the CPU going quiet. An
// engine that never does is measured as it is.
func (a *attempt) settle(ctx context.Context) error {
	const interval, quiet, looks = 200 * time.Millisecond, 0.15, 15
	var last *int64
	for range looks {
		now, err := a.engine.Stats(ctx, last == nil) // the collection takes out what priming left
		if err != nil {
			return err
		}
		if now.CPUMicros == nil || last != nil && float64(*now.CPUMicros-*last) < quiet*float64(interval.Microseconds()) {
			break
		}
		last = now.CPUMicros
		time.Sleep(interval)
	}
	return nil
}
