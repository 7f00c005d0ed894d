package replay

import (
	"context"
	"encoding/binary"
	"slices"
	"sync"

	"cepbench/cepws"
	"cepbench/internal/base/activity"
	"cepbench/internal/base/scratch"
	"cepbench/internal/lang/sequencer"
	"cepbench/internal/wire/contract"
)

// heldBytes is about how much memory the events that wait for the watermark may take.
const heldBytes = 32 << 20

// A feeder passes one job's events on in the way that the job asks for.
type feeder struct {
	*Job
	take func(*cepws.Event) error

	places         places
	arrived, taken int64
	last           int64 // the highest time that was passed on
	late           int64
}

func newFeeder(job *Job) *feeder { return &feeder{Job: job, last: cepws.NoTime} }

// feed passes the events to take. With asArrived, take sorts them and drops the late ones
// itself. feed returns the time at which the job ends: NoTime without events and Until.
func (f *feeder) feed(ctx context.Context, span int64, asArrived bool, take func(*cepws.Event) error) (end int64, err error) {
	f.take = take
	switch {
	case f.Order == nil:
		err = f.each(func(e *cepws.Event) error { return f.pass(ctx, e) })
	case asArrived:
		err = f.unsorted(ctx)
	default:
		err = f.sequenced(ctx)
	}
	switch {
	case f.Until != nil:
		return *f.Until, err
	case f.last == cepws.NoTime:
		return cepws.NoTime, err
	}
	return f.last + span, err
}

// each visits the events up to Until.
func (f *feeder) each(visit func(*cepws.Event) error) error {
	for e, err := range f.Events {
		switch {
		case err != nil:
		case f.Until == nil || e.Time <= *f.Until:
			f.arrived++
			err = visit(e)
		case f.Order == nil:
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *feeder) pass(ctx context.Context, e *cepws.Event) error {
	f.taken, f.last = f.taken+1, max(f.last, e.Time)
	if f.Stage != "" && f.taken%256 == 0 {
		_ = activity.Report(ctx, f.Stage, f.taken, f.Total) // the context is checked below
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	return f.take(e)
}

// unsorted keeps the order and the numbers. The engine's own watermark drops late events, but
// the contract has no way to ask for the policy now, so that is applied here.
func (f *feeder) unsorted(ctx context.Context) error {
	gate := sequencer.NewGate(*f.Order)
	defer func() { f.late = gate.Late() }()
	return f.each(func(e *cepws.Event) error {
		arrived := *e
		if at, admitted := gate.Admit(e.Time); admitted {
			arrived.Time = at
		}
		return f.pass(ctx, &arrived)
	})
}

// sequenced passes the events on in time order. If too many wait for the watermark, they and
// all further ones are sorted on disk, which gives the same order.
func (f *feeder) sequenced(ctx context.Context) error {
	s, held := sequencer.New[cepws.Event](*f.Order), 0
	defer func() { f.late = s.Late() }()
	var overflow eventSorter
	defer overflow.Close()
	release := func(next func() (cepws.Event, int64, bool), to func(*cepws.Event) error) error {
		for e, at, found := next(); found; e, at, found = next() {
			held, e.Time = held-contract.Size(&e), at
			if err := to(&e); err != nil {
				return err
			}
		}
		return nil
	}
	pass := func(e *cepws.Event) error {
		if err := f.places.renumber(e); err != nil {
			return err
		}
		return f.pass(ctx, e)
	}
	spill := func(e *cepws.Event) error {
		if n := overflow.Len(); n%1024 == 0 {
			if err := activity.Report(ctx, "sorting events", f.taken+n, f.Total); err != nil {
				return err
			}
		}
		return overflow.add(e)
	}
	err := f.each(func(e *cepws.Event) error {
		f.places.start(e.Seq)
		kept := *e
		kept.Fields = slices.Clone(e.Fields)
		if s.Add(e.Time, kept) {
			held += contract.Size(e)
		}
		if held > heldBytes || overflow.Len() > 0 {
			return release(s.Flush, spill)
		}
		return release(s.Next, pass)
	})
	if err == nil {
		err = release(s.Flush, pass)
	}
	if err != nil {
		return err
	}
	return overflow.each(ctx, pass)
}

// An eventSorter orders events by time and seq.
type eventSorter struct {
	scratch.Sorter
	record []byte
}

func (s *eventSorter) add(e *cepws.Event) error {
	s.record = scratch.AppendEvent(scratch.AppendSortable(scratch.AppendSortable(s.record[:0], e.Time), e.Seq), e)
	return s.Add(s.record)
}

func (s *eventSorter) each(ctx context.Context, visit func(*cepws.Event) error) error {
	var e cepws.Event
	for record, err := range s.All(ctx) {
		if err == nil {
			decoder := scratch.NewDecoder(record[16:])
			decoder.Event(&e)
			err = visit(&e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// places numbers events in the order in which they are processed, since the contract wants seqs
// to rise. It remembers the number that each event came with, for the results.
type places struct {
	mu    sync.Mutex // results are restored on the receiver's goroutine
	first int64      // the first seq, or zero before there is one
	list  scratch.File
	entry [8]byte
}

func (p *places) start(seq int64) {
	if p.first == 0 { // only the caller's goroutine writes it
		p.mu.Lock()
		defer p.mu.Unlock()
		p.first = seq
	}
}

func (p *places) renumber(e *cepws.Event) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	binary.LittleEndian.PutUint64(p.entry[:], uint64(e.Seq))
	e.Seq = p.first + p.list.Size()/8
	_, err := p.list.Write(p.entry[:])
	return err
}

// restore changes seqs in place. One that no event was given stays, so that it shows as wrong.
func (p *places) restore(seqs []int64) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, seq := range seqs {
		if seq < p.first || seq-p.first >= p.list.Size()/8 {
			continue
		}
		if _, err := p.list.ReadAt(p.entry[:], 8*(seq-p.first)); err != nil {
			return err
		}
		seqs[i] = int64(binary.LittleEndian.Uint64(p.entry[:]))
	}
	return nil
}

func (p *places) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.list.Close()
}
