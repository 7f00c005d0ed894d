// Package rule reads the engine-neutral rule language of docs/rules.md, and
// holds its checked form, from which the oracle, the built-in engine and every
// dialect work.
package rule

import "cepbench/cepws"

// A Rule is a checked rule: every name is resolved and every expression typed.
// At most one of All, Sequence and From is set. Durations are in milliseconds.
type Rule struct {
	Name string

	// Types lists each event type that the rule reads, in order of first use,
	// with the fields that it reads or that the user declared. It is what Deploy
	// carries.
	Types []cepws.EventType

	// By is the field whose text is the key, IDField for the correlation ID, or
	// "" for a single group.
	By string

	All      []Step
	Sequence []Step
	Within   int64 // patterns only; the last event's time minus the first's must be below it

	From   string
	Where  *Expr   // From only; nil passes every event
	Window *Window // nil makes From a filter
	Having *Expr   // Window only; references to Emit names are already expanded

	Emit    []Output
	EmitAll bool // emit: "*", filters only

	// Text holds the user's own version of the rule, by rule language. It takes
	// the place of the dialect's.
	Text map[string]string

	// Outputs names the statements of Text whose rows are results.
	Outputs []string
}

// TextOnly reports whether the rule exists only in engines' own languages, and so
// has no oracle.
func (r *Rule) TextOnly() bool { return r.From == "" && r.Steps() == nil }

// IDField names an event's correlation ID in By and in a Ref.
const IDField = "id"

// A Step is one event of a pattern.
type Step struct {
	As     string
	Type   string
	Where  *Expr
	Absent bool // only the last step of a sequence
}

// A WindowKind says which events an aggregate covers, and when it gives a result.
type WindowKind string

// The kinds of window.
const (
	Sliding  WindowKind = "sliding"
	Last     WindowKind = "last"
	Tumbling WindowKind = "tumbling"
	Hopping  WindowKind = "hopping"
)

// A Window bounds an aggregate.
type Window struct {
	Kind  WindowKind
	Size  int64 // events for Last, otherwise milliseconds
	Every int64 // the hop; equal to Size for Tumbling, zero for Sliding and Last
}

// An Output is one field of a result.
type Output struct {
	Name string
	Expr *Expr
}

// Span is how far the watermark must move past the last event before the rule has
// given all its results. It is zero for a rule without a time bound.
func (r *Rule) Span() int64 {
	if r.Window != nil && r.Window.Kind != Last {
		return r.Window.Size
	}
	return r.Within
}

// Steps returns the steps of either kind of pattern, or nil.
func (r *Rule) Steps() []Step {
	if r.All != nil {
		return r.All
	}
	return r.Sequence
}
