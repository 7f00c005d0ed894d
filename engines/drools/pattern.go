package drools

import (
	"fmt"
	"slices"

	"cepbench/internal/lang/rule"
)

// A step is a pattern's step, with its variable and class.
type step struct {
	rule.Step
	*class
	variable string
}

func (p *program) steps() []step {
	names := newNamespace("attempt")
	steps := make([]step, len(p.Steps()))
	for i, s := range p.Steps() {
		steps[i] = step{s, p.events[s.Type], "$" + names.claim(property(s.As))}
	}
	return steps
}

func stepOf(steps []step, ref *rule.Expr) step {
	return steps[slices.IndexFunc(steps, func(s step) bool { return s.As == ref.Step })]
}

// where writes the constraints of a step's own condition.
func (p *program) where(steps []step, own step) []string {
	return p.constraints(own.Where, func(ref *rule.Expr) string {
		s := stepOf(steps, ref)
		if s.As == own.As {
			return s.ids[ref.Field]
		}
		return s.variable + "." + s.ids[ref.Field]
	})
}

// reportSteps returns the statements that report a match of the steps.
func (p *program) reportSteps(steps []step, time string) []string {
	seqs := make([]string, len(steps))
	for i, s := range steps {
		seqs[i] = get(s.variable, "_seq")
	}
	java := func(ref *rule.Expr) string {
		s := stepOf(steps, ref)
		return get(s.variable, s.ids[ref.Field])
	}
	return p.report(java, time, get(steps[0].variable, steps[0].key), seqs...)
}

// keyed returns the constraint that leaves out events without a key.
func (c *class) keyed() []string {
	if c.key == "" {
		return nil
	}
	return []string{c.key + " != null"}
}

// all is one join. Each pattern starts with the key's equality, which Drools hashes.
// Windows bound it, because a join bounded by temporal operators loses matches when
// an event expires (README.md).
func (p *program) all() {
	p.expire(lifeOf(p.Within))
	steps := p.steps()
	first := steps[0]
	time := get(first.variable, "_time")
	var when []string
	for i, s := range steps {
		constraints := s.keyed()
		if i > 0 {
			time = "Math.max(" + time + ", " + get(s.variable, "_time") + ")"
			if s.key != "" {
				constraints = []string{s.key + " == " + first.variable + "." + first.key}
			}
		}
		for _, earlier := range steps[:i] {
			if earlier.Type == s.Type {
				constraints = append(constraints, "_seq != "+earlier.variable+"._seq")
			}
		}
		constraints = append(constraints, p.where(steps, s)...)
		when = append(when, pattern(s.variable+" : "+s.name, constraints...)+over(p.Within))
	}
	p.addRule("all steps", nil, when, p.reportSteps(steps, time))
}

// sequence is a chain of rules, one for each step. A join alone would pair an
// attempt with every later event; deleting the attempt once it has matched pairs it with
// only the first.
func (p *program) sequence() {
	steps := p.steps()
	last := steps[len(steps)-1]
	p.expire(func(eventType string) int64 {
		if last.Absent && last.Type == eventType {
			return p.Within + 1 // outlives every attempt that it blocks
		}
		return brief
	})
	for i, s := range steps {
		when := []string{pattern(s.variable+" : "+s.name, append(s.keyed(), p.where(steps, s)...)...)}
		var then []string
		if i > 0 {
			when = p.laterStep(steps, i)
			then = []string{"delete($attempt);"}
		}
		switch {
		case s.Absent:
			deadline := fmt.Sprintf("$attempt.getStart() + %dL", p.Within)
			then = append(then, p.reportSteps(steps[:i], deadline)...)
		case i == len(steps)-1:
			then = append(then, p.reportSteps(steps, get(s.variable, "_time"))...)
		default:
			then = append(then, p.insertAttempt(steps[:i+1]))
		}
		p.addRule(fmt.Sprintf("step %d: %s", i+1, s.variable[1:]), nil, when, then)
	}
}

// laterStep joins the attempts that have matched i steps to the next step's event.
func (p *program) laterStep(steps []step, i int) []string {
	bindings := make([]string, i)
	for j, s := range steps[:i] {
		bindings[j] = fmt.Sprintf("%s : step%d", s.variable, j+1)
	}
	s := steps[i]
	head, bound := s.variable+" : "+s.name, p.Within-1
	if s.Absent {
		// The upper bound is also how long Drools delays the rule. An event at the
		// deadline itself is inserted after the rule has fired.
		head, bound = "not "+s.name, p.Within
	}
	var constraints []string
	if s.key != "" {
		constraints = []string{s.key + " == $attempt.key"}
	}
	constraints = append(constraints,
		"_seq > "+steps[i-1].variable+"._seq", "this after[0ms, "+duration(bound)+"] $attempt")
	return []string{
		pattern(fmt.Sprint("$attempt : Attempt", i), bindings...),
		pattern(head, append(constraints, p.where(steps, s)...)...),
	}
}

// insertAttempt declares the class of the attempts that have matched the steps,
// and returns the statement that inserts one.
func (p *program) insertAttempt(steps []step) string {
	first := steps[0]
	c := p.declare(fmt.Sprint("Attempt", len(steps)),
		[]string{"@role(event)", "@timestamp(start)", "@expires(" + duration(p.Within) + ")"}, "start : long")
	args := get(first.variable, "_time")
	if first.key != "" {
		c.fields = append(c.fields, "key : "+p.keyType())
		args += ", " + get(first.variable, first.key)
	}
	for i, s := range steps {
		c.fields = append(c.fields, fmt.Sprintf("step%d : %s", i+1, s.name))
		args += ", " + s.variable
	}
	return "insert(new " + c.name + "(" + args + "));"
}
