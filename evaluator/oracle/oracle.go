// Package oracle defines the right results of a rule: it is docs/rules.md as code.
// It is kept plain so that it can be trusted, and shares no matching code with any
// engine. Its memory is bounded by the rule's window.
package oracle

import (
	"fmt"
	"slices"
	"strings"

	"cepbench/cepws"
	"cepbench/internal/lang/dialect"
	"cepbench/internal/lang/rule"
)

// Name is what --engine calls the oracle, where it can stand in for an engine.
const Name = "oracle"

// An Oracle applies one rule to one stream.
type Oracle struct {
	rule *rule.Rule
	emit func(cepws.Result)
	form form
	now  int64
	err  error // once set, the results are incomplete and every call fails

	tries   int64 // what is left of the rule's limit on combinations
	lastSeq int64
}

// A form is one kind of rule.
type form interface {
	// add takes an event of a type that the rule reads, with a key if it needs one.
	add(e *event, key string, raw *cepws.Event)

	// advance fires the deadlines up to and including t, and forgets what no event
	// from t on can use.
	advance(t int64)
}

// An event has the fields that the rule reads, in the order in which its type declares them.
type event struct {
	time, seq int64
	eventType *cepws.EventType
	id        string
	values    []rule.Value
}

// New returns an oracle that passes results to emit, in order of time. emit may
// keep them.
func New(r *rule.Rule, emit func(cepws.Result)) *Oracle {
	o := &Oracle{rule: r, emit: emit, now: cepws.NoTime, tries: rule.TryBurst}
	unknown := dialect.Check(r, "the oracle", dialect.Core())
	switch {
	case unknown != nil:
		// Not wrapped: this is a failure of the bench, and must not pass for an engine's refusal.
		o.err = fmt.Errorf("rule %q: %s", r.Name, unknown.Error())
	case r.TextOnly():
		o.err = fmt.Errorf("rule %q exists only in engines' own languages, so it has no oracle", r.Name)
	case r.All != nil:
		o.form = &all{Oracle: o, groups: map[string]*candidates{}}
	case r.Sequence != nil:
		o.form = newSequence(o)
	case r.Window != nil:
		o.form = newWindow(o)
	default:
		o.form = filter{o}
	}
	return o
}

// Advance fires the deadlines up to and including t. An event at t may still
// follow. A t that is not beyond the current time does nothing.
func (o *Oracle) Advance(t int64) error {
	if o.err == nil && t > o.now {
		o.now = t
		o.form.advance(t)
	}
	return o.err
}

// Event advances to the time of e, and then applies it. It keeps no part of e. It
// fails if time goes back, or if the rule passes its limit on combinations.
func (o *Oracle) Event(e *cepws.Event) error {
	if o.err == nil && e.Time < o.now {
		o.err = fmt.Errorf("event %d is out of order: its time is %d, but time has reached %d", e.Seq, e.Time, o.now)
	}
	if o.Advance(e.Time) != nil {
		return o.err
	}
	passed := min(max(e.Seq-o.lastSeq, 1), rule.TryBurst)
	o.tries, o.lastSeq = min(o.tries+passed*rule.TriesPerEvent, rule.TryBurst), e.Seq

	typed := o.read(e)
	if typed == nil {
		return nil
	}
	if o.rule.By == "" {
		o.form.add(typed, "", e)
	} else if key := rule.FormatValue(typed.field(o.rule.By)); key != "" {
		o.form.add(typed, key, e)
	}
	return o.err
}

// read returns nil for a type that the rule does not declare. Text is cloned, since
// it may be part of a large message.
func (o *Oracle) read(e *cepws.Event) *event {
	for i := range o.rule.Types {
		eventType := &o.rule.Types[i]
		if eventType.Name != e.Type {
			continue
		}
		typed := &event{e.Time, e.Seq, eventType, strings.Clone(e.ID), make([]rule.Value, len(eventType.Fields))}
		for j, f := range eventType.Fields {
			text := cepws.Lookup(e.Fields, f.Name)
			if f.Type == cepws.String {
				text = strings.Clone(text)
			}
			typed.values[j] = rule.ParseValue(f.Type, text)
		}
		return typed
	}
	return nil
}

func (e *event) field(name string) rule.Value {
	if name == rule.IDField {
		return rule.ParseValue(cepws.String, e.id)
	}
	for i, f := range e.eventType.Fields {
		if f.Name == name {
			return e.values[i]
		}
	}
	return nil
}

// try counts one combination of events, and reports whether the rule may go on.
func (o *Oracle) try() bool {
	o.tries--
	if o.tries < 0 && o.err == nil {
		o.err = rule.ExplosionError(o.rule, o.lastSeq)
	}
	return o.err == nil
}

// result builds the result of the events in s.
func (o *Oracle) result(time int64, key string, s scope) cepws.Result {
	result := cepws.Result{Rule: o.rule.Name, Time: time, Key: key}
	result.Events = slices.Grow(result.Events, len(s.events))
	result.Fields = slices.Grow(result.Fields, len(o.rule.Emit))
	for _, e := range s.events {
		result.Events = append(result.Events, e.seq)
	}
	for _, out := range o.rule.Emit {
		if v := s.eval(out.Expr); v != nil {
			result.Fields = append(result.Fields, cepws.Field{Name: out.Name, Value: rule.FormatValue(v)})
		}
	}
	return result
}

// pop removes the first item of a queue, and clears its slot for the garbage collector.
func pop[T any](queue *[]T) T {
	first := (*queue)[0]
	clear((*queue)[:1])
	*queue = (*queue)[1:]
	return first
}
