package bench

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"cepbench/cepws"
	"cepbench/internal/cepclient"
	"cepbench/internal/contract"
	"cepbench/internal/evaluator/judge"
	"cepbench/internal/evaluator/record"
	"cepbench/internal/replay"
	"cepbench/internal/sender"
	"cepbench/internal/spool"
)

// lead is the time between setting a step's start and that start, in which the driver and
// the sampler get ready.
const lead = 30 * time.Millisecond

// measure sends the step, drains the engine, and has the recordings judged.
func (a *attempt) measure(ctx context.Context, subjects []subject) (err error) {
	e := &judge.Evidence{
		Warmup: a.Warmup, Length: a.Length(), LagLimit: a.LagLimit, DueAt: a.Plan.DueAt, Planned: a.planned,
		Watermark: a.engine.Has(cepws.FeatureWatermark), Fields: a.Fields,
	}
	if e.Sent, err = spool.NewSent(); err != nil {
		return err
	}
	defer e.Sent.Close()
	if e.Received, err = spool.NewReceived(); err != nil {
		return err
	}
	defer e.Received.Close()
	if a.recording != nil {
		if err := a.recording.make(ctx); err != nil {
			return err
		}
	}
	runtime.GC() // so that no step pays for the judging of the last

	r := &recorder{attempt: a, evidence: e, span: replay.Span(rulesOf(subjects)...)}
	if err := r.record(ctx); errors.As(err, new(failure)) && e.Received.Err() == nil && ctx.Err() == nil {
		e.Failure = err.Error()
	} else if err != nil {
		return errors.Join(e.Received.Err(), err)
	}
	for _, s := range subjects {
		e.Rules = append(e.Rules, s.Subject)
	}
	if a.Reference != nil {
		if err := a.consultReference(ctx, e); err != nil {
			return err
		}
	}
	if a.behind, err = judge.Step(ctx, e, a.Record); err != nil {
		return err
	}
	r.sampler.report(a.Record, a.Warmup, a.Length())
	if a.Record.Verdict == record.OK && a.Record.Results.Expected == 0 && !a.ExpectNothing {
		a.Record.Verdict, a.Record.Reason = record.Skipped, "no result was expected in the measured interval, so nothing was checked"
	}
	return nil
}

// A recorder is the part of a step in which time matters.
type recorder struct {
	*attempt
	evidence *judge.Evidence
	span     int64 // the final advance of time
	sampler  sampler

	undelivered int64 // by the last Flush

	start       atomic.Pointer[time.Time]
	lastArrival atomic.Int64 // since start
}

func (r *recorder) record(ctx context.Context) error {
	r.start.Store(new(time.Now()))
	subscribing, cancel := within(ctx, r.Drain)
	defer cancel()
	subscription, err := r.engine.Listen(subscribing, func(results []contract.Result, arrived time.Time) error {
		at := arrived.Sub(*r.start.Load())
		r.lastArrival.Store(int64(at))
		return r.evidence.Received.Add(results, at)
	})
	if err != nil {
		return failed("Subscribe", err)
	}
	defer func() {
		subscription.Close()
		r.evidence.ReceiverBusy = subscription.Tally().Busy
	}()
	out := &sender.Sender{To: r.engine, Name: uuid.NewString(), Log: r.evidence.Sent, Patience: r.Drain}
	if err := out.Connect(ctx); err != nil {
		return blameEngine(err)
	}
	out.Start = time.Now().Add(lead)
	r.start.Store(&out.Start)

	r.sampler = sampler{engine: r.engine, local: r.Target.Local(), start: out.Start}
	stopSampling := r.sampler.begin(ctx, r.Warmup, r.Length())
	finished, err := r.send(ctx, out)
	stopSampling(err == nil)
	if err != nil {
		return blameEngine(err)
	}
	r.evidence.Unsent, r.evidence.ShedInWarmup = !finished, r.sampler.at(r.Warmup).stats.EventsShed
	return r.drain(ctx, out, subscription)
}

func blameEngine(err error) error {
	if errors.As(err, new(*sender.EngineError)) {
		return failure{err}
	}
	return err
}

// drain gets out every result that the engine still owes, by a deadline.
func (r *recorder) drain(ctx context.Context, out *sender.Sender, subscription *cepclient.Subscription) error {
	// The live heap is read while the rules' windows are still full. But the collection that
	// it takes would delay results under way, so those are waited for first.
	if err := r.flush(ctx, subscription); err != nil {
		return err
	}
	stats, err := r.stats(ctx, true)
	if err != nil {
		return err
	}
	r.Record.HeapBytes = stats.HeapBytes
	if !r.evidence.Undrained {
		if err := out.Finish(ctx, r.span); err != nil {
			return blameEngine(err)
		}
		if err := r.flush(ctx, subscription); err != nil {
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
func (r *recorder) flush(ctx context.Context, subscription *cepclient.Subscription) error {
	flushed, err := subscription.Flush(ctx, r.Drain)
	r.undelivered = flushed.Undelivered
	silence := time.Since(*r.start.Load()) - time.Duration(r.lastArrival.Load())
	switch refusal := subscription.Tally().Refusal; {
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
