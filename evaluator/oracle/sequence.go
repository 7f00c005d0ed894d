package oracle

import (
	"container/list"

	"cepbench/cepws"
)

// sequence keeps each open attempt in the list of the key and step that it waits for.
type sequence struct {
	*Oracle
	waiting map[place]*list.List // of *attempt; never empty
	started []*attempt           // by deadline, ended ones too
}

type place struct {
	key  string
	step int
}

type attempt struct {
	key      string
	deadline int64
	events   []*event
	element  *list.Element // nil once it has ended
}

func newSequence(o *Oracle) *sequence {
	return &sequence{Oracle: o, waiting: map[place]*list.List{}}
}

func (q *sequence) advance(t int64) {
	steps := q.rule.Sequence
	for len(q.started) > 0 && q.started[0].deadline <= t {
		a := pop(&q.started)
		if a.element == nil {
			continue
		}
		q.leave(a)
		if steps[len(a.events)].Absent {
			q.emit(q.result(a.deadline, a.key, scope{steps: steps, events: a.events}))
		}
	}
}

// add goes from the last step to the first, so that e moves an attempt only once.
func (q *sequence) add(e *event, key string, _ *cepws.Event) {
	steps := q.rule.Sequence
	for i := len(steps) - 1; i > 0; i-- {
		if attempts := q.waiting[place{key, i}]; attempts != nil && mayTake(e, &steps[i]) {
			q.offer(e, attempts, i)
		}
	}
	if mayTake(e, &steps[0]) {
		a := &attempt{key: key, deadline: e.time + q.rule.Within, events: []*event{e}}
		q.started = append(q.started, a)
		q.wait(a)
	}
}

// offer lets every attempt that e fits take it as step i. Only a refusal counts as
// a try, since an attempt takes each step once.
func (q *sequence) offer(e *event, attempts *list.List, i int) {
	steps := q.rule.Sequence
	for element := attempts.Front(); element != nil; {
		a := element.Value.(*attempt)
		element = element.Next()
		s := scope{steps: steps, events: append(a.events, e)}
		if !s.holds(steps[i].Where) {
			if !q.try() {
				return
			}
			continue
		}
		q.leave(a)
		switch {
		case steps[i].Absent:
		case i == len(steps)-1:
			q.emit(q.result(e.time, a.key, s))
		default:
			a.events = s.events
			q.wait(a)
		}
	}
}

func (q *sequence) wait(a *attempt) {
	at := place{a.key, len(a.events)}
	if q.waiting[at] == nil {
		q.waiting[at] = list.New()
	}
	a.element = q.waiting[at].PushBack(a)
}

func (q *sequence) leave(a *attempt) {
	at := place{a.key, len(a.events)}
	q.waiting[at].Remove(a.element)
	a.element = nil
	if q.waiting[at].Len() == 0 {
		delete(q.waiting, at)
	}
}
