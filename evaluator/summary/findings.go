package summary

import (
	"fmt"
	"slices"
	"strings"

	"cepbench/evaluator/record"
)

// A Finding is one way in which an engine's steps were not ok, or differed in an accepted way.
// Repeats with the same kinds of problem share one, and so do steps with the same reasons.
type Finding struct {
	Engine string
	Steps  []string

	// Repeats lists those that had the problem. It is nil if all did.
	Repeats []int

	// Mark is the verdict, or Accepted.
	Mark    string
	Allowed bool // by the scenario
	Reasons []string

	// Example is the repeat whose reasons, mismatches and log are shown.
	Example *record.Step

	repeated bool // the row has several repeats
	count    int  // how many of them share the finding
}

// Findings explains the repeats that are not ok or have an accepted difference, apart from
// those that never started.
func (s *Scenario) Findings() []*Finding {
	var findings []*Finding
	for _, row := range s.Rows {
		for _, f := range findingsOf(row) {
			i := slices.IndexFunc(findings, func(g *Finding) bool {
				return g.Engine == f.Engine && g.Mark == f.Mark && g.Allowed == f.Allowed && slices.Equal(g.Reasons, f.Reasons) && slices.Equal(g.Repeats, f.Repeats)
			})
			if i < 0 {
				findings = append(findings, f)
			} else {
				findings[i].Steps = append(findings[i].Steps, row.Step)
			}
		}
	}
	return findings
}

func findingsOf(row *Row) []*Finding {
	var findings []*Finding
	byKind := map[string]*Finding{}
	for _, s := range row.Repeats {
		mark := string(s.Verdict)
		switch {
		case s.Verdict == record.OK && hasAccepted(s):
			mark = Accepted
		case s.Verdict == record.OK, !s.Verdict.Judged() && s.Verdict != record.Interrupted && s.Reason == "":
			continue
		}
		kind := problemKind(s)
		if byKind[kind] == nil {
			byKind[kind] = &Finding{
				Engine: s.Engine, Steps: []string{s.Name}, Mark: mark, Allowed: allowed(s), Reasons: Reasons(s), Example: s, repeated: len(row.Repeats) > 1,
			}
			findings = append(findings, byKind[kind])
		}
		byKind[kind].Repeats = append(byKind[kind].Repeats, s.Repeat)
	}
	for _, f := range findings {
		f.count = len(f.Repeats)
		if f.count == len(row.Repeats) {
			f.Repeats = nil
		}
	}
	return findings
}

// problemKind is equal for two repeats whose problems differ only in their numbers.
func problemKind(s *record.Step) string {
	var kind strings.Builder
	kind.WriteString(string(s.Verdict))
	if s.Verdict == record.Failed {
		kind.WriteString(s.Reason)
	}
	for _, r := range s.Rules {
		fmt.Fprint(&kind, "|", r.Verdict)
		if c := r.WholeStep; c != nil && (r.Verdict == record.Wrong || r.Accepted != "") {
			fmt.Fprint(&kind, c.Missing > 0, c.Duplicate > 0, c.Spurious > 0, r.Results.Mismatched() > 0)
		}
	}
	return kind.String()
}

// allowed reports whether the scenario allows the step's verdict and that of each of its rules.
func allowed(s *record.Step) bool {
	return slices.Contains(s.Allow, s.Verdict) && !slices.ContainsFunc(s.Rules, func(r record.RuleOutcome) bool {
		return r.Verdict != record.OK && !slices.Contains(s.Allow, r.Verdict)
	})
}

// Heading names the engine, the verdict, the steps and the repeats.
func (f *Finding) Heading() string {
	what := f.Mark
	if f.Mark == Accepted {
		what = "accepted difference"
	} else if f.Allowed {
		what += " (allowed)"
	}
	heading := fmt.Sprintf("%s: %s at %s", f.Engine, what, Some(f.Steps))
	var numbers []string
	for _, n := range f.Repeats {
		numbers = append(numbers, fmt.Sprint(n))
	}
	switch {
	case !f.repeated:
		return heading
	case f.count == 1:
		return heading + ", in repeat " + numbers[0]
	case f.Repeats == nil:
		return fmt.Sprintf("%s, in every repeat (shown: repeat %d)", heading, f.Example.Repeat)
	}
	return fmt.Sprintf("%s, in repeats %s (shown: repeat %d)", heading, And(numbers), f.Example.Repeat)
}

// Mismatches returns the samples of what differed, one of each rule and kind before any
// second. It leaves out those that a reported loss explains.
func (f *Finding) Mismatches() []record.Mismatch {
	var first, further []record.Mismatch
	seen := map[[2]string]bool{}
	for _, m := range f.Example.Mismatches {
		rule, key := f.Example.Rule(m.Result.Rule), [2]string{m.Result.Rule, m.Kind}
		switch {
		case rule != nil && rule.Accepted == "" && (rule.Verdict == record.Overloaded || rule.Verdict == record.BenchLimited):
		case seen[key]:
			further = append(further, m)
		default:
			first, seen[key] = append(first, m), true
		}
	}
	return append(first, further...)
}

// Reasons says why a step is not ok, and which differences were accepted. Rules with the
// same reason share a line.
func Reasons(step *record.Step) []string {
	var texts []string
	rules := map[string][]string{}
	add := func(rule, text string) {
		texts, rules[text] = AppendNew(texts, text), append(rules[text], rule)
	}
	explained := false
	for _, r := range step.Rules {
		if r.Accepted != "" && r.WholeStep != nil {
			add(r.Rule, fmt.Sprintf("%s; accepted: %s", DifferenceText(*r.WholeStep), r.Accepted))
		}
		if r.Verdict == record.OK {
			continue
		}
		text := r.Reason + whenWrong(r)
		if r.Verdict != step.Verdict {
			text = string(r.Verdict) + ": " + text
		}
		add(r.Rule, text)
		explained = explained || r.Verdict == step.Verdict && strings.HasSuffix(step.Reason, r.Reason)
	}
	var reasons []string
	if step.Reason != "" && !explained {
		reasons = append(reasons, step.Reason)
	}
	for _, text := range texts {
		switch names := rules[text]; len(names) {
		case len(step.Rules):
		case 1:
			text = "rule " + names[0] + ": " + text
		default:
			text = "rules " + And(names) + ": " + text
		}
		reasons = append(reasons, text)
	}
	return reasons
}

// whenWrong says whether a wrong rule's mismatches lay in the measured interval.
func whenWrong(r record.RuleOutcome) string {
	if r.Verdict != record.Wrong || r.WholeStep.Mismatched() == 0 {
		return ""
	}
	const outside = "in priming, the warm-up or after the last event, which count too"
	switch all, measured := r.WholeStep.Mismatched(), r.Results.Mismatched(); measured {
	case all:
		return "; in the measured interval"
	case 0:
		return "; " + outside
	default:
		return fmt.Sprintf("; %d in the measured interval, and %d %s", measured, all-measured, outside)
	}
}
