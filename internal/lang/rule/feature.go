package rule

import (
	"fmt"
	"slices"
)

// A Feature is one part of the rule language, which an engine may or may not support.
// Its text names it in messages.
type Feature string

// The forms of a rule.
const (
	FeatureAll      Feature = "`all`"
	FeatureSequence Feature = "`sequence`"
	FeatureFrom     Feature = "`from`"
)

// The keys of a rule and of its steps.
const (
	FeatureBy         Feature = "`by`"
	FeatureWithin     Feature = "`within`"
	FeatureWhere      Feature = "`where`"
	FeatureStepWhere  Feature = "`where` in a step"
	FeatureAbsentLast Feature = "`absent` in the last step"
	FeatureHaving     Feature = "`having`"
	FeatureEmit       Feature = "`emit`"
	FeatureEmitAll    Feature = "`emit: \"*\"`"
)

// Feature returns the feature of a window of this kind. Every kind has its own.
func (k WindowKind) Feature() Feature { return Feature(fmt.Sprintf("a `%s` window", k)) }

// Feature returns the feature of a node with this Op. Every Op has its own.
func (op Op) Feature() Feature { return Feature(fmt.Sprintf("`%s` in an expression", op)) }

// Features lists the features that the rule uses, sorted and each once. A TextOnly rule
// uses none.
//
// Whatever changes a rule's results must be reported here, or a dialect that has never
// heard of it would translate the rule without it. That includes a new place for a part
// that exists: a dialect that can write sum() in a window cannot therefore write it in a
// pattern. So such a place is a feature of its own.
func (r *Rule) Features() []Feature {
	var used []Feature
	add := func(f Feature, uses bool) {
		if uses {
			used = append(used, f)
		}
	}
	add(FeatureAll, r.All != nil)
	add(FeatureSequence, r.Sequence != nil)
	add(FeatureFrom, r.From != "")
	add(FeatureBy, r.By != "")
	add(FeatureWithin, r.Within != 0)
	add(FeatureWhere, r.Where != nil)
	add(FeatureHaving, r.Having != nil)
	add(FeatureEmit, len(r.Emit) > 0)
	add(FeatureEmitAll, r.EmitAll)
	if r.Window != nil {
		used = append(used, r.Window.Kind.Feature())
	}
	for i, s := range r.Steps() {
		endsSequence := i == len(r.Sequence)-1
		add(FeatureStepWhere, s.Where != nil)
		add(FeatureAbsentLast, s.Absent && endsSequence)
		add("`absent` other than in the last step of a sequence", s.Absent && !endsSequence)
	}
	for _, root := range r.Exprs() {
		root.Walk(func(e *Expr) {
			used = append(used, e.Op.Feature())
			add("an aggregate without a window", e.Op.IsAggregate() && r.Window == nil)
			add(Feature("`"+e.Field+"` in an expression"), e.Op == Ref && reserved(e.Field))
		})
	}
	slices.Sort(used)
	return slices.Compact(used)
}
