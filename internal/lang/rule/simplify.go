package rule

import "cepbench/cepws"

// Simplified returns the rule that engines are given, which has the same results as r. A sliding
// or last window that no aggregate reads is left out, and its having joins the where. Otherwise
// an engine that keeps such a window would be compared with one that drops it.
func (r *Rule) Simplified() *Rule {
	if r.Window == nil || r.Window.Kind != Sliding && r.Window.Kind != Last || r.Aggregates() != nil {
		return r
	}
	filter := *r
	filter.Window, filter.Having = nil, nil
	switch {
	case r.Where == nil:
		filter.Where = r.Having
	case r.Having != nil:
		filter.Where = &Expr{Op: And, Type: cepws.Bool, Args: []*Expr{r.Where, r.Having}}
	}
	return &filter
}

// Aggregates lists the rule's different aggregates, in order of first use.
func (r *Rule) Aggregates() (aggregates []*Expr) {
	seen := map[string]bool{}
	for _, root := range r.Exprs() {
		root.Walk(func(e *Expr) {
			if e.Op.IsAggregate() && !seen[e.String()] {
				seen[e.String()] = true
				aggregates = append(aggregates, e)
			}
		})
	}
	return aggregates
}

// NeutralText returns the simplified rule in the neutral language. It keeps the window if where
// and having together would pass the limits of an expression, which the reader checks.
func NeutralText(r *Rule) string {
	simple := r.Simplified()
	if simple.Where != nil && !withinLimits(simple.Where) {
		simple = r
	}
	return MarshalNeutral(simple)
}
