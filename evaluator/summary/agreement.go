package summary

import (
	"fmt"
	"slices"

	"cepbench/evaluator/figure"
	"cepbench/evaluator/record"
)

// Oracle is the Truth of a rule that was checked against the oracle.
const Oracle = "oracle"

// A RuleState says how an engine's results for a rule compare with the expected ones.
type RuleState string

// The states.
const (
	Differs         RuleState = "differs"
	DiffersAccepted RuleState = Accepted
	Unsupported     RuleState = "unsupported"
	IsReference     RuleState = "reference" // the engine's own results were the expected ones
	Agrees          RuleState = "agrees"
	Empty           RuleState = "no results" // none was expected and none came, which shows nothing
	Unchecked       RuleState = "not checked"
)

// RuleStates lists the states by precedence: over several steps, a rule has the first that any gave it.
var RuleStates = []RuleState{Differs, DiffersAccepted, Unsupported, IsReference, Agrees, Empty, Unchecked}

// An Agreement is how one engine did on one rule, over all steps and repeats.
type Agreement struct {
	Rule   string
	State  RuleState
	Truth  string        // Oracle, or the reference engine; "" if the rule was never compared
	Reason string        // why a difference is accepted, or why the rule is unsupported
	Counts record.Counts // of the repeats that had this state
}

// Agreements returns an entry for each rule that any of the rows has. Steps with an injected
// fault do not count, because the fault explains their differences.
func Agreements(rows []*Row, engine string) []*Agreement {
	var list []*Agreement
	byRule := map[string]*Agreement{}
	for _, row := range rows {
		for _, step := range row.Judged() {
			for _, outcome := range step.Rules {
				a := byRule[outcome.Rule]
				if a == nil {
					a = &Agreement{Rule: outcome.Rule, State: Unchecked}
					byRule[outcome.Rule], list = a, append(list, a)
				}
				if row.Engine == engine && step.Fault == nil {
					a.add(outcome, stateOf(outcome, engine))
				}
			}
		}
	}
	return list
}

func (a *Agreement) add(outcome record.RuleOutcome, state RuleState) {
	if slices.Index(RuleStates, state) < slices.Index(RuleStates, a.State) {
		*a = Agreement{Rule: a.Rule, State: state, Truth: outcome.Truth, Reason: outcome.Accepted}
		if state == Unsupported {
			a.Reason = outcome.Reason
		}
	}
	if state == a.State && outcome.WholeStep != nil {
		a.Counts.Add(*outcome.WholeStep)
	}
}

func stateOf(r record.RuleOutcome, engine string) RuleState {
	switch {
	case r.Verdict == record.Wrong:
		return Differs
	case r.Accepted != "":
		return DiffersAccepted
	case r.Verdict == record.Unsupported:
		return Unsupported
	case r.Verdict == record.Failed, r.WholeStep == nil, r.WholeStep.Mismatched() > 0: // a crash or a reported loss explains them
		return Unchecked
	case r.Truth == engine:
		return IsReference
	case r.WholeStep.Expected == 0:
		return Empty
	}
	return Agrees
}

// note gives the evidence for the state.
func (a *Agreement) note() string {
	switch a.State {
	case Agrees, IsReference:
		return Plural(int(a.Counts.Correct), "result")
	case Differs, DiffersAccepted:
		return DifferenceText(a.Counts)
	}
	return ""
}

// RulesTable has a line for each rule and a column for each engine, with the rule's median
// latency at one step. Of very many rules it keeps the first few, and those that do not agree.
func (s *Scenario) RulesTable(step string) Table {
	const listedInFull = 20
	t := Table{Title: "Rules", Columns: []Column{{Name: "rule"}}}
	var byEngine [][]*Agreement
	for _, engine := range s.Engines {
		t.Columns, byEngine = append(t.Columns, Column{Name: engine}), append(byEngine, Agreements(s.Rows, engine))
	}
	for i, first := range byEngine[0] {
		line := Line{Cells: []string{first.Rule}, Marks: map[int]string{}, Notes: map[int]string{}}
		listed := i < listedInFull
		for e, engine := range s.Engines {
			a := byEngine[e][i]
			line.Cells, line.Marks[e+1], line.Notes[e+1] = append(line.Cells, string(a.State)), string(a.State), a.note()
			if row := s.Row(step, engine); row != nil && row.Unranked() == "" {
				if p50 := row.Value(figure.RuleP50(a.Rule)); p50 != nil {
					line.Notes[e+1] += "\np50 " + figure.Micros.Format(p50)
				}
			}
			listed = listed || a.State != Agrees && a.State != IsReference
		}
		if listed {
			t.Lines = append(t.Lines, line)
		}
	}
	if hidden := len(byEngine[0]) - len(t.Lines); hidden > 0 {
		t.Title = fmt.Sprintf("Rules, without %d more that agree everywhere", hidden)
	}
	return t
}
