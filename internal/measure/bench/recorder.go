package bench

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"cepbench/cepws/client"
	"cepbench/driverws/sender"
	"cepbench/evaluator/judge"
	"cepbench/evaluator/record"
	"cepbench/internal/verify/replay"
	"cepbench/internal/wire/contract"
)

// lead is the time between setting a step's start and that start, in which the driver and
// the sampler get ready.
const lead = 30 * time.Millisecond

// A recorder is the part of a step in which time matters.
type recorder struct {
	*attempt
	subjects     []subject
	evidence     *judge.Evidence
	subscription *client.Subscription
	sampler      sampler

	grace       time.Duration // added to the sender's deadlines for a fault
	undelivered int64         // by the last Flush

	start       atomic.Pointer[time.Time]
	lastArrival atomic.Int64 // since start
}

func (r *recorder) record(ctx context.Context) error {
	r.start.Store(new(time.Now()))
	out := &sender.Sender{To: r.engine, Name: uuid.NewString(), Log: r.evidence.Sent}
	var middleware func(http.Handler) http.Handler
	if r.Fault != nil {
		s := &saboteur{recorder: r}
		out.To, middleware, r.grace = s, s.beforeSubscriber, s.grace()
	}
	if err := r.subscribe(ctx, middleware); err != nil {
		return err
	}
	defer func() {
		r.subscription.Close()
		r.evidence.ReceiverBusy = r.subscription.Tally().Busy
	}()
	out.Patience = r.Drain + r.grace
	if err := out.Connect(ctx); err != nil {
		return blameEngine(err)
	}
	out.Start = time.Now().Add(lead)
	r.start.Store(&out.Start)

	r.sampler.engine.Store(r.engine)
	r.sampler.local, r.sampler.start = r.Target.Local(), out.Start
	stopSampling := r.sampler.begin(ctx, r.Warmup, r.Length())
	finished, err := r.send(ctx, out)
	stopSampling(err == nil)
	if err != nil {
		return blameEngine(err)
	}
	r.evidence.Unsent, r.evidence.ShedInWarmup = !finished, r.sampler.at(r.Warmup).stats.EventsShed
	return r.drain(ctx, out)
}

func (r *recorder) subscribe(ctx context.Context, middleware func(http.Handler) http.Handler) error {
	ctx, cancel := within(ctx, r.Drain)
	defer cancel()
	subscription, err := r.engine.ListenBehind(ctx, func(results []contract.Result, arrived time.Time) error {
		at := arrived.Sub(*r.start.Load())
		r.lastArrival.Store(int64(at))
		return r.evidence.Received.Add(results, at)
	}, middleware)
	if err != nil {
		return failed("Subscribe", err)
	}
	r.subscription = subscription
	return nil
}

func blameEngine(err error) error {
	if errors.As(err, new(*sender.EngineError)) {
		return failure{err}
	}
	return err
}

// drain gets out every result that the engine still owes, by a deadline.
func (r *recorder) drain(ctx context.Context, out *sender.Sender) error {
	// The live heap is read while the rules' windows are still full. But the collection that
	// it takes would delay results under way, so those are waited for first.
	if err := r.flush(ctx); err != nil {
		return err
	}
	stats, err := r.stats(ctx, true)
	if err != nil {
		return err
	}
	r.Record.HeapBytes = stats.HeapBytes
	if !r.evidence.Undrained {
		if err := out.Finish(ctx, replay.Span(rulesOf(r.subjects)...)); err != nil {
			return blameEngine(err)
		}
		if err := r.flush(ctx); err != nil {
			return err
		}
	}
	if stats, err = r.stats(ctx, false); err != nil {
		return err
	}
	r.evidence.Loss = record.Loss{Late: stats.EventsLate, Shed: stats.EventsShed, Undelivered: r.undelivered}
	return nil
}

func (r *recorder) stats(ctx context.Context, collect bool) (contract.Stats, error) {
	ctx, cancel := within(ctx, r.Drain+5*time.Second)
	defer cancel()
	stats, err := r.engine.GetStats(ctx, collect)
	if err != nil {
		return stats, failed("GetStats", err)
	}
	return stats, nil
}

// flush tells an engine that is slow, whose results are still coming, from one that hangs.
func (r *recorder) flush(ctx context.Context) error {
	flushed, err := r.subscription.Flush(ctx, r.Drain)
	r.undelivered = flushed.Undelivered
	silence := time.Since(*r.start.Load()) - time.Duration(r.lastArrival.Load())
	switch refusal := r.subscription.Tally().Refusal; {
	case refusal != nil:
		return failed("a Notify broke the contract (docs/contract.md)", refusal)
	case err != nil:
		return failed("Flush", err)
	case !flushed.Complete && silence > r.Drain/2:
		return failure{fmt.Errorf("the engine did not drain within %v, and its results had stopped", r.Drain)}
	}
	r.evidence.Undrained = !flushed.Complete
	return nil
}
