package bench

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"cepbench/cepws"
	"cepbench/driverws/plan"
	"cepbench/driverws/sender"
	"cepbench/evaluator/oracle"
	"cepbench/internal/measure/scenario"
)

// checkTruth refuses a step that could pass without the engine having been checked.
func (b *Bench) checkTruth(step scenario.Step) error {
	if b.Reference != nil {
		return nil // what it gives is known only afterwards
	}
	for _, r := range step.Rules {
		if r.TextOnly() {
			return fmt.Errorf("the rule %s exists only in an engine's own language, so the oracle cannot judge it; name an engine to take as the truth with --reference", r.Name)
		}
	}
	if step.ExpectNothing {
		return nil
	}
	expects, err := expectsResult(step, step.Plan.Direct().InOrder())
	// A long pattern or window may give its results only thanks to the events before the step. If
	// there are too many to try, the step itself will show.
	if length := planFilling(&step).length; err == nil && !expects && length > 0 {
		const tried = 5_000_000
		if held(&step, length) > tried {
			return nil
		}
		expects, err = expectsResult(step, step.Plan.Before(length), step.Plan.Direct().InOrder())
	}
	if err == nil && !expects {
		err = errors.New("no result is expected in the measured interval, so there would be nothing to check; lengthen the step or raise the rate, or say `expect_nothing: true`")
	}
	return err
}

// expectsResult runs the oracle over plans that follow one another, up to the first result of the
// measured interval. The last plan is the step's.
func expectsResult(step scenario.Step, plans ...plan.Spec) (found bool, err error) {
	from := int64(math.MaxInt64)
	oracles := make([]*oracle.Oracle, len(step.Rules))
	byType := map[string][]*oracle.Oracle{}
	for i, r := range step.Rules {
		oracles[i] = oracle.New(r, func(result cepws.Result) { found = found || result.Time >= from })
		for _, t := range r.Types {
			byType[t.Name] = append(byType[t.Name], oracles[i])
		}
	}
	var at sender.Position
	for i, spec := range plans {
		shift := at.ShiftFor(spec.EventTime(0), period(step.Rules))
		if i == len(plans)-1 {
			from = spec.EventTime(step.Warmup) + shift.Time
		}
		items, err := spec.Open()
		if err != nil {
			return false, err
		}
		for item := items.Next(); item != nil && !found && err == nil; item = items.Next() {
			e := item.Event
			e.Seq, e.Time = e.Seq+shift.Seq, e.Time+shift.Time
			at.Seq = e.Seq
			for _, o := range byType[e.Type] {
				err = cmp.Or(err, o.Event(&e))
			}
		}
		if err = cmp.Or(err, items.Close()); err != nil {
			return false, err
		}
		at.Time = spec.EventTime(spec.Length-1) + shift.Time
	}
	for _, o := range oracles {
		if !found && err == nil {
			err = o.Advance(at.Time)
		}
	}
	return found, err
}
