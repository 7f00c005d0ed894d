package summary

import (
	"slices"

	"cepbench/evaluator/record"
)

// ByGravity lists the verdicts from the worst to the best.
var ByGravity = []record.Verdict{
	record.Wrong, record.Failed, record.Unsupported, record.Overloaded, record.BenchLimited,
	record.Interrupted, record.Skipped, record.InProgress, record.Pending, record.OK,
}

func graver(a, b record.Verdict) bool { return slices.Index(ByGravity, a) < slices.Index(ByGravity, b) }

// Rules returns the names of the row's rules.
func (r *Row) Rules() []string {
	var names []string
	for _, s := range r.Repeats {
		if len(s.Rules) > len(names) { // repeats share their rules, but one may have ended before it had them
			names = names[:0]
			for _, rule := range s.Rules {
				names = append(names, rule.Rule)
			}
		}
	}
	return names
}

// RuleVerdict is the rule's worst verdict over the repeats. For a repeat that has no outcome
// for the rule, the repeat's own verdict is used.
func (r *Row) RuleVerdict(name string) record.Verdict {
	judged := r.Judged()
	if len(judged) == 0 {
		return r.Verdict()
	}
	gravest := record.OK
	for _, s := range judged {
		verdict := s.Verdict
		if rule := s.Rule(name); rule != nil {
			verdict = rule.Verdict
		}
		if graver(verdict, gravest) {
			gravest = verdict
		}
	}
	return gravest
}
