package oracle

import (
	"slices"

	"cepbench/cepws"
	"cepbench/internal/lang/rule"
)

// all finds each assignment when its last event arrives: that event takes one step,
// and earlier events of the window take the others.
type all struct {
	*Oracle
	groups map[string]*candidates
	held   []heldAt // oldest first
}

// candidates are the events of one key that may take each step, oldest first.
type candidates struct {
	key   string
	steps [][]*event
}

type heldAt struct {
	*candidates
	step int
}

func (a *all) advance(t int64) {
	for len(a.held) > 0 {
		h := a.held[0]
		if h.steps[h.step][0].time+a.rule.Within > t {
			return
		}
		pop(&a.held)
		pop(&h.steps[h.step])
		if !slices.ContainsFunc(h.steps, func(events []*event) bool { return len(events) > 0 }) {
			delete(a.groups, h.key)
		}
	}
}

func (a *all) add(e *event, key string, _ *cepws.Event) {
	fitting := make([]int, 0, 4)
	for i := range a.rule.All {
		if mayTake(e, &a.rule.All[i]) {
			fitting = append(fitting, i)
		}
	}
	if len(fitting) == 0 {
		return
	}
	c := a.groups[key]
	if c == nil {
		c = &candidates{key, make([][]*event, len(a.rule.All))}
		a.groups[key] = c
	}
	for _, i := range fitting {
		earlier := c.steps[i]
		c.steps[i] = []*event{e}
		if !slices.ContainsFunc(c.steps, func(events []*event) bool { return len(events) == 0 }) {
			a.assign(c, make([]*event, 0, len(c.steps)), e)
		}
		c.steps[i] = earlier
	}
	for _, i := range fitting {
		c.steps[i] = append(c.steps[i], e)
		a.held = append(a.held, heldAt{c, i})
	}
}

// assign emits every way to fill the steps that follow the chosen ones.
func (a *all) assign(c *candidates, chosen []*event, last *event) {
	steps, i := a.rule.All, len(chosen)
	if i == len(steps) {
		a.emit(a.result(last.time, c.key, scope{steps: steps, events: chosen}))
		return
	}
	for _, e := range c.steps[i] {
		if !a.try() {
			return
		}
		s := scope{steps: steps, events: append(chosen, e)}
		if !slices.Contains(chosen, e) && s.holds(steps[i].Where) {
			a.assign(c, s.events, last)
		}
	}
}

// mayTake reports whether e fits a step, ignoring conditions that name other steps.
func mayTake(e *event, step *rule.Step) bool {
	return e.eventType.Name == step.Type && passesAlone(e, step, step.Where)
}

// passesAlone tests the parts of a conjunction that name no other step.
func passesAlone(e *event, step *rule.Step, condition *rule.Expr) bool {
	switch {
	case condition == nil:
		return true
	case condition.Op == rule.And:
		return passesAlone(e, step, condition.Args[0]) && passesAlone(e, step, condition.Args[1])
	}
	return namesOthers(condition, step) || scope{events: []*event{e}}.holds(condition)
}

func namesOthers(condition *rule.Expr, step *rule.Step) (found bool) {
	condition.Walk(func(e *rule.Expr) { found = found || e.Op == rule.Ref && e.Step != step.As })
	return found
}
