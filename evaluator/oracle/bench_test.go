package oracle

import (
	"fmt"
	"strconv"
	"testing"

	"cepbench/cepws"
	"cepbench/internal/lang/rule"
)

// measure makes each op one event of an endless cycle.
func measure(b *testing.B, r *rule.Rule, cycle []cepws.Event, perMillisecond int) {
	o := New(r, func(cepws.Result) {})
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		e := &cycle[i%len(cycle)]
		e.Seq, e.Time = int64(i+1), int64(i/perMillisecond)
		if err := o.Event(e); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkExchange(b *testing.B) {
	cycle := make([]cepws.Event, 240_000)
	for i := range cycle {
		cycle[i] = cepws.Event{Type: fmt.Sprint("e", i%4+1), ID: fmt.Sprintf("%036x", i/4),
			Fields: []cepws.Field{{Name: "created_us", Value: strconv.Itoa(1e15 + i)}}}
	}
	r, _ := rule.Builtin("exchange")
	r.Within = 2000
	measure(b, r, cycle, 100)
}

func BenchmarkSlidingCountDistinct(b *testing.B) {
	cycle := make([]cepws.Event, 100_000)
	for i := range cycle {
		cycle[i] = cepws.Event{Type: "a", Fields: []cepws.Field{{Name: "k", Value: strconv.Itoa(i % 100)}, {Name: "v", Value: strconv.Itoa(i % 997)}}}
	}
	measure(b, parse(b, "from: a\nwindow: {sliding: 2m}\nby: k\nemit: {d: count_distinct(v)}"), cycle, 15)
}
