package judge

import (
	"cmp"
	"slices"

	"cepbench/cepws"
	"cepbench/evaluator/match"
	"cepbench/evaluator/oracle"
	"cepbench/evaluator/spool"
	"cepbench/internal/base/errkind"
)

// A truth emits one rule's right results, each as soon as the stream implies it.
type truth interface {
	Event(*cepws.Event) error
	Advance(t int64) error
}

// truths feeds the recorded stream to the truth of each rule, and tells the caller what
// caused each result.
type truths struct {
	all    []truth
	byType map[string][]truth
	now    int64

	batch  *spool.Batch
	timing *spool.Timing // nil while time advances
}

func newTruths(tallies []*tally, emit func(*tally, cepws.Result, *spool.Batch, *spool.Timing)) *truths {
	ts := &truths{byType: map[string][]truth{}, now: cepws.NoTime}
	for _, l := range tallies {
		forward := func(r cepws.Result) { emit(l, r, ts.batch, ts.timing) }
		var t truth
		if l.Reference != nil {
			t = &playback{rest: l.Reference.results, emit: forward}
		} else {
			t = oracle.New(l.Rule, forward)
		}
		ts.all = append(ts.all, t)
		for _, eventType := range l.Rule.Types {
			ts.byType[eventType.Name] = append(ts.byType[eventType.Name], t)
		}
	}
	return ts
}

func (ts *truths) feed(b *spool.Batch) error {
	ts.batch = b
	for i := range b.Events {
		e := &b.Events[i]
		if err := ts.advance(e.Time); err != nil {
			return err
		}
		ts.timing = &b.Timings[i]
		for _, t := range ts.byType[e.Type] {
			if err := t.Event(e); err != nil {
				return errkind.BadInput(err)
			}
		}
	}
	if b.CompleteThrough == cepws.NoTime {
		return nil
	}
	if b.Final {
		defer ts.flush()
	}
	// Once T is complete, no event can change what happens at the deadline T+1, and an
	// engine may fire it.
	return ts.advance(b.CompleteThrough + 1)
}

func (ts *truths) flush() {
	for _, t := range ts.all {
		if p, ok := t.(*playback); ok {
			p.flush()
		}
	}
}

func (ts *truths) advance(to int64) error {
	if to <= ts.now {
		return nil
	}
	ts.now, ts.timing = to, nil
	for _, t := range ts.all {
		if err := t.Advance(to); err != nil {
			return errkind.BadInput(err)
		}
	}
	return nil
}

// A Reference is what another engine gave for one rule on the same stream.
type Reference struct {
	engine   string
	own      bool
	results  []cepws.Result // in the order in which the stream implies them
	supplied match.Parts
}

// NewReference takes over results. own says that the engine ran the user's text.
func NewReference(engine string, own bool, results []cepws.Result) *Reference {
	r := &Reference{engine: engine, own: own && len(results) > 0, results: results}
	for i := range results {
		r.supplied.Add(&results[i])
	}
	slices.SortStableFunc(results, func(a, b cepws.Result) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(lastSeq(&a), lastSeq(&b)))
	})
	return r
}

func lastSeq(r *cepws.Result) (last int64) {
	for _, seq := range r.Events {
		last = max(last, seq)
	}
	return last
}

// A playback releases a reference's result once its time and its events have come. One
// that names only a time is released at the start of that millisecond, and one that
// names neither at the start of the step.
type playback struct {
	rest []cepws.Result
	emit func(cepws.Result)
	seq  int64
}

func (p *playback) Event(e *cepws.Event) error {
	p.seq = max(p.seq, e.Seq)
	return p.Advance(e.Time)
}

func (p *playback) Advance(t int64) error {
	for len(p.rest) > 0 && p.rest[0].Time <= t && lastSeq(&p.rest[0]) <= p.seq {
		p.emit(p.rest[0])
		p.rest = p.rest[1:]
	}
	return nil
}

// flush releases results whose time or events never came, so that they count too.
func (p *playback) flush() {
	for _, r := range p.rest {
		p.emit(r)
	}
	p.rest = nil
}
