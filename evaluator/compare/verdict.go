package compare

import (
	"fmt"
	"slices"

	"cepbench/evaluator/record"
	"cepbench/evaluator/summary"
)

// Absent is the verdict of a step that one side does not have.
const Absent record.Verdict = "absent"

// verdictOf is the worst verdict of a row's rule, or of the row for the name "". A few
// overloaded or bench-limited repeats among ok ones may be noise, so such a row counts as ok
// and the test of its figures decides.
func verdictOf(row *summary.Row, rule string) record.Verdict {
	worst := row.RuleVerdict(rule)
	if worst != record.Overloaded && worst != record.BenchLimited {
		return worst
	}
	for _, s := range row.Repeats {
		outcome := s.Rule(rule)
		if s.Verdict == record.OK || outcome != nil && outcome.Verdict == record.OK {
			return record.OK
		}
	}
	return worst
}

// harm ranks the verdicts that say something about an engine.
var harm = map[record.Verdict]int{record.OK: 1, record.Overloaded: 2, record.Unsupported: 2, record.Wrong: 3, record.Failed: 3}

// byVerdicts returns no result if both sides are ok, so that the figures decide.
func (s *Step) byVerdicts() (Result, string) {
	reason := fmt.Sprintf("%s in A, %s in B", s.A, s.B)
	if s.b != nil && s.B != record.OK && s.b.Gravest().Reason != "" {
		reason += ": " + s.b.Gravest().Reason
	}
	rule, verdict := s.lostRule()
	switch {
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

// lostRule finds a rule that got worse although its step's verdict does not show it.
func (s *Step) lostRule() (string, record.Verdict) {
	if s.a == nil || s.b == nil {
		return "", ""
	}
	for _, rule := range s.a.Rules() {
		if verdictOf(s.a, rule) != record.OK {
			continue
		}
		if s.B == record.OK && !slices.Contains(s.b.Rules(), rule) {
			return rule, Absent
		}
		if now := verdictOf(s.b, rule); harm[now] > harm[record.OK] {
			return rule, now
		}
	}
	return "", ""
}

// count returns how many of a row's repeats satisfy a test.
func count(row *summary.Row, test func(*record.Step) bool) (n int) {
	for _, s := range row.Judged() {
		if test(s) {
			n++
		}
	}
	return n
}

func is(v record.Verdict) func(*record.Step) bool {
	return func(s *record.Step) bool { return s.Verdict == v }
}
