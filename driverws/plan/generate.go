package plan

import "cepbench/cepws"

// A Type describes one type of generated event.
type Type struct {
	Name   string
	Weight float64      // its share of the events, relative to the other types'
	ID     Distribution // nil for events without an ID
	Fields []Field
}

// A Field is a generated field.
type Field struct {
	Name   string
	Values Distribution
}

// A Distribution says how the values of a field or ID are drawn.
type Distribution interface {
	sampler(random, *text) sampler
}

// A sampler draws the value for an event with the given time.
type sampler func(eventTime int64) string

// Fixed is always the same value.
type Fixed string

func (d Fixed) sampler(random, *text) sampler {
	return func(int64) string { return string(d) }
}

// UniformInt is any whole number from Min to Max, both included.
type UniformInt struct{ Min, Max int64 }

func (d UniformInt) sampler(r random, t *text) sampler {
	return func(int64) string { return t.int(d.Min + int64(r.upTo(uint64(d.Max-d.Min)))) }
}

// UniformFloat is any number from Min to Max.
type UniformFloat struct{ Min, Max float64 }

func (d UniformFloat) sampler(r random, t *text) sampler {
	return func(int64) string {
		u := r.unit()
		return t.float(min(max(float64((1-u)*d.Min)+float64(u*d.Max), d.Min), d.Max))
	}
}

// Zipf is a whole number k from 1 to N, with a weight of 1/k^Exponent.
type Zipf struct {
	N        int
	Exponent float64
}

func (d Zipf) sampler(r random, t *text) sampler {
	w := newWeights(d.N, func(i int) float64 { return exp(float64(-d.Exponent * log(float64(i+1)))) })
	return func(int64) string { return t.int(int64(r.pick(w)) + 1) }
}

// Choice is one of Values, each as likely as its entry in Weights says.
type Choice struct {
	Values  []string
	Weights []float64
}

func (d Choice) sampler(r random, _ *text) sampler {
	w := newWeights(len(d.Values), func(i int) float64 { return d.Weights[i] })
	return func(int64) string { return d.Values[r.pick(w)] }
}

// Counter numbers the events of its type from 1.
type Counter struct{}

func (Counter) sampler(_ random, t *text) sampler {
	n := int64(0)
	return func(int64) string {
		n++
		return t.int(n)
	}
}

// UUID is new for every event.
type UUID struct{}

func (UUID) sampler(r random, t *text) sampler {
	return func(int64) string { return t.uuid(r) }
}

// Timestamp is the event's own time, in milliseconds.
type Timestamp struct{}

func (Timestamp) sampler(_ random, t *text) sampler { return t.int }

// A generator produces events of declared types, one to an arrival.
type generator struct {
	origin  int64
	pacer   pacer
	random  random
	weights weights
	types   []typeSampler
	text    text
}

type typeSampler struct {
	name   string
	id     sampler
	values []sampler
	fields []cepws.Field
}

func newGenerator(s Spec) *generator {
	g := &generator{
		origin:  s.origin(),
		pacer:   newPacer(s, 1),
		random:  newRandom(s.Seed, "types"),
		weights: newWeights(len(s.Types), func(i int) float64 { return s.Types[i].Weight }),
	}
	for _, t := range s.Types {
		if t.ID == nil {
			t.ID = Fixed("")
		}
		ts := typeSampler{name: t.Name, id: t.ID.sampler(newRandom(s.Seed, "id", t.Name), &g.text)}
		for _, f := range t.Fields {
			ts.values = append(ts.values, f.Values.sampler(newRandom(s.Seed, "field", t.Name, f.Name), &g.text))
			ts.fields = append(ts.fields, cepws.Field{Name: f.Name})
		}
		g.types = append(g.types, ts)
	}
	return g
}

func (g *generator) next(it *Item) bool {
	g.pacer.advance()
	due, ok := g.pacer.due(0)
	if !ok {
		return false
	}
	t, now := &g.types[g.random.pick(g.weights)], g.origin+due.Milliseconds()
	for i, value := range t.values {
		t.fields[i].Value = value(now)
	}
	*it = Item{Due: due, Event: cepws.Event{Type: t.name, ID: t.id(now), Time: now, Fields: t.fields}}
	return true
}
