package native

import (
	"slices"
	"strings"

	"cepbench/cepws"
	"cepbench/internal/lang/rule"
)

// A sequence is an automaton whose attempts wait, by key, at their next step.
type sequence struct {
	*program
	partitions  map[string]*partition
	started     ring[*attempt] // ordered by deadline; an ended attempt stays until it reaches the front
	successRate successRate    // how often an attempt gives a result

	freePartitions pool[partition]
	freeAttempts   pool[attempt]
}

// A partition is the open attempts of one key.
type partition struct {
	key     string
	waiting []*attempt // for each step, the oldest attempt in a circular list of those that wait there
	open    int
}

type attempt struct {
	deadline   int64
	seqs       []int64    // of the steps taken
	rows       [][]value  // for every step; those not yet taken are spare space
	partition  *partition // nil once it has ended
	prev, next *attempt
}

func newSequence(r *rule.Rule, out *output) *sequence {
	return &sequence{program: compile(r, out), partitions: map[string]*partition{}}
}

func (q *sequence) deadline() int64 {
	if q.started.size == 0 {
		return never
	}
	return (*q.started.at(0)).deadline
}

func (q *sequence) fire(t int64) {
	for q.deadline() <= t {
		a := *q.started.at(0)
		if q.rule.Sequence[len(a.seqs)].Absent {
			copy(q.frame, a.rows)
			q.successRate.complete()
			q.report(a.deadline, a.partition.key, a.seqs)
		}
		a.unlink()
		q.end(a)
	}
}

// add goes from the last step to the first, so that e moves an attempt only once.
func (q *sequence) add(e *cepws.Event, input int, key string) bool {
	in := q.read(e, input)
	for _, i := range slices.Backward(in.steps) {
		if !q.fits(i, in.row) {
			continue
		}
		if i == 0 {
			q.start(e, in.row, key)
		} else if p := q.partitions[key]; p != nil && p.waiting[i] != nil {
			q.offer(e, in.row, p, i)
			if q.tries < 0 {
				return false
			}
		}
	}
	return true
}

func (q *sequence) start(e *cepws.Event, row []value, key string) {
	p := q.partitions[key]
	if p == nil {
		p = q.freePartitions.get()
		if p.waiting == nil {
			p.waiting = make([]*attempt, len(q.steps))
		}
		p.key = strings.Clone(key)
		q.partitions[p.key] = p
	}
	a := q.freeAttempts.get()
	if a.rows == nil {
		a.seqs, a.rows = make([]int64, 0, len(q.steps)), make([][]value, len(q.steps)-1)
	}
	a.deadline, a.seqs, a.partition = e.Time+q.rule.Within, a.seqs[:0], p
	p.open++
	q.successRate.open()
	q.started.push(a)
	a.take(e.Seq, row)
}

// offer lets each attempt that waits at step i take e if it fits.
func (q *sequence) offer(e *cepws.Event, row []value, p *partition, i int) {
	q.allowTries(e.Seq)
	next, last := p.waiting[i], p.waiting[i].prev
	for done := false; !done && q.tries >= 0; {
		a := next
		next, done = a.next, a == last
		copy(q.frame, a.rows[:i])
		if !q.steps[i].joined.holds(q.frame) {
			q.tries--
			continue
		}
		a.unlink()
		if i < len(q.steps)-1 {
			a.take(e.Seq, row)
			continue
		}
		if !q.rule.Sequence[i].Absent {
			q.successRate.complete()
			q.report(e.Time, p.key, append(a.seqs, e.Seq))
		}
		q.end(a)
	}
}

// end closes an attempt that has been unlinked. It also pops ended attempts from the
// front of started, so that the front is always an open one.
func (q *sequence) end(a *attempt) {
	p := a.partition
	a.partition = nil
	p.open--
	if p.open == 0 {
		delete(q.partitions, p.key)
		q.freePartitions.put(p)
	}
	for q.started.size > 0 && (*q.started.at(0)).partition == nil {
		q.freeAttempts.put(q.started.pop())
	}
}

// take records the attempt's next step, and lets it wait for the one after.
func (a *attempt) take(seq int64, row []value) {
	i := len(a.seqs)
	a.seqs, a.rows[i] = append(a.seqs, seq), keep(a.rows[i], row)
	if first := a.partition.waiting[i+1]; first == nil {
		a.partition.waiting[i+1], a.prev, a.next = a, a, a
	} else {
		a.prev, a.next = first.prev, first
		a.prev.next, first.prev = a, a
	}
}

func (a *attempt) unlink() {
	first := &a.partition.waiting[len(a.seqs)]
	if a.next == a {
		*first = nil
	} else if *first == a {
		*first = a.next
	}
	a.prev.next, a.next.prev = a.next, a.prev
	a.prev, a.next = nil, nil
}

func (q *sequence) utility(e *cepws.Event, input int, key string) float64 {
	in, p := q.read(e, input), q.partitions[key]
	for _, i := range slices.Backward(in.steps) {
		switch {
		case !q.fits(i, in.row):
		case i == 0:
			return q.successRate.estimate()
		case p != nil && p.waiting[i] != nil:
			return awaited
		}
	}
	return 0
}
