package spool

import (
	"iter"
	"time"

	"cepbench/internal/contract"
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
	for i := range results {
		r := &results[i]
		b = appendText(appendText(appendText(b, r.Rule), r.Output), r.Key)
		b = appendInt(appendInt(appendInt(b, r.Time), r.Version), r.Clock)
		b = appendInt(appendFields(b, r.Fields), len(r.Events))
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
			for range d.int() {
				r.Rule, r.Output, r.Key = d.string(), d.string(), d.string()
				r.Time, r.Version, r.Clock = d.int(), d.int(), d.int()
				r.Fields, r.Events = d.fieldList(), r.Events[:0]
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
