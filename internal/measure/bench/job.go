package bench

import (
	"errors"
	"fmt"
	"maps"
	"time"

	"cepbench/cepws"
	"cepbench/driverws/plan"
	"cepbench/engines/catalog"
	"cepbench/evaluator/oracle"
	"cepbench/evaluator/record"
	"cepbench/evaluator/stats"
	"cepbench/internal/measure/scenario"
)

// A Job is one step of a scenario for one engine, once.
type Job struct {
	scenario.Step
	Target *catalog.Target

	// Record says `skipped` until the job runs.
	Record *record.Step

	// Overtime is how long sending may go on past the step's end.
	Overtime time.Duration

	// KeepEngine passes the engine's process on to the next job, which resets it.
	KeepEngine bool

	planned   int64      // events due in the measured interval
	recording *recording // shared by the jobs of one step of a `recorded` source
}

// Length is the time from the job's first event to its last.
func (j *Job) Length() time.Duration { return j.Warmup + j.Duration }

// Jobs lays out every job of the scenarios. Repeats interleave the engines (A B C A B C), so
// that a change in the machine's mood falls on all alike. Its errors are bad input.
func (b *Bench) Jobs(scenarios []*scenario.Scenario, targets []*catalog.Target) ([]*Job, error) {
	var jobs []*Job
	var faults []error
	seen := map[string]bool{}
	for _, s := range scenarios {
		if seen[s.Name] {
			faults = append(faults, fmt.Errorf("two scenarios are called %s", s.Name))
		}
		seen[s.Name] = true
		var templates []*Job
		for _, step := range s.Steps {
			template, err := b.NewJob(s.Name, step, nil)
			templates, faults = append(templates, template), append(faults, err)
		}
		if errors.Join(faults...) == nil {
			jobs = append(jobs, interleave(s, templates, targets)...)
		}
	}
	for _, job := range jobs {
		if err := job.checkFault(); err != nil {
			return nil, err
		}
	}
	return jobs, errors.Join(faults...)
}

func interleave(s *scenario.Scenario, templates []*Job, targets []*catalog.Target) (jobs []*Job) {
	for repeat := 1; repeat <= s.Repeat; repeat++ {
		for i := range len(templates) * len(targets) {
			step, target := i/len(targets), i%len(targets)
			if s.KeepEngine { // one engine at a time, so that no other idles beside it
				step, target = i%len(templates), i/len(templates)
			}
			job := *templates[step]
			job.Target, job.KeepEngine = targets[target], s.KeepEngine && step < len(templates)-1
			job.Record = new(*job.Record)
			job.Record.Engine, job.Record.Repeat = job.Target.Name, repeat
			job.Record.Conditions = maps.Clone(job.Record.Conditions)
			jobs = append(jobs, &job)
		}
	}
	return jobs
}

// NewJob returns the first repeat of one step. Its errors are bad input.
func (b *Bench) NewJob(scenarioName string, step scenario.Step, target *catalog.Target) (*Job, error) {
	summary, err := step.Plan.Summary(step.Warmup)
	if err == nil {
		err = b.checkTruth(step)
	}
	if err != nil {
		return nil, fmt.Errorf("scenario %s, step %q: %w", scenarioName, step.Name, err)
	}
	job := &Job{Step: step, Target: target, Overtime: step.Drain, planned: summary.Events, Record: &record.Step{
		Scenario: scenarioName, Name: step.Name, Repeat: 1, Verdict: record.Skipped,
		Steady: Steady(step), Conditions: map[string]string{},
		WarmupSeconds: step.Warmup.Seconds(), DurationSeconds: step.Duration.Seconds(),
		InputDigest: summary.Digest, OfferedRate: *stats.Round(float64(summary.Events) / step.Duration.Seconds()),
	}}
	maps.Copy(job.Record.Conditions, step.Conditions)
	maps.Copy(job.Record.Conditions, b.Conditions)
	for _, verdict := range step.Allow {
		job.Record.Allow = append(job.Record.Allow, record.Verdict(verdict))
	}
	if target != nil {
		job.Record.Engine = target.Name
	}
	if step.Plan.Source == plan.Recorded {
		job.recording = &recording{spec: step.Plan}
	}
	return job, nil
}

// Window is the longest that a rule of the step remembers an event.
func Window(step scenario.Step) (longest time.Duration) {
	for _, r := range step.Rules {
		if span := r.Span(); span > 0 {
			longest = max(longest, step.Plan.DueAt(step.Plan.EventTime(0)+span))
		}
	}
	return longest
}

// Steady reports whether the engine's state has stopped growing when the measuring begins.
func Steady(step scenario.Step) bool { return step.Warmup >= Window(step) }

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
	expects, err := expectsResult(step)
	if err == nil && !expects {
		err = errors.New("no result is expected in the measured interval, so there would be nothing to check; lengthen the step or raise the rate, or say `expect_nothing: true`")
	}
	return err
}

// expectsResult runs the oracle up to the first result of the measured interval.
func expectsResult(step scenario.Step) (found bool, err error) {
	spec := step.Plan.Direct()
	items, err := spec.Open()
	if err != nil {
		return false, err
	}
	defer items.Close()
	from := spec.EventTime(step.Warmup)
	oracles := make([]*oracle.Oracle, len(step.Rules))
	byType := map[string][]*oracle.Oracle{}
	for i, r := range step.Rules {
		oracles[i] = oracle.New(r, func(result cepws.Result) { found = found || result.Time >= from })
		for _, t := range r.Types {
			byType[t.Name] = append(byType[t.Name], oracles[i])
		}
	}
	for item := items.Next(); item != nil && !found; item = items.Next() {
		for _, o := range byType[item.Event.Type] {
			if err := o.Event(&item.Event); err != nil {
				return false, err
			}
		}
	}
	for _, o := range oracles {
		if !found && err == nil {
			err = o.Advance(spec.EventTime(spec.Length - 1))
		}
	}
	return found, err
}
