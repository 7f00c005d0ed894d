package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cepbench/evaluator/record"
	"cepbench/evaluator/summary"
)

func (s Side) name() Name { return Name{s.Run.ID, s.Run.Label, s.Engine} }

func (s Side) engines() []string {
	if s.Engine != "" {
		return []string{s.Engine}
	}
	return summary.Engines(s.Run)
}

// pair returns a's steps, then those that only b has.
func pair(a, b Side) []*Step {
	steps := []*Step{}
	known := map[[3]string]*Step{}
	each := func(side Side, set func(*Step, *summary.Row)) {
		for _, row := range summary.Rows(side.Run) {
			key := [3]string{row.Scenario, row.Step, row.Engine}
			if side.Engine != "" {
				if row.Engine != side.Engine {
					continue
				}
				key[2] = ""
			}
			if known[key] == nil {
				known[key] = &Step{Scenario: key[0], Step: key[1], Engine: key[2], A: Absent, B: Absent, Figures: []*Change{}}
				steps = append(steps, known[key])
			}
			set(known[key], row)
		}
	}
	each(a, func(s *Step, row *summary.Row) { s.a, s.A = row, row.Verdict() })
	each(b, func(s *Step, row *summary.Row) { s.b, s.B = row, row.Verdict() })
	return steps
}

// pairCapacities judges searches by their verdicts. Each is a single reading, so its rate
// is shown, but can prove no change.
func pairCapacities(a, b Side) []*Step {
	var steps []*Step
	for _, before := range a.Run.Capacities {
		if a.Engine != "" && before.Engine != a.Engine {
			continue
		}
		step := &Step{Scenario: before.Scenario, Step: "capacity", A: summary.CapacityVerdict(before), B: Absent, Figures: []*Change{}}
		if a.Engine == "" {
			step.Engine = before.Engine
		}
		i := slices.IndexFunc(b.Run.Capacities, func(c record.Capacity) bool {
			return c.Scenario == before.Scenario && c.Step == before.Step && c.Engine == cmp.Or(b.Engine, before.Engine)
		})
		if i >= 0 {
			step.B = summary.CapacityVerdict(b.Run.Capacities[i])
		}
		if step.Result, step.Reason = step.byVerdicts(); step.Result == "" {
			after := b.Run.Capacities[i]
			step.Result, step.Reason = Inconclusive, fmt.Sprintf("%s events/s in A, %s in B (%s); one search each cannot tell that from noise",
				summary.CapacityText(before), summary.CapacityText(after), percent(new(*after.Rate / *before.Rate - 1)))
		}
		steps = append(steps, step)
	}
	return steps
}

// harm ranks the verdicts that say something about an engine.
var harm = map[record.Verdict]int{record.OK: 1, record.Overloaded: 2, record.Unsupported: 2, record.Wrong: 3, record.Failed: 3}

// byVerdicts returns no result if both sides are ok, so that the figures decide.
func (s *Step) byVerdicts() (Result, string) {
	reason := fmt.Sprintf("%s in A, %s in B", s.A, s.B)
	if s.b != nil && !s.b.OK() && s.b.Gravest().Reason != "" {
		reason += ": " + s.b.Gravest().Reason
	}
	switch rule, verdict := s.lostRule(); {
	case s.A == record.OK && s.B == Absent, harm[s.A] > 0 && harm[s.B] > harm[s.A]:
		return Worse, reason
	case rule != "":
		return Worse, fmt.Sprintf("rule %s is ok in A, %s in B", rule, verdict)
	case s.A == record.OK && s.B == record.OK:
		return "", ""
	case s.A == Absent, s.B == Absent:
		return NoChange, reason
	case harm[s.A] == 0, harm[s.B] == 0:
		return Inconclusive, reason
	case s.B == record.OK:
		return Better, reason
	}
	return NoChange, reason
}

// lostRule finds a rule that got worse where its step's verdict does not show it.
func (s *Step) lostRule() (string, record.Verdict) {
	if s.a == nil || s.b == nil {
		return "", ""
	}
	for _, rule := range s.a.Rules() {
		if s.a.RuleVerdict(rule) != record.OK {
			continue
		}
		if s.B == record.OK && !slices.Contains(s.b.Rules(), rule) {
			return rule, Absent
		}
		if now := s.b.RuleVerdict(rule); harm[now] > harm[record.OK] {
			return rule, now
		}
	}
	return "", ""
}

// warnings tells of differences between the sides, other than the engines' own, that
// could explain a change.
func warnings(a, b Side, c *Comparison) []string {
	list := []string{}
	if c.A == c.B {
		list = append(list, "A and B are the same steps")
	}
	if ma, mb := summary.MachineText(a.Run.Machine), summary.MachineText(b.Run.Machine); ma != mb {
		list = append(list, fmt.Sprintf("the machines differ: A ran on %s; B on %s", ma, mb))
	}
	if a.Run.Version != b.Run.Version {
		list = append(list, fmt.Sprintf("cepbench differs: A was measured by %s, B by %s", a.Run.Version, b.Run.Version))
	}
	for i, run := range []*record.Run{a.Run, b.Run} {
		if run.Status != record.Finished {
			list = append(list, fmt.Sprintf("%c is %s", "AB"[i], run.Status))
		}
	}
	where := map[string][]string{}
	for _, step := range c.Steps {
		for _, difference := range step.differences(c) {
			where[difference] = summary.AppendNew(where[difference], step.Scenario+" at "+step.Step)
		}
	}
	for _, difference := range slices.Sorted(maps.Keys(where)) {
		list = append(list, fmt.Sprintf("%s (%s)", difference, summary.Some(where[difference])))
	}
	return list
}

func (s *Step) differences(c *Comparison) []string {
	if s.a == nil || s.b == nil || !s.A.Judged() || !s.B.Judged() {
		return nil
	}
	var list []string
	a, b := s.a.Gravest(), s.b.Gravest()
	if a.InputDigest != b.InputDigest {
		list = append(list, "the input differs: another seed, rate, duration or scenario")
	}
	var names []string
	for name, value := range a.Conditions {
		if other, ok := b.Conditions[name]; ok && other != value {
			names = append(names, name)
		}
	}
	if slices.Sort(names); names != nil {
		list = append(list, "the conditions differ: "+strings.Join(names, ", "))
	}
	if c.A.Engine == c.B.Engine && !sameTexts(a.Deployed, b.Deployed) {
		list = append(list, "the deployed rules differ")
	}
	for i, row := range []*summary.Row{s.a, s.b} {
		for _, rule := range summary.Agreements([]*summary.Row{row}, row.Engine) {
			if rule.State == summary.DiffersAccepted {
				list = append(list, fmt.Sprintf("%c has an accepted difference in rule %s: %s", "AB"[i], rule.Rule, rule.Reason))
			}
		}
	}
	for _, f := range usualFigures {
		if c.Figures == nil && len(s.Figures) > 0 && s.a.Value(f) == nil {
			list = append(list, f.Title+" is not compared, because A has none")
		}
	}
	return list
}

// sameTexts is true where a side was read without its detail.
func sameTexts(a, b []record.Deployed) bool {
	return len(a) == 0 || len(b) == 0 || slices.Equal(a, b)
}
