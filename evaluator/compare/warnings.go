package compare

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cepbench/evaluator/record"
	"cepbench/evaluator/summary"
)

// warnings lists what could explain a change, other than the engines themselves.
func (c *Comparison) warnings() []string {
	a, b := c.a.Run, c.b.Run
	list := []string{}
	if c.A == c.B {
		list = append(list, "A and B are the same steps")
	}
	if ma, mb := summary.MachineText(a.Machine), summary.MachineText(b.Machine); ma != mb {
		list = append(list, fmt.Sprintf("the machines differ: A ran on %s; B on %s", ma, mb))
	}
	if a.Version != b.Version {
		list = append(list, fmt.Sprintf("cepbench differs: A was measured by %s, B by %s", a.Version, b.Version))
	}
	for i, run := range []*record.Run{a, b} {
		if run.Status != record.Finished {
			list = append(list, fmt.Sprintf("%c is %s", "AB"[i], run.Status))
		}
	}
	where := map[string][]string{}
	for _, step := range c.Steps {
		if step.a == nil || step.b == nil || !step.A.Judged() || !step.B.Judged() {
			continue
		}
		for _, text := range slices.Concat(c.differences(step), caveats("A", step.a), caveats("B", step.b)) {
			where[text] = summary.AppendNew(where[text], step.Scenario+" at "+step.Step)
		}
	}
	for _, text := range slices.Sorted(maps.Keys(where)) {
		list = append(list, fmt.Sprintf("%s (%s)", text, summary.Some(where[text])))
	}
	return list
}

func (c *Comparison) differences(s *Step) []string {
	var list []string
	a, b := s.a.Gravest(), s.b.Gravest()
	if a.InputDigest != b.InputDigest {
		list = append(list, otherInput)
	}
	var names []string
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(a.Conditions)), placement) {
		other, shared := b.Conditions[name]
		if other != a.Conditions[name] && (shared || slices.Contains(placement, name)) {
			names = summary.AppendNew(names, name)
		}
	}
	if names != nil {
		list = append(list, "the conditions differ: "+strings.Join(names, ", "))
	}
	if c.A.Engine == c.B.Engine && !sameTexts(a.Deployed, b.Deployed) {
		list = append(list, "the deployed rules differ")
	}
	for _, f := range c.figures() {
		if len(s.Figures) > 0 && !slices.ContainsFunc(s.Figures, func(c *Change) bool { return c.Figure == f.Name }) {
			list = append(list, f.Title+" is not compared, because A has none")
		}
	}
	return list
}

// sameTexts is true if a side was read without its detail.
func sameTexts(a, b []record.Deployed) bool {
	return len(a) == 0 || len(b) == 0 || slices.Equal(a, b)
}

// caveats returns what limits the meaning of one side's figures.
func caveats(side string, row *summary.Row) []string {
	var list []string
	for _, s := range row.Judged() {
		for _, note := range s.Notes {
			list = summary.AppendNew(list, fmt.Sprintf("in %s, %s", side, note))
		}
		if !s.Steady && s.Results != nil {
			list = summary.AppendNew(list, "in "+side+", the warm-up was shorter than a rule's window")
		}
	}
	if verdictOf(row, "") == record.OK {
		if n := count(row, is(record.Overloaded)); n > 0 {
			list = append(list, fmt.Sprintf("in %s, %d of %d repeats were overloaded, and count as the worst possible", side, n, len(row.Judged())))
		}
		if n := count(row, is(record.BenchLimited)); n > 0 {
			list = append(list, fmt.Sprintf("in %s, %d of %d repeats were bench-limited, and are left out", side, n, len(row.Judged())))
		}
	}
	for _, rule := range summary.Agreements([]*summary.Row{row}, row.Engine) {
		if rule.State == summary.DiffersAccepted {
			list = append(list, fmt.Sprintf("%s has an accepted difference in rule %s: %s", side, rule.Rule, rule.Reason))
		}
	}
	return list
}
