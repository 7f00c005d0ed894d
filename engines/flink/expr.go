package flink

import (
	"cmp"
	"strconv"
	"strings"

	"cepbench/cepws"
	"cepbench/internal/lang/rule"
)

// A scope gives the SQL for a field or an aggregate, and so can write expressions.
type scope func(*rule.Expr) string

var (
	comparisons = map[rule.Op]string{rule.Eq: "=", rule.Ne: "<>"}

	// Flink's own integer arithmetic wraps round on overflow.
	intFunctions = map[rule.Op]string{rule.Add: "TRY_ADD", rule.Sub: "TRY_SUBTRACT", rule.Mul: "TRY_MULTIPLY"}

	sqlTypes = map[cepws.FieldType]string{
		cepws.String: "STRING", cepws.Int: "BIGINT", cepws.Float: "DOUBLE", cepws.Bool: "BOOLEAN",
	}
)

func (s scope) value(e *rule.Expr) string {
	switch {
	case e.Op == rule.Literal:
		return literal(e)
	case e.Op == rule.Ref || e.Op.IsAggregate():
		return s(e)
	case e.Op == rule.IsNull:
		return s.operand(e.Args[0]) + " IS NULL"
	case e.Op == rule.Not && e.Args[0].Op == rule.IsNull:
		return s.operand(e.Args[0].Args[0]) + " IS NOT NULL"
	case e.Op == rule.Not:
		return "NOT " + s.operand(e.Args[0])
	case e.Op == rule.And:
		return strings.Join(s.conjuncts(e), " AND ")
	case e.Op == rule.Or:
		return s.value(e.Args[0]) + " OR " + s.value(e.Args[1])
	case e.Type == cepws.Float:
		return "FINITE(" + s.floatArithmetic(e) + ")"
	case e.Op == rule.Neg:
		return "TRY_SUBTRACT(0, " + s.value(e.Args[0]) + ")"
	case e.Type == cepws.Int:
		return intFunctions[e.Op] + "(" + s.value(e.Args[0]) + ", " + s.value(e.Args[1]) + ")"
	}
	a, b, operator := e.Args[0], e.Args[1], " "+cmp.Or(comparisons[e.Op], string(e.Op))+" "
	if a.Type != b.Type {
		return s.float(a) + operator + s.float(b)
	}
	return s.operand(a) + operator + s.operand(b)
}

// floatArithmetic leaves the test for infinity to its caller. One at the end is
// enough, since only dividing by infinity gives a finite number again.
func (s scope) floatArithmetic(e *rule.Expr) string {
	term := func(arg *rule.Expr) string {
		if arg.Type == cepws.Float && len(arg.Args) > 0 && !arg.Op.IsAggregate() {
			return "(" + s.floatArithmetic(arg) + ")"
		}
		return s.float(arg)
	}
	switch e.Op {
	case rule.Neg:
		return "- " + term(e.Args[0]) // the space keeps "- -1" from being a comment
	case rule.Div:
		return term(e.Args[0]) + " / " + s.float(e.Args[1])
	}
	return term(e.Args[0]) + " " + string(e.Op) + " " + term(e.Args[1])
}

// operand is a value in parentheses, unless it is plainly one piece.
func (s scope) operand(e *rule.Expr) string {
	text := s.value(e)
	if e.Type == cepws.Bool && len(e.Args) > 0 {
		return "(" + text + ")"
	}
	return text
}

// float is a number as a DOUBLE operand.
func (s scope) float(e *rule.Expr) string {
	switch {
	case e.Type == cepws.Float:
		return s.operand(e)
	case e.Op == rule.Literal:
		return s.operand(&rule.Expr{Op: rule.Literal, Type: cepws.Float, Value: e.Value})
	}
	return "CAST(" + s.value(e) + " AS DOUBLE)"
}

func literal(e *rule.Expr) string {
	switch e.Type {
	case cepws.String:
		return "'" + strings.ReplaceAll(e.Value, "'", "''") + "'"
	case cepws.Bool:
		return strings.ToUpper(e.Value)
	case cepws.Float: // without an exponent it would be a DECIMAL
		v, _ := rule.ParseFloat(e.Value)
		text := strconv.FormatFloat(v, 'G', -1, 64)
		if !strings.Contains(text, "E") {
			text += "E0"
		}
		return text
	}
	return e.Value
}

// conjuncts writes a condition, which may be nil, as parts to be joined by AND.
func (s scope) conjuncts(e *rule.Expr) []string {
	switch {
	case e == nil:
		return nil
	case e.Op == rule.And:
		return append(s.conjuncts(e.Args[0]), s.conjuncts(e.Args[1])...)
	case e.Op == rule.Or:
		return []string{s.operand(e)}
	}
	return []string{s.value(e)}
}
