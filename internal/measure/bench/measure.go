package bench

import (
	"context"
	"errors"

	"cepbench/cepws"
	"cepbench/evaluator/judge"
	"cepbench/evaluator/record"
	"cepbench/evaluator/spool"
	"cepbench/internal/base/usage"
)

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

	r := &recorder{attempt: a, evidence: e, subjects: subjects}
	restore := usage.RelaxCollector()
	err = r.record(ctx)
	restore()
	if errors.As(err, new(failure)) && e.Received.Err() == nil && ctx.Err() == nil {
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
