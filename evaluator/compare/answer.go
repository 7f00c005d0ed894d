package compare

import (
	"cmp"
	"fmt"
	"strings"

	"cepbench/evaluator/figure"
	"cepbench/evaluator/summary"
)

// An Answer says which engine of a scenario was fastest.
type Answer struct {
	Leads []*Lead // one for each step
}

// A Lead is the engines of one step in order of median latency.
type Lead struct {
	Step   string
	Figure figure.Figure
	Ranked []*summary.Row // ok, the fastest first
	Others []*summary.Row

	// Result is Better only if the first beats every other beyond noise, and NoChange if
	// it is as fast as the second. It is "" with fewer than two ranked.
	Result        Result
	RepeatsNeeded int
}

// Overall ranks the engines at each step of the scenario. It tests every pair of engines,
// since which pair matters is picked from the data.
func Overall(s *summary.Scenario) *Answer {
	type contest struct {
		lead          *Lead
		faster, other int
	}
	var contests []contest
	var shifts []shift
	answer := new(Answer)
	for _, step := range s.Steps {
		lead := &Lead{Step: step, Figure: figure.P50}
		lead.Ranked, lead.Others = s.Ranking(step)
		for i, faster := range lead.Ranked {
			for j := i + 1; j < len(lead.Ranked); j++ {
				contests = append(contests, contest{lead, i, j})
				shifts = append(shifts, shiftOf(lead.Ranked[j].Values(lead.Figure), faster.Values(lead.Figure), Defaults.Alpha))
			}
		}
		answer.Leads = append(answer.Leads, lead)
	}
	for i, significant := range holm(shifts, Defaults.Alpha) {
		c := contests[i]
		change := Change{figure: c.lead.Figure}
		change.decide(shifts[i], significant, len(shifts), Defaults)
		if c.faster == 0 && (c.other == 1 || c.lead.Result == Better) {
			c.lead.Result, c.lead.RepeatsNeeded = change.Result, change.RepeatsNeeded
		}
	}
	return answer
}

// Order is "1. a 0.2 ms, 2. b 0.3 ms".
func (l *Lead) Order() string {
	var places []string
	for i, row := range l.Ranked {
		places = append(places, fmt.Sprintf("%d. %s %s", i+1, row.Engine, figure.Micros.Format(row.Value(l.Figure))))
	}
	return cmp.Or(strings.Join(places, ", "), "none")
}

// Unranked names the other engines, each with the cause.
func (l *Lead) Unranked() string {
	var names []string
	for _, row := range l.Others {
		names = append(names, row.Engine+" ("+row.Unranked()+")")
	}
	return strings.Join(names, ", ")
}

// Noise says whether the step's lead is beyond noise. It is "" without a contest.
func (l *Lead) Noise() string {
	if l.Result == Inconclusive {
		return noise[l.Result] + "; it needs " + repeatsText(l.RepeatsNeeded)
	}
	return noise[l.Result]
}

var noise = map[Result]string{
	Better: "beyond noise", NoChange: fmt.Sprintf("a tie within %.0f%%", 100*Defaults.MinChange), Inconclusive: "unproven",
}
