package summary

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"cepbench/evaluator/figure"
	"cepbench/evaluator/record"
)

// A Finding is why rows of one engine are not ok. Rows with the same reasons share one.
type Finding struct {
	Engine  string
	Steps   []string
	Verdict record.Verdict
	Allowed bool // by the scenario
	Reasons []string

	// Example is the repeat whose mismatches and log are the evidence.
	Example *record.Step
}

// Findings explains the rows that are not ok, apart from those that never started.
func (s *Scenario) Findings() []*Finding {
	var findings []*Finding
	for _, row := range s.Rows {
		step := row.Gravest()
		if step.Verdict == record.OK || step.Verdict == record.Skipped && step.Reason == "" {
			continue
		}
		f := findingOf(step)
		i := slices.IndexFunc(findings, func(g *Finding) bool {
			return g.Engine == f.Engine && g.Verdict == f.Verdict && g.Allowed == f.Allowed && slices.Equal(g.Reasons, f.Reasons)
		})
		if i < 0 {
			findings = append(findings, f)
		} else {
			findings[i].Steps = append(findings[i].Steps, row.Step)
		}
	}
	return findings
}

func findingOf(s *record.Step) *Finding {
	return &Finding{s.Engine, []string{s.Name}, s.Verdict, slices.Contains(s.Allow, s.Verdict), Reasons(s), s}
}

// Heading names the engine, the verdict and the steps.
func (f *Finding) Heading() string {
	allowed := ""
	if f.Allowed {
		allowed = " (allowed)"
	}
	return fmt.Sprintf("%s: %s%s at %s", f.Engine, f.Verdict, allowed, Some(f.Steps))
}

// Reasons returns the step's reason, and the reason of each rule that the step's does not cover.
func Reasons(step *record.Step) []string {
	var reasons []string
	if step.Reason != "" {
		reasons = append(reasons, step.Reason)
	}
	for _, r := range step.Rules {
		if r.Verdict != record.OK && (r.Verdict != step.Verdict || !strings.Contains(step.Reason, r.Reason)) {
			reasons = append(reasons, fmt.Sprintf("rule %s is %s: %s", r.Rule, r.Verdict, r.Reason))
		}
	}
	return reasons
}

// Some joins names, and counts those beyond the first few.
func Some(names []string) string {
	const most = 6
	separator := ", "
	if slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, ",") }) {
		separator = "; "
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], separator), len(names)-most+1)
	}
	return strings.Join(names, separator)
}

// ResultText is a result on one line.
func ResultText(r record.Result) string {
	parts := []string{r.Rule}
	if r.Output != "" {
		parts = append(parts, "output "+quoted(r.Output))
	}
	if r.Key != "" {
		parts = append(parts, "key "+quoted(r.Key))
	}
	if r.Time != nil {
		parts = append(parts, fmt.Sprint("time ", *r.Time))
	}
	if len(r.Events) > 0 {
		parts = append(parts, fmt.Sprint("events ", r.Events))
	}
	return strings.Join(parts, ", ") + fieldsText(r.Fields)
}

// EventText is an event on one line.
func EventText(e record.Event) string {
	text := fmt.Sprintf("#%d %s, time %d", e.Seq, e.Type, e.Time)
	if e.ID != "" {
		text += ", id " + quoted(e.ID)
	}
	return text + fieldsText(e.Fields)
}

func fieldsText(fields map[string]string) string {
	if len(fields) == 0 {
		return ""
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		pairs = append(pairs, quoted(name)+"="+quoted(fields[name]))
	}
	return ": " + strings.Join(pairs, " ")
}

// quoted leaves a plain word alone.
func quoted(text string) string {
	if q := strconv.Quote(text); text == "" || q != `"`+text+`"` || strings.ContainsAny(text, " ,=") {
		return q
	}
	return text
}

// Caveats says each thing that limits the meaning of the run's numbers once, with
// where it applies.
func Caveats(run *record.Run) []string {
	var texts []string
	where := map[string][]*Row{}
	// Rows without figures are left out, so that a caveat on all other rows counts as general.
	rows := slices.DeleteFunc(Rows(run), func(r *Row) bool { return r.Results() == nil && r.caveats() == nil })
	for _, trial := range Trials(run) {
		if trial.Conditions["trial"] != "search" { // a search's own figures are not reported
			rows = append(rows, rowOf(trial))
		}
	}
	for _, row := range rows {
		for _, text := range row.caveats() {
			if where[text] == nil {
				texts = append(texts, text)
			}
			where[text] = append(where[text], row)
		}
	}
	for i, text := range texts {
		if len(where[text]) < len(rows) {
			texts[i] = fmt.Sprintf("%s (%s)", strings.TrimSuffix(text, "."), places(where[text], rows))
		}
	}
	return texts
}

func (r *Row) caveats() []string {
	var texts []string
	for _, s := range r.Judged() {
		if s.Latency != nil && s.Latency.Count > 0 && figure.P99.Of(s) == nil {
			texts = AppendNew(texts, "p99 is left out where a repeat had under 1,000 results; lengthen the step or raise the rate")
		}
		if !s.Steady && s.Results != nil {
			texts = AppendNew(texts, "not steady: a rule's window was not full, so the engine's state was still growing")
		}
		for _, rule := range s.Rules {
			if rule.Truth != "" && rule.Truth != "oracle" {
				texts = AppendNew(texts, fmt.Sprintf("rule %s has no oracle: the results of %s were taken as right", rule.Rule, rule.Truth))
			}
		}
		for _, note := range s.Notes {
			texts = AppendNew(texts, note)
		}
	}
	return texts
}

// places names some of all rows as briefly as it can: by scenario, by step or engine
// within one, or one by one.
func places(some, all []*Row) string {
	covered := func(same func(*Row) bool) bool {
		return !slices.ContainsFunc(all, func(r *Row) bool { return same(r) && !slices.Contains(some, r) })
	}
	var names []string
	for _, row := range some {
		name := row.Scenario
		switch {
		case covered(func(r *Row) bool { return r.Scenario == row.Scenario }):
		case covered(func(r *Row) bool { return r.Scenario == row.Scenario && r.Step == row.Step }):
			name += " at " + row.Step
		case covered(func(r *Row) bool { return r.Scenario == row.Scenario && r.Engine == row.Engine }):
			name += " on " + row.Engine
		default:
			name += " at " + row.Step + " on " + row.Engine
		}
		names = AppendNew(names, name)
	}
	if len(names) > 4 {
		return fmt.Sprintf("%d of %d rows, such as %s", len(some), len(all), strings.Join(names[:2], " and "))
	}
	return Some(names)
}
