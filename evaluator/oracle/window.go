package oracle

import (
	"container/list"
	"slices"

	"cepbench/cepws"
	"cepbench/internal/lang/rule"
)

// window implements all four kinds of window. Each adds an event to its key's group on arrival,
// and they differ in when they remove it and when they give results.
type window struct {
	*Oracle
	*rule.Window
	calls  []*rule.Expr // the aggregates in emit and having
	groups map[string]*group
	order  list.List // the groups, so that results have a fixed order
	held   []*group  // the group of each event in a time window, oldest first
	end    int64     // of the next tumbling or hopping window, while any event is held
}

// A group is the events of one key that are in the window.
type group struct {
	key        string
	events     []*event
	calls      []*rule.Expr
	aggregates []aggregate // one for each of calls
	element    *list.Element
}

func newWindow(o *Oracle) *window {
	w := &window{Oracle: o, Window: o.rule.Window, groups: map[string]*group{}}
	for _, root := range o.rule.Exprs() {
		root.Walk(func(e *rule.Expr) {
			if e.Op.IsAggregate() && !slices.Contains(w.calls, e) {
				w.calls = append(w.calls, e)
			}
		})
	}
	return w
}

func (w *window) advance(t int64) {
	if w.Kind == rule.Sliding {
		w.removeBefore(t - w.Size + 1)
		return
	}
	for len(w.held) > 0 && w.end <= t {
		for element := w.order.Front(); element != nil; element = element.Next() {
			w.report(w.end, scope{group: element.Value.(*group)})
		}
		w.end += w.Every
		w.removeBefore(w.end - w.Size)
	}
}

func (w *window) removeBefore(t int64) {
	for len(w.held) > 0 && w.held[0].events[0].time < t {
		g := pop(&w.held)
		g.removeOldest()
		if len(g.events) == 0 {
			delete(w.groups, g.key)
			w.order.Remove(g.element)
		}
	}
}

func (w *window) add(e *event, key string, _ *cepws.Event) {
	s := scope{events: []*event{e}}
	if e.eventType.Name != w.rule.From || !s.holds(w.rule.Where) {
		return
	}
	s.group = w.group(key)
	s.group.add(e)
	switch w.Kind {
	case rule.Last:
		if int64(len(s.group.events)) > w.Size {
			s.group.removeOldest()
		}
		w.report(e.time, s)
	case rule.Sliding:
		w.held = append(w.held, s.group)
		w.report(e.time, s)
	default:
		// Windows start at multiples of Every, also before the epoch. Step back from
		// the last that holds e to the first.
		lastEnd := e.time - e.time%w.Every + w.Size
		w.end = lastEnd - (lastEnd-e.time-1)/w.Every*w.Every
		w.held = append(w.held, s.group)
	}
}

func (w *window) group(key string) *group {
	g := w.groups[key]
	if g == nil {
		g = &group{key: key, calls: w.calls, aggregates: make([]aggregate, len(w.calls))}
		for i, call := range w.calls {
			g.aggregates[i] = newAggregate(call)
		}
		g.element, w.groups[key] = w.order.PushBack(g), g
	}
	return g
}

func (w *window) report(time int64, s scope) {
	if s.holds(w.rule.Having) {
		w.emit(w.result(time, s.group.key, s))
	}
}

func (g *group) add(e *event) {
	g.events = append(g.events, e)
	g.update(e, aggregate.add)
}

func (g *group) removeOldest() { g.update(pop(&g.events), aggregate.remove) }

// update passes each aggregate its argument in e, unless that is null.
func (g *group) update(e *event, change func(aggregate, rule.Value)) {
	for i, call := range g.calls {
		if call.Op == rule.Count {
			continue
		}
		if v := (scope{events: []*event{e}}).eval(call.Args[0]); v != nil {
			change(g.aggregates[i], v)
		}
	}
}

func (g *group) value(call *rule.Expr) rule.Value {
	if call.Op == rule.Count {
		return int64(len(g.events))
	}
	return g.aggregates[slices.Index(g.calls, call)].value()
}
