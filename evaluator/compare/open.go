package compare

import (
	"slices"

	"cepbench/evaluator/record"
	"cepbench/evaluator/summary"
)

// An Undecided is a step that needs another repeat.
type Undecided struct {
	Scenario, Step string
	Engines        []string // those whose figures can be compared
	Repeats        int      // so far
}

// StillOpen returns the steps of a run that another repeat may help to decide, against the
// baseline or between the run's engines. The baseline may be nil. Figures are consulted only at
// the counts of Design.Looks, which is what keeps the error rates.
func StillOpen(run, baseline *record.Run, o Options) []Undecided {
	var comparisons []*Comparison
	if baseline != nil {
		comparisons = append(comparisons, Sides(Side{Run: baseline}, Side{Run: run}, o))
	}
	engines := summary.Engines(run)
	for _, a := range engines {
		for _, b := range engines {
			if a != b { // in both orders, because "not worse" settles only one
				comparisons = append(comparisons, Sides(Side{run, a}, Side{run, b}, o))
			}
		}
	}
	tested, open := map[[3]string]bool{}, map[[2]string]bool{}
	for _, c := range comparisons {
		for _, s := range c.Steps {
			if len(s.Figures) == 0 && !s.behindByChance() || c.unlike(s) != "" || c.oneRun() && s.b.Fault() != nil {
				continue
			}
			tested[[3]string{s.Scenario, s.Step, s.b.Engine}] = true
			if slices.ContainsFunc(s.Figures, func(f *Change) bool {
				// A baseline gains no repeats, so one that is far too small leaves nothing to wait for.
				return f.open() && c.design.rates(true).canShow(f.A.Repeats, MostRepeats)
			}) {
				open[[2]string{s.Scenario, s.Step}] = true
			}
		}
	}
	looks := DesignOf(run, o).Looks()
	var list []Undecided
	for _, scenario := range summary.Of(run) {
		for _, step := range scenario.Steps {
			u := Undecided{Scenario: scenario.Name, Step: step}
			for _, row := range scenario.At(step) {
				u.Repeats = max(u.Repeats, len(row.Repeats))
				if tested[[3]string{scenario.Name, step, row.Engine}] {
					u.Engines = append(u.Engines, row.Engine)
				}
			}
			decided := slices.Contains(looks, u.Repeats) && !open[[2]string{scenario.Name, step}]
			if u.Engines != nil && !decided && u.Repeats < MostRepeats {
				list = append(list, u)
			}
		}
	}
	return list
}

// behindByChance reports whether one side is ok, and the other has fallen behind too few times
// to tell that from a pause of the machine.
func (s *Step) behindByChance() bool {
	const enough = 3
	behind := func(v record.Verdict, row *summary.Row) bool {
		return (v == record.Overloaded || v == record.BenchLimited) && len(row.Repeats) < enough
	}
	return s.a != nil && s.b != nil && (s.A == record.OK && behind(s.B, s.b) || s.B == record.OK && behind(s.A, s.a)) && len(s.b.Repeats) < enough
}
