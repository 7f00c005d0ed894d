package runner

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"cepbench/evaluator/compare"
	"cepbench/evaluator/record"
	"cepbench/evaluator/runs"
	"cepbench/evaluator/summary"
	"cepbench/internal/base/errkind"
	"cepbench/internal/base/yamlfile"
	"cepbench/internal/measure/bench"
	"cepbench/internal/measure/scenario"
)

// DefaultBudget is how long a run may go on repeating, counted from its start.
const DefaultBudget = 10 * time.Minute

// A Repeater adds rounds to a run until its comparisons are decided or its budget is spent. It
// does so for the scenarios that give no repeat count, if there is a baseline or a second engine.
type Repeater struct {
	Baseline runs.Baseline
	Budget   time.Duration

	design    compare.Design
	scenarios []*scenario.Scenario // those that it repeats
	engines   []string
	templates map[jobKey]*bench.Job // never run

	spent     time.Duration
	took      map[jobKey]time.Duration // the last time
	announced bool
}

type jobKey struct{ scenario, step, engine string }

func keyOf(s *record.Step) jobKey { return jobKey{s.Scenario, s.Name, s.Engine} }

// gated reports whether the run has a baseline, or is the first of a series that will have one.
func (r *Repeater) gated() bool { return r.Baseline.Run != nil || r.Baseline.Rolling }

// Plan takes a run and its jobs before any has run. It refuses a given repeat count that could
// never show a change against the baseline, and notes on log a baseline that is too small.
func (r *Repeater) Plan(run *record.Run, scenarios []*scenario.Scenario, jobs []*bench.Job, log io.Writer) error {
	r.design, r.engines = compare.DesignOf(run, r.Baseline.Options), summary.Engines(run)
	r.templates = map[jobKey]*bench.Job{}
	for _, job := range jobs {
		if job.Record.Repeat == 1 {
			r.templates[keyOf(job.Record)] = job.Again(1)
		}
	}
	var problems []error
	for _, s := range scenarios {
		againstBaseline := r.Baseline.Rolling || r.design.CanShow(r.baselineRepeats(s), compare.MostRepeats)
		if s.Repeats == scenario.UntilDecided && (againstBaseline || len(r.engines) > 1) {
			r.scenarios = append(r.scenarios, s)
		}
		if r.gated() {
			problems = append(problems, r.checkCount(s, log))
		}
	}
	return errkind.BadInput(errors.Join(problems...))
}

// baselineRepeats is zero if there is no baseline, or if it lacks the scenario.
func (r *Repeater) baselineRepeats(s *scenario.Scenario) int {
	if r.Baseline.Run != nil {
		for _, earlier := range summary.Of(r.Baseline.Run) {
			if earlier.Name == s.Name {
				return earlier.Repeats()
			}
		}
	}
	return 0
}

func (r *Repeater) checkCount(s *scenario.Scenario, log io.Writer) error {
	needed, before := r.design.RepeatsNeeded(), r.baselineRepeats(s)
	if before == 0 && !r.Baseline.Rolling {
		return nil
	}
	if s.Repeats == scenario.AsGiven && s.Repeat < needed && !r.design.CanShow(before, s.Repeat) {
		return fmt.Errorf("scenario %s: with %s, no change against the baseline could ever be shown; that needs at least %d repeats on each side. "+
			"Give that many or, to repeat until the comparison is decided, no count", s.Name, summary.Plural(s.Repeat, "repeat"), needed)
	}
	if before > 0 && before < needed {
		fmt.Fprintf(log, "note: the baseline has %s of %s, so its figures may stay undecided; a comparison needs at least %d repeats on each side\n",
			summary.Plural(before, "repeat"), s.Name, needed)
	}
	return nil
}

// Active reports whether rounds may be added.
func (r *Repeater) Active() bool { return len(r.scenarios) > 0 }

// Steps returns the number of steps for a display: those planned, or zero if there may be more.
func (r *Repeater) Steps(planned int) int {
	if r.Active() {
		return 0
	}
	return planned
}

// Estimate returns about how long a run takes if it is decided as early as it can be, and if it
// stays undecided. planned is the estimate for the jobs that it starts with.
func (r *Repeater) Estimate(planned time.Duration) (least, most time.Duration) {
	var round time.Duration
	for key, job := range r.templates {
		if slices.ContainsFunc(r.scenarios, func(s *scenario.Scenario) bool { return s.Name == key.scenario }) {
			round += job.Estimate()
		}
	}
	if round == 0 {
		return planned, planned
	}
	affordable, toFirstLook := int(max(r.Budget-planned, 0)/round), r.design.Looks()[0]-1
	if r.gated() {
		affordable = max(affordable, toFirstLook)
	}
	return planned + round*time.Duration(min(affordable, toFirstLook)), planned + round*time.Duration(min(affordable, compare.MostRepeats-1))
}

// Timed calls do, which carries out the job, and charges its wall time to the budget.
func (r *Repeater) Timed(job *bench.Job, do func() error) error {
	began := time.Now()
	err := do()
	took := time.Since(began)
	if r.took == nil {
		r.took = map[jobKey]time.Duration{}
	}
	r.spent, r.took[keyOf(job.Record)] = r.spent+took, took
	return err
}

// JobFor returns the job of a step that an earlier process added to the run, or nil if there is no such step.
func (r *Repeater) JobFor(step *record.Step) *bench.Job { return r.job(keyOf(step), step.Repeat) }

func (r *Repeater) job(key jobKey, repeat int) *bench.Job {
	template := r.templates[key]
	if template == nil {
		return nil
	}
	job := template.Again(repeat)
	job.Record.Sequential = repeat >= r.design.Looks()[0]
	return job
}

// AddRound appends one more repeat of each undecided step to the run and its store, and returns
// the new jobs. It returns none when the run is over. Against a baseline the budget does not
// count until the first look, because a run that stops earlier could never report a regression.
func (r *Repeater) AddRound(b *bench.Bench, run *record.Run) ([]*bench.Job, error) {
	jobs := r.nextRound(run)
	var cost time.Duration
	for _, job := range jobs {
		cost += cmp.Or(r.took[keyOf(job.Record)], job.Estimate())
	}
	budget := yamlfile.FormatDuration(r.Budget)
	required := r.gated() && slices.ContainsFunc(jobs, func(job *bench.Job) bool { return job.Record.Repeat <= r.design.Looks()[0] })
	switch {
	case len(jobs) == 0:
		return nil, nil
	case !required && r.spent+cost > r.Budget:
		fmt.Fprintf(b.Progress, "note: another round would pass the budget of %s, so the repeats end here; --budget allows more\n", budget)
		return nil, nil
	case !r.announced:
		r.announced = true
		fmt.Fprintf(b.Progress, "note: repeating until decided, within a budget of %s; a round takes about %v, and --repeat sets a fixed count\n",
			budget, cost.Round(100*time.Millisecond))
	}
	for _, job := range jobs {
		if err := b.Store.SaveStep(run.ID, len(run.Steps), job.Record); err != nil {
			return nil, err
		}
		run.Steps = append(run.Steps, job.Record)
	}
	return jobs, nil
}

func (r *Repeater) nextRound(run *record.Run) (jobs []*bench.Job) {
	if !r.Active() {
		return nil
	}
	baseline, options := r.Baseline.Run, r.Baseline.Options
	if baseline == nil && r.Baseline.Rolling {
		baseline = new(*run) // it repeats until it would pass against a run just like it
	}
	open := compare.StillOpen(run, baseline, options)
	for _, s := range r.scenarios {
		steps := slices.DeleteFunc(slices.Clone(open), func(u compare.Undecided) bool { return u.Scenario != s.Name })
		if s.KeepEngine {
			jobs = append(jobs, r.wholeScenario(s, steps)...)
			continue
		}
		for _, u := range steps {
			for _, engine := range inTurn(u.Engines, u.Repeats+1) {
				jobs = append(jobs, r.job(jobKey{s.Name, u.Step, engine}, u.Repeats+1))
			}
		}
	}
	return jobs
}

// wholeScenario repeats every step if any is undecided, because one engine process serves them all.
func (r *Repeater) wholeScenario(s *scenario.Scenario, undecided []compare.Undecided) (jobs []*bench.Job) {
	if len(undecided) == 0 {
		return nil
	}
	repeat := undecided[0].Repeats + 1
	for _, engine := range inTurn(r.engines, repeat) {
		if slices.ContainsFunc(undecided, func(u compare.Undecided) bool { return slices.Contains(u.Engines, engine) }) {
			for _, step := range s.Steps {
				jobs = append(jobs, r.job(jobKey{s.Name, step.Name, engine}, repeat))
			}
		}
	}
	return jobs
}

// inTurn reverses the engines in every second round, so that none gains from going first.
func inTurn(engines []string, repeat int) []string {
	engines = slices.Clone(engines)
	if repeat%2 == 0 {
		slices.Reverse(engines)
	}
	return engines
}
