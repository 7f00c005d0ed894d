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
	lanes   map[string]*lane
	started ring[*attempt] // by deadline; ended ones stay until they are first
	odds    odds           // that an attempt gives a result

	freeLanes    pool[lane]
	freeAttempts pool[attempt]
}

// A lane is the open attempts of one key.
type lane struct {
	key     string
	waiting []*attempt // for each step, one of a circle of attempts, the longest waiting
	open    int
}

type attempt struct {
	deadline   int64
	seqs       []int64   // of the steps taken
	rows       [][]value // for every step; those not yet taken are spare space
	lane       *lane     // nil once it has ended
	prev, next *attempt
}

func newSequence(r *rule.Rule, out *output) *sequence {
	return &sequence{program: compile(r, out), lanes: map[string]*lane{}}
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
			q.odds.complete()
			q.report(a.deadline, a.lane.key, a.seqs)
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
		} else if l := q.lanes[key]; l != nil && l.waiting[i] != nil {
			if q.offer(e, in.row, l, i); q.tries < 0 {
				return false
			}
		}
	}
	return true
}

func (q *sequence) start(e *cepws.Event, row []value, key string) {
	l := q.lanes[key]
	if l == nil {
		if l = q.freeLanes.get(); l.waiting == nil {
			l.waiting = make([]*attempt, len(q.steps))
		}
		l.key = strings.Clone(key)
		q.lanes[l.key] = l
	}
	a := q.freeAttempts.get()
	if a.rows == nil {
		a.seqs, a.rows = make([]int64, 0, len(q.steps)), make([][]value, len(q.steps)-1)
	}
	a.deadline, a.seqs, a.lane = e.Time+q.rule.Within, a.seqs[:0], l
	l.open++
	q.odds.open()
	q.started.push(a)
	a.take(e.Seq, row)
}

// offer lets each attempt that waits at step i take e if it fits.
func (q *sequence) offer(e *cepws.Event, row []value, l *lane, i int) {
	q.allowTries(e.Seq)
	next, last := l.waiting[i], l.waiting[i].prev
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
			q.odds.complete()
			q.report(e.Time, l.key, append(a.seqs, e.Seq))
		}
		q.end(a)
	}
}

// end closes an attempt that waits nowhere. The first of started is always open.
func (q *sequence) end(a *attempt) {
	l := a.lane
	a.lane = nil
	if l.open--; l.open == 0 {
		delete(q.lanes, l.key)
		q.freeLanes.put(l)
	}
	for q.started.size > 0 && (*q.started.at(0)).lane == nil {
		q.freeAttempts.put(q.started.pop())
	}
}

// take records the attempt's next step, and lets it wait for the one after.
func (a *attempt) take(seq int64, row []value) {
	i := len(a.seqs)
	a.seqs, a.rows[i] = append(a.seqs, seq), keep(a.rows[i], row)
	if first := a.lane.waiting[i+1]; first == nil {
		a.lane.waiting[i+1], a.prev, a.next = a, a, a
	} else {
		a.prev, a.next = first.prev, first
		a.prev.next, first.prev = a, a
	}
}

func (a *attempt) unlink() {
	if first := &a.lane.waiting[len(a.seqs)]; a.next == a {
		*first = nil
	} else if *first == a {
		*first = a.next
	}
	a.prev.next, a.next.prev = a.next, a.prev
	a.prev, a.next = nil, nil
}

func (q *sequence) worth(e *cepws.Event, input int, key string) float64 {
	in, l := q.read(e, input), q.lanes[key]
	for _, i := range slices.Backward(in.steps) {
		switch {
		case !q.fits(i, in.row):
		case i == 0:
			return q.odds.estimate()
		case l != nil && l.waiting[i] != nil:
			return needed
		}
	}
	return 0
}
