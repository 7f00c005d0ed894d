// Package dialect translates rules into the languages that engines take.
package dialect

import "cepbench/internal/lang/rule"

// A Dialect writes rules in one rule language.
type Dialect struct {
	// Language is the name that GetInfo lists, and the extension of files in it.
	Language string

	// Translate returns the rule's text, for a Deploy that carries r.Types. The
	// results must have every part that the oracle's have. The error is an
	// *Unsupported when the language cannot express the rule.
	Translate func(r *rule.Rule) (string, error)

	// Lateness is how far, in ms, time may have to move past a result of that text before
	// the result is out. If it is nil, Flush always gets them all.
	Lateness func(r *rule.Rule) int64
}

// Unsupported says why an engine cannot express a rule.
type Unsupported struct {
	Reason string
}

func (u *Unsupported) Error() string { return u.Reason }
