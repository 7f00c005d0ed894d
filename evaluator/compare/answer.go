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
	RepeatsNeeded int // zero unless there are too few
}

// Overall ranks the engines at each step of the scenario, with the test and the design of a
// comparison. That design allows for every pair of engines, because the data choose the leader.
func Overall(s *summary.Scenario) *Answer {
	answer, design := new(Answer), DesignOf(s.Run, Defaults)
	for _, step := range s.Steps {
		lead := &Lead{Step: step, Figure: figure.P50}
		lead.Ranked, lead.Others = s.Ranking(step)
		for i := 1; i < len(lead.Ranked) && (i == 1 || lead.Result == Better); i++ {
			change := contest{a: lead.Ranked[i], b: lead.Ranked[0], oneRun: true, design: design, minChange: Defaults.MinChange}.change(lead.Figure)
			lead.Result, lead.RepeatsNeeded = change.Result, change.RepeatsNeeded
			if lead.Result == Worse { // it has the lower median, but lost within the pairs
				lead.Result = Inconclusive
			}
		}
		answer.Leads = append(answer.Leads, lead)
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
	if l.RepeatsNeeded > 0 {
		return fmt.Sprintf("%s; it needs at least %d repeats", noise[l.Result], l.RepeatsNeeded)
	}
	return noise[l.Result]
}

var noise = map[Result]string{
	Better: "beyond noise", NoChange: fmt.Sprintf("a tie within %.0f%%", 100*Defaults.MinChange), Inconclusive: "unproven",
}
