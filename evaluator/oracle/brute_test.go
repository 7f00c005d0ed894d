package oracle

import (
	"math/big"
	"slices"
	"strings"
	"testing"

	"cepbench/cepws"
	"cepbench/internal/lang/rule"
	"cepbench/internal/lang/rulegen"
)

func TestEqualsBruteForce(t *testing.T) {
	for seed := range uint64(800) {
		r := rulegen.Rule(seed, rulegen.Options{Awkward: seed%4 == 0})
		if r.EmitAll {
			continue
		}
		events := rulegen.Events(r, seed, 60)
		if got, want := run(t, r, events), bruteForce(r, events); !slices.Equal(got, want) {
			t.Fatalf("%sgot\n%s\nwant\n%s", rule.Format(r), strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
}

// A brute sees all the events of one key at once, and keeps no running state. It
// borrows only the oracle's operators, which TestSemantics covers.
type brute struct {
	*rule.Rule
	key     string
	events  []cepws.Event
	results []string
}

func bruteForce(r *rule.Rule, events []cepws.Event) []string {
	b, byKey := &brute{Rule: r}, map[string][]cepws.Event{}
	for _, e := range events {
		key := rule.FormatValue(b.field(e, r.By))
		if r.By == "" || key != "" {
			byKey[key] = append(byKey[key], e)
		}
	}
	for b.key, b.events = range byKey {
		switch {
		case r.All != nil:
			b.all(nil)
		case r.Sequence != nil:
			b.sequence()
		default:
			b.from()
		}
	}
	slices.Sort(b.results)
	return b.results
}

func (b *brute) field(e cepws.Event, name string) rule.Value {
	if name == rule.IDField {
		return rule.ParseValue(cepws.String, e.ID)
	}
	return rule.ParseValue(b.FieldType(e.Type, name), cepws.Lookup(e.Fields, name))
}

func (b *brute) eval(x *rule.Expr, chosen, window []cepws.Event) rule.Value {
	switch {
	case x == nil:
		return true
	case x.Op == rule.Literal:
		return rule.ParseValue(x.Type, x.Value)
	case x.Op == rule.Ref:
		step := slices.IndexFunc(b.Steps(), func(s rule.Step) bool { return s.As == x.Step })
		return b.field(append(slices.Clone(chosen), window...)[max(step, 0)], x.Field)
	case x.Op == rule.Count:
		return int64(len(window))
	case x.Op.IsAggregate():
		return b.aggregate(x, window)
	case len(x.Args) == 1:
		return unary(x.Op, b.eval(x.Args[0], chosen, window))
	}
	return binary(x.Op, b.eval(x.Args[0], chosen, window), b.eval(x.Args[1], chosen, window))
}

func (b *brute) aggregate(x *rule.Expr, window []cepws.Event) rule.Value {
	var values []rule.Value
	texts, total := map[string]bool{}, new(big.Rat)
	for i := range window {
		v := b.eval(x.Args[0], window[i:i+1], nil)
		switch v := v.(type) {
		case nil:
			continue
		case int64:
			total.Add(total, big.NewRat(v, 1))
		case float64:
			total.Add(total, new(big.Rat).SetFloat64(v))
		}
		values, texts[rule.FormatValue(v)] = append(values, v), true
	}
	rounded, _ := total.Float64()
	switch {
	case x.Op == rule.CountDistinct:
		return int64(len(texts))
	case values == nil:
		return nil
	case x.Op == rule.Min:
		return slices.MinFunc(values, compare)
	case x.Op == rule.Max:
		return slices.MaxFunc(values, compare)
	case x.Op == rule.Avg:
		return finite(rounded / float64(len(values)))
	case x.Type == cepws.Int:
		return rule.ParseValue(cepws.Int, total.RatString())
	}
	return finite(rounded)
}

func (b *brute) report(time int64, chosen, window []cepws.Event) {
	result := cepws.Result{Time: time, Key: b.key}
	for _, e := range chosen {
		result.Events = append(result.Events, e.Seq)
	}
	for _, out := range b.Emit {
		if v := b.eval(out.Expr, chosen, window); v != nil {
			result.Fields = append(result.Fields, cepws.Field{Name: out.Name, Value: rule.FormatValue(v)})
		}
	}
	if b.eval(b.Having, chosen, window) == true {
		b.results = append(b.results, show(result))
	}
}

// fits reports whether e can follow the chosen events as the next step.
func (b *brute) fits(chosen []cepws.Event, e cepws.Event) bool {
	step := b.Steps()[len(chosen)]
	clashes := func(c cepws.Event) bool { return c.Seq == e.Seq || max(c.Time-e.Time, e.Time-c.Time) >= b.Within }
	return e.Type == step.Type && !slices.ContainsFunc(chosen, clashes) && b.eval(step.Where, append(chosen, e), nil) == true
}

func (b *brute) all(chosen []cepws.Event) {
	if len(chosen) == len(b.All) {
		b.report(slices.MaxFunc(chosen, func(x, y cepws.Event) int { return int(x.Seq - y.Seq) }).Time, chosen, nil)
		return
	}
	for _, e := range b.events {
		if b.fits(chosen, e) {
			b.all(append(chosen, e))
		}
	}
}

func (b *brute) sequence() {
	steps := len(b.Sequence)
	for i, first := range b.events {
		if !b.fits(nil, first) {
			continue
		}
		chosen := []cepws.Event{first}
		for _, e := range b.events[i+1:] {
			if len(chosen) < steps && b.fits(chosen, e) {
				chosen = append(chosen, e)
			}
		}
		if absent := b.Sequence[steps-1].Absent; absent && len(chosen) == steps-1 {
			b.report(first.Time+b.Within, chosen, nil)
		} else if !absent && len(chosen) == steps {
			b.report(chosen[steps-1].Time, chosen, nil)
		}
	}
}

func (b *brute) from() {
	var passed []cepws.Event
	byEnd := map[int64][]cepws.Event{}
	for _, e := range b.events {
		one := []cepws.Event{e}
		if e.Type != b.From || b.eval(b.Where, one, nil) != true {
			continue
		}
		passed = append(passed, e)
		switch {
		case b.Window == nil:
			b.report(e.Time, one, nil)
		case b.Window.Kind == rule.Last:
			b.report(e.Time, one, passed[max(len(passed)-int(b.Window.Size), 0):])
		case b.Window.Kind == rule.Sliding:
			b.report(e.Time, one, passed[slices.IndexFunc(passed, func(p cepws.Event) bool { return p.Time > e.Time-b.Window.Size }):])
		default:
			for start := e.Time / b.Window.Every * b.Window.Every; start+b.Window.Size > e.Time; start -= b.Window.Every {
				byEnd[start+b.Window.Size] = append(byEnd[start+b.Window.Size], e)
			}
		}
	}
	for end, window := range byEnd {
		b.report(end, nil, window)
	}
}
