package rule

import "cepbench/cepws"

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
