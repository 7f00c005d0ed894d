package rule

import (
	"slices"

	"cepbench/cepws"
)

// An Op is the kind of a node in an expression.
type Op string

// Leaves.
const (
	Literal Op = "literal"
	Ref     Op = "ref"
)

// Operators. Neg, Not and IsNull take one argument, the others two.
const (
	Add    Op = "+"
	Sub    Op = "-"
	Mul    Op = "*"
	Div    Op = "/"
	Neg    Op = "neg"
	Eq     Op = "=="
	Ne     Op = "!="
	Lt     Op = "<"
	Le     Op = "<="
	Gt     Op = ">"
	Ge     Op = ">="
	And    Op = "and"
	Or     Op = "or"
	Not    Op = "not"
	IsNull Op = "is_null"
)

// Aggregates. Count takes no argument, the others one.
const (
	Count         Op = "count"
	CountDistinct Op = "count_distinct"
	Sum           Op = "sum"
	Min           Op = "min"
	Max           Op = "max"
	Avg           Op = "avg"
)

// An Expr is a node of a typed expression tree.
type Expr struct {
	Op   Op
	Type cepws.FieldType // of the node's value
	Args []*Expr

	// Step and Field name a Ref's value. In a pattern Step is always the As of a
	// step, also for the step's own fields; elsewhere it is "".
	Step  string
	Field string

	// Value is a Literal's text, without quotes or escapes.
	Value string
}

// IsAggregate reports whether op is an aggregate over the events of a window.
func (op Op) IsAggregate() bool {
	switch op {
	case Count, CountDistinct, Sum, Min, Max, Avg:
		return true
	}
	return false
}

// arity is the number of arguments that op takes, or -1 if there is no such Op.
func (op Op) arity() int {
	switch op {
	case Literal, Ref, Count:
		return 0
	case Neg, Not, IsNull, CountDistinct, Sum, Min, Max, Avg:
		return 1
	case Add, Sub, Mul, Div, Eq, Ne, Lt, Le, Gt, Ge, And, Or:
		return 2
	}
	return -1
}

// Walk calls visit for e and every node below it, parents first. e may be nil.
func (e *Expr) Walk(visit func(*Expr)) {
	if e == nil {
		return
	}
	visit(e)
	for _, arg := range e.Args {
		arg.Walk(visit)
	}
}

// Exprs returns the root of every expression in the rule.
func (r *Rule) Exprs() []*Expr {
	roots := []*Expr{r.Where}
	for _, s := range r.Steps() {
		roots = append(roots, s.Where)
	}
	for _, out := range r.Emit {
		roots = append(roots, out.Expr)
	}
	return slices.DeleteFunc(append(roots, r.Having), func(e *Expr) bool { return e == nil })
}
