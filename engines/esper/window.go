package esper

import (
	"fmt"
	"slices"
	"strings"

	"cepbench/internal/lang/rule"
)

// source writes the filtered stream of a `from` rule.
func (w writer) source() string {
	return stream(w.From, w.keyed(scope(bare).conditions(conjuncts(w.Where))))
}

func (w writer) filter() string {
	return w.selection(bare, "", "_time", "_seq") + "from " + w.source() + "\n"
}

func (w writer) window() string {
	switch w.Window.Kind {
	case rule.Tumbling:
		// The second argument aligns the batches to the epoch.
		return w.perWindow(fmt.Sprintf("%s#time_batch(%s, 0L)", w.source(), period(w.Window.Size)))
	case rule.Hopping:
		return w.hopping()
	}
	view := fmt.Sprintf("#time(%s)", period(w.Window.Size))
	if w.Window.Kind == rule.Last {
		view = fmt.Sprintf("#length(%d)", w.Window.Size)
		if w.By != "" {
			view = "#groupwin(" + column(w.By) + ")" + view
		}
	}
	return w.perEvent(w.source() + view)
}

// grouped names a window's stream. Its fields are qualified, since Esper would take
// a bare name in group by or having for the output of that name.
func (w writer) grouped(source string) (alias string, s scope, clauses string) {
	alias = w.names.fresh("e", "e")
	s = func(ref *rule.Expr) string { return alias + "." + column(ref.Field) }
	clauses = "from " + source + " as " + alias + "\n"
	if w.By != "" {
		clauses += "group by " + s(&rule.Expr{Field: w.By}) + "\n"
	}
	return alias, s, clauses
}

// perEvent writes a sliding or last window. Selecting the event's own seq makes
// Esper give a row for each arrival, and none on expiry.
func (w writer) perEvent(source string) string {
	alias, s, clauses := w.grouped(source)
	text := w.selection(s, "", alias+"._time", alias+"._seq") + clauses
	if w.Having == nil {
		return text
	}
	// With `group by`, EPL allows other fields in `having` only inside an aggregate.
	plain := plainRefs(w.Having)
	having := scope(func(ref *rule.Expr) string {
		if w.By != "" && ref.Field != w.By && slices.Contains(plain, ref) {
			return call("last", s(ref))
		}
		return s(ref)
	})
	return text + "having " + having.expr(w.Having) + "\n"
}

// plainRefs returns the references that are outside any aggregate.
func plainRefs(e *rule.Expr) (refs []*rule.Expr) {
	if e.Op == rule.Ref {
		return []*rule.Expr{e}
	}
	for _, arg := range e.Args {
		if !e.Op.IsAggregate() {
			refs = append(refs, plainRefs(arg)...)
		}
	}
	return refs
}

// perWindow writes a row for each group at a window's end. Esper also reports a
// group that has become empty, which the count leaves out.
func (w writer) perWindow(source string) string {
	_, s, clauses := w.grouped(source)
	having := append([]string{"count(*) > 0"}, s.conditions(conjuncts(w.Having))...)
	return w.selection(s, "", "current_timestamp") + clauses + "having " + strings.Join(having, " and ") + "\n"
}

// hopping reads a named window at each window's end. `output snapshot every` would
// not be aligned to the epoch, and its timer would fire for ever; this timer runs only
// while events are held. They are held 1 ms longer, since a window includes its start.
func (w writer) hopping() string {
	for _, t := range w.Types {
		w.names[t.Name] = true
	}
	held, hop := w.names.fresh("Held", "Held"), w.names.fresh("Hop", "Hop")
	size, every := w.Window.Size, w.Window.Every
	sinceEnd := "current_timestamp"
	if size%every != 0 {
		sinceEnd = fmt.Sprintf("(current_timestamp + %d)", every-size%every)
	}
	return fmt.Sprintf(`create window %[1]s#time(%[3]d msec) as %[4]s;

insert into %[1]s select * from %[5]s;

create schema %[2]s();

insert into %[2]s select null
from pattern [every ((%[1]s or %[2]s(exists (select * from %[1]s))) -> timer:interval((%[6]d - %[7]s %% %[6]d) / 1000))];

on %[2]s
%[8]s`, held, hop, size+1, name(w.From), w.source(), every, sinceEnd, w.perWindow(held))
}
