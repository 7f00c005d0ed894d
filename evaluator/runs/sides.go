package runs

import (
	"slices"
	"strings"

	"cepbench/evaluator/compare"
	"cepbench/evaluator/store"
	"cepbench/evaluator/summary"
	"cepbench/internal/base/errkind"
)

// A Pair names the two sides of a comparison. An empty engine means all engines of that run.
type Pair struct {
	Runs, Engines [2]string
}

// Resolve says whether two names are runs or engines. They are engines of the newest run that
// has both, unless both are also labels of runs.
func (s *Source) Resolve(names [2]string) (Pair, error) {
	if isExport(names[0]) || isExport(names[1]) {
		return Pair{Runs: names}, nil
	}
	db, err := s.Open()
	if err != nil {
		return Pair{}, err
	}
	entries, err := db.List()
	if err != nil {
		return Pair{}, err
	}
	isLabel := func(name string) bool {
		return slices.ContainsFunc(entries, func(e *store.Entry) bool { return e.Label == name })
	}
	i := slices.IndexFunc(entries, func(e *store.Entry) bool {
		return slices.Contains(e.Engines, names[0]) && slices.Contains(e.Engines, names[1])
	})
	if i < 0 || isLabel(names[0]) && isLabel(names[1]) {
		return Pair{Runs: names}, nil
	}
	return Pair{Runs: [2]string{entries[i].ID, entries[i].ID}, Engines: names}, nil
}

// Compare loads both sides and compares the second against the first.
func (s *Source) Compare(p Pair, o compare.Options) (_ *compare.Comparison, err error) {
	var sides [2]compare.Side
	for i, engine := range p.Engines {
		sides[i].Engine = engine
		if i == 1 && p.Runs[1] == p.Runs[0] {
			sides[1].Run = sides[0].Run // a pipe can be read only once
		} else if sides[i].Run, err = s.Load(p.Runs[i]); err != nil {
			return nil, err
		}
		if has := summary.Engines(sides[i].Run); engine != "" && !slices.Contains(has, engine) {
			return nil, errkind.BadInputf("run %s has no engine %q; it has %s", p.Runs[i], engine, strings.Join(has, ", "))
		}
	}
	return compare.Sides(sides[0], sides[1], o), nil
}
