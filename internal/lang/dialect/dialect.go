// Package dialect translates rules into the languages that engines take.
package dialect

import (
	"fmt"

	"cepbench/internal/lang/rule"
)

// A Dialect writes rules in one rule language.
type Dialect struct {
	// Language is the name that GetInfo lists, and the extension of files in it.
	Language string

	// Supports lists the features that Translate handles. A rule that uses any other
	// is unsupported, and never reaches Translate.
	Supports []rule.Feature

	// Refusal, if set, is the reason given for such a rule. It suits a dialect so small
	// that it is more helpful to say what it takes than what it lacks.
	Refusal string

	// Translate returns the rule's text, for a Deploy that carries r.Types. The
	// results must have every part that the oracle's have. The error is an
	// *Unsupported when the language cannot express this use of its features, such
	// as a name or a length of time. Call it through Dialects.Translate, which passes
	// it the simplified rule (see rule.Rule.Simplified).
	Translate func(r *rule.Rule) (string, error)

	// Lateness returns how far, in milliseconds, the watermark may have to move past a
	// result's time before the engine emits that result. Nil means that none is late.
	Lateness func(r *rule.Rule) int64

	// Overhead returns what the oracle's answers cost for this rule, where the generated text
	// cannot come within 1.5 times the CPU time of an expert's. It returns nil for any other
	// rule, and may itself be nil. A step's report shows it as a note.
	Overhead func(r *rule.Rule) *Overhead
}

// An Overhead is the price of exact results for one form of rule.
type Overhead struct {
	// Factor is the generated text's CPU time per event divided by the expert's, as
	// `scripts/bench experts` measured it.
	Factor float64

	// Cause says what the generated text does and the expert's does not, as in "sums exactly".
	Cause string
}

// Note words the overhead for the report of a step that ran the rule.
func (o *Overhead) Note(ruleName string) string {
	return fmt.Sprintf("the generated text of rule %s %s; on a reference load such a rule used %.1f times the CPU of "+
		"an expert's text that does not; give the rule its own `text` to measure without that", ruleName, o.Cause, o.Factor)
}

func (d *Dialect) translate(r *rule.Rule) (string, error) {
	r = r.Simplified()
	err := Check(r, "the "+d.Language+" dialect", d.Supports)
	switch {
	case err == nil:
		return d.Translate(r)
	case d.Refusal != "":
		return "", &Unsupported{Reason: d.Refusal}
	}
	return "", err
}

// Unsupported says why an engine cannot express a rule.
type Unsupported struct {
	Reason string
}

func (u *Unsupported) Error() string { return u.Reason }
