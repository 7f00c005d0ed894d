package bench

import (
	"context"
	"fmt"

	"cepbench/cepws"
	"cepbench/evaluator/judge"
	"cepbench/internal/lang/rule"
	"cepbench/internal/verify/replay"
)

// consultReference plays the stream that was really sent to a fresh reference engine, after
// the measurement, and makes its results the truth of each rule.
func (a *attempt) consultReference(ctx context.Context, e *judge.Evidence) error {
	name := a.Reference.Name
	in, err := a.Reference.Start(ctx, a.Progress)
	if err != nil {
		return fmt.Errorf("the reference: %w", err)
	}
	defer in.Stop()

	rules := make([]*rule.Rule, len(e.Rules))
	for i, s := range e.Rules {
		rules[i] = s.Rule
	}
	results := map[string][]cepws.Result{}
	job := replay.Job{
		Until: new(int64),
		Emit:  func(r cepws.Result) { results[r.Rule] = append(results[r.Rule], r) },
		Events: func(yield func(*cepws.Event, error) bool) {
			for event := range e.Sent.Events() {
				if !yield(event, nil) {
					return
				}
			}
		},
	}
	for b := range e.Sent.All() {
		if *job.Until = max(*job.Until, b.CompleteThrough); len(b.Events) > 0 {
			*job.Until = max(*job.Until, b.Events[len(b.Events)-1].Time)
		}
	}
	outcomes, err := replay.Engine(ctx, in, rules, job)
	if err != nil {
		return fmt.Errorf("the reference %s: %w", name, err)
	}
	for i, outcome := range outcomes {
		if outcome.Err != nil {
			return &judge.TruthError{Err: fmt.Errorf("the reference %s cannot run the rule %s: %w", name, rules[i].Name, outcome.Err)}
		}
		e.Rules[i].Reference = judge.NewReference(name, outcome.Own, results[rules[i].Name])
	}
	return nil
}
