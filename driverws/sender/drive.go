package sender

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"cepbench/cepws"
	"cepbench/driverws"
	"cepbench/driverws/plan"
)

// Drive carries out a plan of real SOAP exchanges, whose events and noise go to the
// queue, and closes the queue when the plan's length is over. It has a clock of its own.
func Drive(ctx context.Context, spec plan.Spec, clock Clock, queue *Queue) error {
	defer queue.Close()
	items, err := spec.Open()
	if err != nil {
		return err
	}
	defer items.Close()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(ctx, clock.Wake)()

	d := &driver{clock: clock, queue: queue}
	service, err := driverws.Start(d)
	if err != nil {
		return err
	}
	defer service.Close()

	// A pair makes one call at a time. If it is still busy when its next is due, that one
	// waits, and the wait counts as latency.
	var clients sync.WaitGroup
	pairs := make([]chan call, spec.Pairs)
	for i := range pairs {
		pairs[i] = make(chan call, 256)
		clients.Go(func() { d.serve(ctx, service.NewClient(), pairs[i], stop) })
	}
	for item := items.Next(); item != nil && d.waitFor(ctx, item.Due); item = items.Next() {
		if item.Exchange {
			pairs[item.Pair] <- call{id: item.Event.ID, due: item.Due}
		} else {
			noise := item.Event
			noise.Fields = slices.Clone(noise.Fields)
			queue.Add(noise, item.Due, -1)
		}
	}
	for _, pair := range pairs {
		close(pair)
	}
	clients.Wait()
	d.waitFor(ctx, spec.Length)
	return context.Cause(ctx)
}

type call struct {
	id         string
	due, began time.Duration
}

type driver struct {
	clock Clock
	queue *Queue
	calls sync.Map // those under way, by ID
}

func (d *driver) waitFor(ctx context.Context, due time.Duration) bool {
	for d.clock.Now() < due && ctx.Err() == nil {
		d.clock.Wait(due)
	}
	return ctx.Err() == nil
}

// serve empties calls even after a failure, so that the plan is never blocked.
func (d *driver) serve(ctx context.Context, client *driverws.Client, calls <-chan call, fail func(error)) {
	defer client.Close()
	for c := range calls {
		c.began = d.clock.Now()
		d.calls.Store(c.id, c)
		if err := client.Exchange(ctx, c.id); err != nil {
			fail(fmt.Errorf("a driver exchange failed: %w", err))
		}
		d.calls.Delete(c.id)
	}
}

// Emit implements emitter.Sink. The service's small answer leaves only after its handler
// has returned, so e3 too comes while the call is under way. Calls by anyone else are
// not part of the plan.
func (d *driver) Emit(e cepws.Event) {
	if c, ok := d.calls.Load(e.ID); ok {
		d.queue.Add(e, c.(call).due, c.(call).began)
	}
}
