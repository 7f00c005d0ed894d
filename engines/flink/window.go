package flink

import (
	"fmt"
	"slices"

	"cepbench/internal/rule"
)

// aggregates lists the different calls in emit and having.
func (q *query) aggregates() (calls []*rule.Expr) {
	for _, root := range q.Exprs() {
		root.Walk(func(e *rule.Expr) {
			if e.Op.IsAggregate() && indexOf(calls, e) < 0 {
				calls = append(calls, e)
			}
		})
	}
	return calls
}

func indexOf(calls []*rule.Expr, call *rule.Expr) int {
	return slices.IndexFunc(calls, func(other *rule.Expr) bool { return other.String() == call.String() })
}

// overWindow translates sliding and last, which give a result for each event.
func (q *query) overWindow() string {
	calls := q.aggregates()
	if len(calls) == 0 {
		conditions := append(q.admits(q.Where), scope(ownField).conjuncts(q.Having)...)
		return lines(selectList(q.results(column(q.By), "_time", []string{"_seq"}, ownField)),
			"FROM "+quote(q.From), clause("WHERE", conditions)) + ";\n"
	}
	window, windowed := q.fresh("w"), q.fresh("windowed")
	columns, names := []string{"*"}, make([]string, len(calls))
	for i, call := range calls {
		arg := ""
		if call.Op != rule.Count {
			arg = scope(ownField).value(call.Args[0])
		}
		names[i] = q.fresh(fmt.Sprintf("%s_%d", call.Op, i+1))
		columns = append(columns, as(aggregate(call, arg, " OVER "+window), names[i]))
	}
	result := scope(func(e *rule.Expr) string {
		if e.Op == rule.Ref {
			return column(e.Field)
		}
		return names[indexOf(calls, e)]
	})
	return lines(
		"-- OVER cannot tell events of one rowtime apart. This stretches each millisecond to 1,000 seconds.",
		distinctRowtimes,
		with(table(windowed, lines(
			selectList(columns),
			"FROM "+quote(q.From),
			clause("WHERE", q.admits(q.Where)),
			"WINDOW "+window+" AS ("+q.frame()+")"))),
		selectList(q.results(column(q.By), "_time", []string{"_seq"}, result)),
		"FROM "+windowed,
		clause("WHERE", result.conjuncts(q.Having))) + ";\n"
}

func (q *query) frame() string {
	frame := fmt.Sprintf("ORDER BY _rowtime ROWS BETWEEN %d PRECEDING AND CURRENT ROW", q.Window.Size-1)
	if q.Window.Kind == rule.Sliding {
		frame = fmt.Sprintf("ORDER BY _rowtime RANGE BETWEEN %s * %d PRECEDING AND CURRENT ROW",
			interval(second), stretchedSeconds(q.Window.Size))
	}
	if q.By == "" {
		return frame
	}
	return "PARTITION BY " + column(q.By) + " " + frame
}

// groupWindow translates tumbling and hopping, which give a result at their end.
// The window sees only columns of our naming, since it adds some of its own.
func (q *query) groupWindow() string {
	selected := q.fresh("selected")
	columns, calls := []string{"_rowtime"}, q.aggregates()
	from, end, groups := q.windows(selected)
	if q.By != "" {
		columns, groups = append(columns, as(column(q.By), "_key")), append(groups, "_key")
	}
	args := make([]string, len(calls))
	for i, call := range calls {
		if call.Op != rule.Count {
			args[i] = q.fresh(fmt.Sprintf("value_%d", i+1))
			columns = append(columns, as(scope(ownField).value(call.Args[0]), args[i]))
		}
	}
	result := scope(func(e *rule.Expr) string {
		if e.Op == rule.Ref {
			return "_key"
		}
		return aggregate(e, args[indexOf(calls, e)], "")
	})
	return lines(
		with(table(selected, lines(selectList(columns), "FROM "+quote(q.From), clause("WHERE", q.admits(q.Where))))),
		selectList(q.results("_key", end, nil, result)),
		"FROM "+from,
		list("GROUP BY", groups),
		clause("HAVING", result.conjuncts(q.Having))) + ";\n"
}

// windows returns what to select from, a window's end, and what to group by.
func (q *query) windows(input string) (from, end string, groups []string) {
	w := q.Window
	function, sizes := "HOP", interval(w.Every)+", "+interval(w.Size)
	switch {
	case w.Size == w.Every:
		function, sizes = "TUMBLE", interval(w.Size)
	case w.Size%w.Every != 0: // only the older group window takes such a length
		return input, "HOP_END(_rowtime, " + sizes + ")", []string{"HOP(_rowtime, " + sizes + ")"}
	}
	from = fmt.Sprintf("TABLE(%s(TABLE %s, DESCRIPTOR(_rowtime), %s))", function, input, sizes)
	return from, "window_end", []string{"window_start", "window_end"}
}
