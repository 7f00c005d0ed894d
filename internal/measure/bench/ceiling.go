package bench

import (
	"context"
	"fmt"
	"time"

	"cepbench/driverws/plan"
	"cepbench/evaluator/record"
	"cepbench/internal/lang/rule"
)

// nearCeiling is the share of the bench's ceiling above which a rate says nothing about the
// engine.
const nearCeiling = 0.8

// blameCeiling turns `overloaded` into `bench-limited` if the bench could hardly have gone faster.
func (b *Bench) blameCeiling(ctx context.Context, job *Job) error {
	step := job.Record
	reason, err := b.NearCeiling(ctx, job, *step.AchievedRate, Held)
	if reason == "" {
		return err
	}
	for i := range step.Rules {
		if r := &step.Rules[i]; r.Verdict == record.Overloaded {
			r.Verdict, r.Reason = record.BenchLimited, r.Reason+", but "+reason
		}
	}
	step.Conclude()
	return nil
}

// Held reports whether a step was ok and delivered its rate. In a short step, the verdict
// alone would let a backlog grow.
func Held(step *record.Step) bool {
	return step.Verdict == record.OK && *step.AchievedRate >= 0.98*step.OfferedRate
}

// NearCeiling returns why the bench may be what limits the job to rate, or "". The calibration
// is for one kind of event, so unless it settles the matter, the job's own events are sent
// through the passthrough engine a quarter faster, and must pass there.
func (b *Bench) NearCeiling(ctx context.Context, job *Job, rate float64, passes func(*record.Step) bool) (string, error) {
	if b.Ceiling != nil && job.Target.Local() {
		if ceiling := b.Ceiling(job.Batch); ceiling > 0 && rate >= nearCeiling*ceiling {
			return fmt.Sprintf("%.0f events/s is near the bench's calibrated ceiling of %.0f", rate, ceiling), nil
		}
	}
	if b.Passthrough == nil || rate < 1 {
		return "", nil
	}
	probe, err := b.probe(job, rate/nearCeiling)
	if err != nil {
		return "", err
	}
	a := &attempt{Bench: &Bench{Progress: b.Progress}, Job: probe}
	defer a.release()
	if err := a.run(ctx); err != nil {
		return "", err
	}
	if probe.Record.Verdict == record.Failed {
		job.Record.Notes = append(job.Record.Notes, "the bench could not check its own ceiling: "+probe.Record.Reason)
		return "", nil
	}
	if passes(probe.Record) {
		return "", nil
	}
	return fmt.Sprintf("even an engine that does nothing did not hold %.0f events/s here", probe.Record.OfferedRate), nil
}

// probe returns a short job for the passthrough engine, on the job's host, which echoes the type
// of event that ends the job's first rule.
func (b *Bench) probe(job *Job, rate float64) (*Job, error) {
	step := job.Step
	step.Warmup, step.Duration, step.ExpectNothing, step.Fault = 500*time.Millisecond, 2*time.Second, true, nil
	step.Plan = step.Plan.Direct().WithRate(rate)
	step.Plan.Length, step.Plan.Arrivals = step.Warmup+step.Duration, plan.Arrivals{}
	if types := step.Rules[0].Types; len(types) > 0 {
		last := types[len(types)-1]
		last.Fields = nil
		step.Rules = []*rule.Rule{{Name: "echo", From: last.Name, By: rule.IDField, Types: append(types[:0:0], last)}}
	}
	passthrough := *b.Passthrough
	passthrough.Host = job.Target.Host
	probe, err := b.NewJob("ceiling", step, &passthrough)
	if err == nil {
		probe.Overtime = time.Second
	}
	return probe, err
}
