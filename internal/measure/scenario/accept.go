package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cepbench/internal/base/yamlfile"
)

// An acceptance lets one engine's results for one rule differ from the expected ones.
type acceptance struct {
	rule, engine, reason string
	at                   *yamlfile.Node // the rule's name; nil for a copy of the rule
}

func readAccept(d *draft, n *yamlfile.Node) {
	d.accept = nil
	for _, item := range n.List() {
		if !item.IsMap() {
			item.Errorf("expected a rule, an engine and a reason, as in {rule: NAME, engine: NAME, reason: TEXT}")
			continue
		}
		m := item.Map("rule", "engine", "reason")
		text := func(key string) string {
			value := m.Need(key)
			words := strings.Join(strings.Fields(value.Text()), " ")
			if value.IsScalar() && words == "" {
				value.Errorf("the %s is empty", key)
			}
			return words
		}
		a := acceptance{text("rule"), text("engine"), text("reason"), m.Get("rule")}
		if slices.ContainsFunc(d.accept, func(b acceptance) bool { return a.rule == b.rule && strings.EqualFold(a.engine, b.engine) }) {
			item.Errorf("rule %q on engine %q is accepted twice", a.rule, a.engine)
		}
		d.accept = append(d.accept, a)
	}
}

// acceptCopies extends each acceptance to the copies of its rule.
func (d *draft) acceptCopies() {
	for _, a := range d.accept {
		for i := 2; i <= d.copies; i++ {
			d.accept = append(d.accept, acceptance{rule: fmt.Sprintf("%s-%d", a.rule, i), engine: a.engine, reason: a.reason})
		}
	}
}

// checkAccepted reports an accepted rule that no step has, since it is probably misspelt.
func (l *loader) checkAccepted() {
	if l.file.ErrorCount() > 0 || l.errs != nil {
		return // some rules may be missing
	}
	known := map[string]bool{}
	for _, step := range l.scenario.Steps {
		for _, r := range step.Rules {
			known[r.Name] = true
		}
	}
	reported := map[*yamlfile.Node]bool{}
	for _, step := range l.scenario.Steps {
		for _, a := range step.accept {
			if a.at != nil && !known[a.rule] && !reported[a.at] {
				reported[a.at] = true
				a.at.Errorf("the scenario has no rule %q; %s", a.rule, yamlfile.Suggest(a.rule, slices.Sorted(maps.Keys(known))))
			}
		}
	}
}

// Accepted returns the reasons, by rule, for which the step accepts different results from an
// engine. It is nil if there are none.
func (s Step) Accepted(engine string) map[string]string {
	var reasons map[string]string
	for _, a := range s.accept {
		if !strings.EqualFold(a.engine, engine) {
			continue
		}
		if reasons == nil {
			reasons = map[string]string{}
		}
		reasons[a.rule] = a.reason
	}
	return reasons
}
