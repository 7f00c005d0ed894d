package bench

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"cepbench/cepws"
	"cepbench/driverws/sender"
	"cepbench/engines/session"
	"cepbench/evaluator/judge"
	"cepbench/evaluator/match"
	"cepbench/evaluator/record"
	"cepbench/internal/lang/sequencer"
	"cepbench/internal/verify/replay"
)

// sequencing returns nil for a job whose events are in time order. An engine that a fault may
// restart would forget its watermark, so the bench keeps that itself.
func (j *Job) sequencing(engine *session.Session) *sender.Sequencing {
	engine.Delegate(nil) // it may have been kept from a step with a lateness
	if j.Order == nil {
		return nil
	}
	return &sender.Sequencing{Policy: *j.Order, MaxBatch: j.Batch, Delegated: j.Fault == nil && engine.Delegate(j.Order)}
}

// watermarkDelay is how long after the step's start the watermark reaches its first event.
func (j *Job) watermarkDelay() time.Duration {
	if j.Order == nil {
		return 0
	}
	return j.Plan.DueAt(j.Plan.EventTime(0) + j.Order.Lateness)
}

// reportLateData completes the record that the judge has begun with the added latency.
func (a *attempt) reportLateData(ctx context.Context, q *sender.Sequencing, step *record.Step) error {
	late := step.LateData
	late.LatenessMillis, late.Late, late.OwnWatermark = q.Policy.Lateness, string(q.Policy.Late), q.Delegated
	late.Events, late.LateEvents = q.Arrived, q.Late
	if delay := a.job.watermarkDelay(); delay > a.job.Warmup && a.job.Plan.HasPast() {
		step.Notes = append(step.Notes, fmt.Sprintf("the watermark reaches the first event only after %v, so the warm-up is too short for this lateness", delay))
	}
	var whole record.Counts
	for _, r := range step.Rules {
		whole.Add(*r.WholeStep)
	}
	if whole != (record.Counts{Expected: whole.Correct, Correct: whole.Correct}) || a.account.failure != nil {
		return nil
	}
	sorted, err := a.againstSorted(ctx)
	if sorted != nil {
		late.Sorted, late.Quality = sorted, judge.Quality(*sorted)
	}
	return err
}

// againstSorted plays the job's plan to its truth twice, under the job's policy and fully sorted,
// and compares the results. The engine has been seen to equal the first. It returns nil if a rule
// did not run to the end.
func (a *attempt) againstSorted(ctx context.Context) (*record.Counts, error) {
	rules, indexes := a.rules(), map[string]int{}
	comparisons := make([]match.Comparison, len(rules))
	for i, r := range rules {
		indexes[r.Name] = i
		comparisons[i] = match.Comparison{Parts: match.Parts{Time: true, Key: true, Events: true, Output: true}, Rule: r, Fields: a.bench.Fields}
	}
	tally := match.NewTally(comparisons)
	defer tally.Close()

	// Of the last events, those that were delayed most never arrive, so they would flatter the policy.
	spec, last := a.job.Plan.Direct(), int64(math.MaxInt64)
	if spec.Disorder.Share > 0 {
		last = spec.EventTime(spec.Length - spec.Disorder.UpTo)
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	for side, order := range []*sequencer.Policy{match.Expected: &sequencer.Sorted, match.Received: a.job.Order} {
		outcomes, err := a.playOnTruth(ctx, replay.Job{Events: spec.Events(), Order: order, Emit: func(r cepws.Result) {
			if r.Time > last {
				return
			}
			if err := tally.Add(indexes[r.Rule], match.Side(side), &r, r.Time); err != nil {
				fail(err)
			}
		}})
		if err != nil || slices.ContainsFunc(outcomes, func(o replay.Outcome) bool { return o.Err != nil }) {
			return nil, err
		}
	}
	counts, err := tally.Count(ctx)
	if err != nil {
		return nil, err
	}
	var total record.Counts
	for _, c := range counts {
		total.Add(record.Counts{
			Expected: int64(c.Correct + c.Missing), Correct: int64(c.Correct),
			Missing: int64(c.Missing), Duplicate: int64(c.Duplicate), Spurious: int64(c.Spurious),
		})
	}
	return &total, nil
}

func (a *attempt) playOnTruth(ctx context.Context, job replay.Job) ([]replay.Outcome, error) {
	if a.bench.Reference == nil {
		return replay.Oracle(ctx, a.rules(), job)
	}
	return a.playOnReference(ctx, job)
}
