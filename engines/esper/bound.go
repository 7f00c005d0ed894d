package esper

import (
	"math"
	"strconv"

	"cepbench/cepws"
	"cepbench/internal/lang/rule"
)

// indexExpressions lets the basic planner index a field against an expression of earlier steps.
const indexExpressions = "@Hint('filterindex(valuecomposite)')\n"

var mirrored = map[rule.Op]rule.Op{rule.Lt: rule.Gt, rule.Le: rule.Ge, rule.Gt: rule.Lt, rule.Ge: rule.Le}

// bound writes a comparison of a step's own number with those of earlier steps for Esper's range
// index, so that an event does not try every open attempt. It returns "" for any other condition.
//
// The index throws on null, so the most extreme number takes its place. Unless exact is true,
// some events that fail the condition pass the bound, and the filter needs both.
func (s scope) bound(condition *rule.Expr, step rule.Step) (text string, exact bool) {
	op := condition.Op
	if mirrored[op] == "" {
		return "", false
	}
	isOwn := func(e *rule.Expr) bool { return e.Op == rule.Ref && e.Step == step.As }
	own, earlier := condition.Args[0], condition.Args[1]
	if !isOwn(own) {
		own, earlier, op = earlier, own, mirrored[op]
	}
	indexable := own.Type == cepws.Float || own.Type == cepws.Int && earlier.Type == cepws.Int
	if !isOwn(own) || !indexable || contains(earlier, isOwn) {
		return "", false
	}
	value := s.unchecked(earlier, own.Type)
	if own.Type == cepws.Float && earlier.Op != rule.Ref {
		value += " + 0.0" // the index orders -0.0 before 0.0
	}
	text = s(own) + " " + string(op) + " " + call("coalesce", value, extreme(own.Type, op == rule.Gt || op == rule.Ge))
	return text, earlier.Op == rule.Ref && (op == rule.Gt || op == rule.Lt)
}

// unchecked writes arithmetic as a value of type t with EPL's own operators, since Esper does not
// index a call of the wrapper's. They differ only where the rule's value is null.
func (s scope) unchecked(e *rule.Expr, t cepws.FieldType) string {
	var text string
	switch {
	case e.Op == rule.Neg:
		text = "(0L - " + s.unchecked(e.Args[0], e.Type) + ")"
	case arithmetic[e.Op] != "":
		text = "(" + s.unchecked(e.Args[0], e.Type) + " " + string(e.Op) + " " + s.unchecked(e.Args[1], e.Type) + ")"
	default:
		return s.as(t, e)
	}
	if t != e.Type {
		return call("cast", text, "double")
	}
	return text
}

// extreme writes the highest or the lowest number of a type.
func extreme(t cepws.FieldType, highest bool) string {
	whole, float := int64(math.MinInt64), -math.MaxFloat64
	if highest {
		whole, float = math.MaxInt64, math.MaxFloat64
	}
	if t == cepws.Int {
		return literal(&rule.Expr{Type: t, Value: strconv.FormatInt(whole, 10)})
	}
	return literal(&rule.Expr{Type: t, Value: rule.FormatFloat(float)})
}
