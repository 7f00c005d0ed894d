package decision

import (
	"fmt"
	"slices"
	"strings"

	"cepbench/evaluator/record"
	"cepbench/evaluator/summary"
)

// answers holds one engine's rules by their state.
type answers struct {
	rules  map[summary.RuleState][]*summary.Agreement
	total  int      // without the rules for which the engine is the reference
	truths []string // what the others were compared with
}

func answersOf(rows []*summary.Row, engine string) answers {
	return tally(summary.Agreements(rows, engine))
}

func tally(agreements []*summary.Agreement) answers {
	a := answers{rules: map[summary.RuleState][]*summary.Agreement{}}
	for _, rule := range agreements {
		a.rules[rule.State] = append(a.rules[rule.State], rule)
		if rule.State == summary.IsReference {
			continue
		}
		a.total++
		if rule.Truth == summary.Oracle {
			a.truths = summary.AppendNew(a.truths, "the oracle")
		} else if rule.Truth != "" {
			a.truths = summary.AppendNew(a.truths, rule.Truth)
		}
	}
	slices.Sort(a.truths)
	return a
}

func (a answers) count(state summary.RuleState) int { return len(a.rules[state]) }

// compared reports whether any rule's results were compared with something other than themselves.
func (a answers) compared() bool {
	return a.count(summary.Agrees)+a.count(summary.Differs)+a.count(summary.DiffersAccepted) > 0
}

// onlyReference reports whether all that is known of the engine is that it was the reference.
func (a answers) onlyReference() bool {
	return a.count(summary.IsReference) > 0 && a.total == a.count(summary.Unchecked)
}

// headline says for each engine how many of the run's rules agree.
func headline(rows []*summary.Row) string {
	return sentences(enginesOf(rows), func(engine string) claim { return answersOf(rows, engine).claim() })
}

// OfAgreements returns the decision of a comparison that measured nothing but results.
// byEngine has the rules of each of the engines.
func OfAgreements(engines []string, byEngine [][]*summary.Agreement) *Decision {
	t := summary.Table{Columns: []summary.Column{{Name: "engine"}, {Name: "rules that agree"}}}
	for _, name := range []string{"expected", "missing", "duplicate", "spurious"} {
		t.Columns = append(t.Columns, summary.Column{Name: name, Unit: "results"})
	}
	claims := map[string]claim{}
	for i, engine := range engines {
		var sum record.Counts
		for _, rule := range byEngine[i] {
			sum.Add(rule.Counts)
		}
		a := tally(byEngine[i])
		c := a.cell()
		claims[engine] = a.claim()
		t.Lines = append(t.Lines, summary.Line{
			Cells: []string{engine, c.text, fmt.Sprint(sum.Expected), fmt.Sprint(sum.Missing), fmt.Sprint(sum.Duplicate), fmt.Sprint(sum.Spurious)},
			Marks: map[int]string{1: c.mark}, Notes: map[int]string{1: c.note},
		})
	}
	return &Decision{Headline: sentences(engines, func(engine string) claim { return claims[engine] }), Parts: []Part{{Table: t}}}
}

func (a answers) claim() claim {
	agreeing, accepted := a.count(summary.Agrees), a.count(summary.DiffersAccepted)
	switch {
	case a.onlyReference():
		return claim{"is the reference", "are the references"}
	case a.total > 0 && a.count(summary.Unsupported) == a.total:
		return always("cannot run " + a.all())
	case a.total > 0 && a.count(summary.Empty) == a.total:
		return always("had no results to compare")
	case !a.compared() && a.count(summary.Failed) > 0:
		return always("failed")
	case !a.compared():
		return always("could not be checked")
	}
	on := fmt.Sprintf("%d of %d rules", agreeing, a.total)
	if agreeing == a.total || agreeing+accepted == a.total || a.count(summary.Differs) == a.total {
		on = a.all()
	}
	rest := summary.And(a.truths) + " on " + on
	switch {
	case a.count(summary.Differs) == a.total:
		return claim{"differs from " + rest, "differ from " + rest}
	case accepted > 0 && agreeing+accepted == a.total:
		rest += ", apart from " + summary.Plural(accepted, "accepted difference")
	}
	return claim{"agrees with " + rest, "agree with " + rest}
}

func (a answers) all() string {
	switch a.total {
	case 1:
		return "the rule"
	case 2:
		return "both rules"
	}
	return fmt.Sprintf("all %d rules", a.total)
}

// cell counts the rules that agree. Its mark is the worst state, and its note names the other rules.
func (a answers) cell() cell {
	c := cell{text: fmt.Sprintf("%d of %d", a.count(summary.Agrees), a.total), mark: string(summary.Agrees)}
	switch {
	case a.onlyReference():
		return cell{text: string(summary.IsReference), mark: string(summary.IsReference)}
	case a.total == a.count(summary.Unchecked):
		return cell{text: string(summary.Unchecked), mark: string(summary.Unchecked)}
	}
	var notes []string
	for _, state := range summary.RuleStates {
		rules := a.rules[state]
		if rules == nil || state == summary.Agrees {
			continue
		}
		if state == summary.IsReference {
			notes = append(notes, "the reference for "+summary.Plural(len(rules), "more rule"))
			continue
		}
		if c.mark == string(summary.Agrees) {
			c.mark = string(state)
		}
		notes = append(notes, named(state, rules)...)
	}
	c.note = strings.Join(notes, "\n")
	return c
}

// named lists rules after their state. Accepted ones are listed by reason.
func named(state summary.RuleState, rules []*summary.Agreement) []string {
	var reasons []string
	names := map[string][]string{}
	for _, rule := range rules {
		reason := ""
		if state == summary.DiffersAccepted {
			reason = " (" + rule.Reason + ")"
		}
		reasons, names[reason] = summary.AppendNew(reasons, reason), append(names[reason], rule.Rule)
	}
	var notes []string
	for _, reason := range reasons {
		notes = append(notes, fmt.Sprintf("%s: %s%s", state, summary.Some(names[reason]), reason))
	}
	return notes
}
