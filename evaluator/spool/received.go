package spool

import (
	"iter"
	"time"

	"cepbench/internal/wire/contract"
)

// Received is the list of a step's results.
type Received struct{ file }

// NewReceived returns an empty list, which must be closed.
func NewReceived() (*Received, error) {
	f, err := create()
	return &Received{f}, err
}

// Add appends the results of one Notify, which arrived so long after the step's start.
func (s *Received) Add(results []contract.Result, arrived time.Duration) error {
	b := appendInt(appendInt(s.frame[:0], arrived), len(results))
	last := &contract.Result{}
	for i := range results {
		r := &results[i]
		b = appendText(appendText(appendText(b, r.Rule, last.Rule), r.Output, last.Output), r.Key, last.Key)
		b = appendInt(appendInt(appendInt(b, r.Time-last.Time), r.Version), r.Clock-last.Clock)
		b = appendInt(appendFields(b, r.Fields, last.Fields), len(r.Events))
		last = r
		for _, seq := range r.Events {
			b = appendInt(b, seq)
		}
	}
	return s.write(b)
}

// All yields each result with its arrival. It is valid until the next; its strings stay.
func (s *Received) All() iter.Seq2[*contract.Result, time.Duration] {
	return func(yield func(*contract.Result, time.Duration) bool) {
		var r contract.Result
		for d := range s.frames() {
			arrived := time.Duration(d.int())
			var last contract.Result // not r, which the caller may change
			for range d.int() {
				last.Rule, last.Output, last.Key = d.string(last.Rule), d.string(last.Output), d.string(last.Key)
				last.Time, last.Version, last.Clock = last.Time+d.int(), d.int(), last.Clock+d.int()
				last.Fields, last.Events = d.fieldList(last.Fields), r.Events[:0]
				r = last
				for range d.int() {
					r.Events = append(r.Events, d.int())
				}
				if !yield(&r, arrived) {
					return
				}
			}
		}
	}
}
