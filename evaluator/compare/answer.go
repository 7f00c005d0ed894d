package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cepbench/evaluator/figure"
	"cepbench/evaluator/record"
	"cepbench/evaluator/summary"
)

// An Answer says which engines got one rule of a scenario right, and which was fastest.
type Answer struct {
	Rule      string // "" for all the scenario's rules together
	Standings []Standing
	Leads     []*Lead // one for each step

	faults bool
}

// A Standing is how one engine did on a rule, over all steps.
type Standing struct {
	Engine  string
	Verdict record.Verdict // the gravest
	Text    string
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

// mostAnswers is as many as anyone reads for one scenario.
const mostAnswers = 12

// Answers returns an answer for each rule of the scenario. With very many rules it gives
// the one for all together, and the first few that some engine did not get right.
func Answers(s *summary.Scenario) []*Answer {
	var rules []string
	for _, row := range s.Rows {
		for _, rule := range row.Rules() {
			rules = summary.AppendNew(rules, rule)
		}
	}
	if len(rules) == 0 || len(rules) > mostAnswers {
		notable := []string{""}
		for _, row := range s.Rows {
			for _, r := range row.Gravest().Rules {
				if len(notable) < mostAnswers && (r.Verdict == record.Wrong || r.Verdict == record.Unsupported) {
					notable = summary.AppendNew(notable, r.Rule)
				}
			}
		}
		rules = notable
	}
	return answers(s, rules)
}

// Overall returns the answer for all the scenario's rules together.
func Overall(s *summary.Scenario) *Answer { return answers(s, []string{""})[0] }

// answers tests every pair of engines, since which pair matters is picked from the data.
func answers(s *summary.Scenario, rules []string) []*Answer {
	type contest struct {
		lead          *Lead
		faster, other int
	}
	var list []*Answer
	var contests []contest
	var shifts []shift
	for _, rule := range rules {
		answer := &Answer{Rule: rule, faults: s.OnlyFaults()}
		for _, engine := range s.Engines {
			answer.Standings = append(answer.Standings, standing(s, rule, engine))
		}
		for _, step := range s.Steps {
			lead := &Lead{Step: step, Figure: figure.RuleP50(rule)}
			lead.Ranked, lead.Others = s.Ranking(step, lead.Figure)
			for i, faster := range lead.Ranked {
				for j := i + 1; j < len(lead.Ranked); j++ {
					contests = append(contests, contest{lead, i, j})
					shifts = append(shifts, shiftOf(lead.Ranked[j].Values(lead.Figure), faster.Values(lead.Figure), Defaults.Alpha))
				}
			}
			answer.Leads = append(answer.Leads, lead)
		}
		list = append(list, answer)
	}
	for i, significant := range holm(shifts, Defaults.Alpha) {
		c := contests[i]
		change := Change{figure: c.lead.Figure}
		change.decide(shifts[i], significant, len(shifts), Defaults)
		if c.faster == 0 && (c.other == 1 || c.lead.Result == Better) {
			c.lead.Result, c.lead.RepeatsNeeded = change.Result, change.RepeatsNeeded
		}
	}
	return list
}

func standing(s *summary.Scenario, rule, engine string) Standing {
	counts, steps, exact := map[record.Verdict]int{}, 0, true
	for _, row := range s.Rows {
		if row.Engine == engine {
			steps++
			counts[row.RuleVerdict(rule)]++
			exact = exact && row.Exact(rule)
		}
	}
	st := Standing{Engine: engine, Verdict: record.OK}
	var parts []string
	if exact && counts[record.OK]+counts[record.Overloaded]+counts[record.BenchLimited] == steps {
		parts = []string{"correct"}
	}
	for _, v := range summary.ByGravity {
		if counts[v] == 0 || v == record.OK {
			continue
		}
		if st.Verdict == record.OK {
			st.Verdict = v
		}
		if counts[v] == steps {
			parts = append(parts, string(v))
		} else {
			parts = append(parts, fmt.Sprintf("%s at %d of %d steps", v, counts[v], steps))
		}
	}
	st.Text = strings.Join(parts, "; ")
	return st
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
		cause := string(row.Verdict())
		if row.Fault() != nil {
			cause = "under a fault"
		} else if row.OK() {
			cause = "no latency measured"
		}
		names = append(names, row.Engine+" ("+cause+")")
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

// Fastest says in a sentence or two who was fastest, and how sure that is.
func (a *Answer) Fastest() string {
	var winners []string
	won := map[string][]*Lead{}
	for _, lead := range a.Leads {
		if len(lead.Ranked) > 0 {
			engine := lead.Ranked[0].Engine
			winners, won[engine] = summary.AppendNew(winners, engine), append(won[engine], lead)
		}
	}
	if a.faults {
		return "Latency ranks nothing under a fault; the table of faults says what each cost."
	}
	if winners == nil {
		return "No step was ok with a measured latency, so nothing is ranked."
	}
	slices.SortStableFunc(winners, func(x, y string) int { return len(won[y]) - len(won[x]) })
	var sentences []string
	for _, engine := range winners {
		sentences = append(sentences, a.wins(engine, won[engine]))
	}
	return strings.Join(sentences, " ")
}

func (a *Answer) wins(engine string, leads []*Lead) string {
	var medians []float64
	results, needs := map[Result]int{}, 0
	for _, lead := range leads {
		medians = append(medians, *lead.Ranked[0].Value(lead.Figure))
		results[lead.Result]++
		needs = max(needs, lead.RepeatsNeeded)
	}
	latency := figure.Micros.Format(new(slices.Max(medians)))
	if low := figure.Micros.Bare(new(slices.Min(medians))); !strings.HasPrefix(latency, low+" ") {
		latency = low + " to " + latency
	}
	where := ""
	switch {
	case len(leads) < len(a.Leads):
		where = fmt.Sprintf(" at %d of %d steps", len(leads), len(a.Leads))
	case len(leads) > 1:
		where = fmt.Sprintf(" at all %d steps", len(leads))
	}
	if len(a.Standings) == 1 {
		return fmt.Sprintf("%s was ok%s, with a median latency of %s.", engine, where, latency)
	}
	if results[""] == len(leads) {
		return fmt.Sprintf("Only %s could be ranked%s, with a median latency of %s.", engine, where, latency)
	}
	var parts []string
	for _, result := range []Result{Better, NoChange, Inconclusive, ""} {
		text := cmp.Or(noise[result], "without a rival")
		if n := results[result]; n == len(leads) {
			parts = append(parts, text)
		} else if n > 0 {
			parts = append(parts, fmt.Sprintf("%s at %d", text, n))
		}
	}
	text := fmt.Sprintf("%s had the lowest median latency%s (%s): %s.", engine, where, latency, strings.Join(parts, ", "))
	if needs > 0 {
		text += " To tell it from noise takes " + repeatsText(needs) + "."
	}
	return text
}
