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
	Failed          RuleState = "failed"
	Empty           RuleState = "no results" // none was expected and none came, which shows nothing
	Unchecked       RuleState = "not checked"
)

// RuleStates lists the states by precedence: over several steps, a rule has the first that any gave it.
var RuleStates = []RuleState{Differs, DiffersAccepted, Unsupported, IsReference, Agrees, Failed, Empty, Unchecked}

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
	case r.Verdict == record.Failed:
		return Failed
	case r.WholeStep == nil, r.WholeStep.Mismatched() > 0: // a reported loss explains them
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

// RulesTable is the scenario's AgreementTable, with each rule's median latency at one step.
func (s *Scenario) RulesTable(step string) Table {
	var byEngine [][]*Agreement
	for _, engine := range s.Engines {
		byEngine = append(byEngine, Agreements(s.Rows, engine))
	}
	t := AgreementTable(s.Engines, byEngine, func(engine, rule string) string {
		row := s.Row(step, engine)
		if row == nil || !row.OK() || row.Value(figure.RuleP50(rule)) == nil {
			return ""
		}
		return ", p50 " + figure.Micros.Format(row.Value(figure.RuleP50(rule)))
	})
	if len(s.Steps) > 1 {
		t.Title += " (results of all steps; latency at " + step + ")"
	}
	return t
}

// AgreementTable has a line for each rule and a column for each engine. byEngine has the same
// rules for each, and more, unless it is nil, adds to a cell's note. Beyond the first few rules
// the table keeps only those that do not agree.
func AgreementTable(engines []string, byEngine [][]*Agreement, more func(engine, rule string) string) Table {
	const listedInFull = 30
	t := Table{Title: "Rules", Columns: []Column{{Name: "rule"}}}
	for _, engine := range engines {
		t.Columns = append(t.Columns, Column{Name: engine})
	}
	for i, first := range byEngine[0] {
		if i >= listedInFull && !slices.ContainsFunc(byEngine, func(rules []*Agreement) bool { return rules[i].State != Agrees && rules[i].State != IsReference }) {
			continue
		}
		line := Line{Cells: []string{first.Rule}, Marks: map[int]string{}, Notes: map[int]string{}}
		for e, engine := range engines {
			a := byEngine[e][i]
			note := a.note()
			if more != nil && note != "" {
				note += more(engine, a.Rule)
			}
			line.Cells, line.Marks[e+1], line.Notes[e+1] = append(line.Cells, string(a.State)), string(a.State), note
		}
		t.Lines = append(t.Lines, line)
	}
	if hidden := len(byEngine[0]) - len(t.Lines); hidden > 0 {
		t.Title = fmt.Sprintf("Rules, without %d more that agree everywhere", hidden)
	}
	return t
}
