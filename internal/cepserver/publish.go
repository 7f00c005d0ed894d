package cepserver

import (
	"container/list"
	"net/http"
	"strings"
	"sync"
	"time"

	"cepbench/cepws"
	"cepbench/internal/contract"
	"cepbench/internal/soap"
)

var requests = sync.Pool{New: func() any { return new(contract.Publish) }}

func (s *Server) publishFast(message []byte) ([]byte, error) {
	in := requests.Get().(*contract.Publish)
	defer requests.Put(in)
	if !in.Scan(message) {
		return nil, nil
	}
	out, err := s.publish(in)
	if err != nil {
		return nil, err
	}
	return out.Append(make([]byte, 0, 320)), nil
}

func (s *Server) publishGeneral(_ *http.Request, env *soap.Envelope) (any, error) {
	in, err := contract.ReadPublish(env.Body)
	if err != nil {
		return nil, err
	}
	return s.publish(in)
}

func (s *Server) publish(in *contract.Publish) (contract.Published, error) {
	received := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.current.Load()
	if err := now.health(); err != nil {
		return contract.Published{}, err
	}
	switch last := now.publishers.find(in.Publisher); {
	case last == nil || in.Batch > last.batch:
	case in.Batch == last.batch:
		return last.answer, nil
	default:
		return contract.Published{}, soap.Refuse("Publish: batch %d of publisher %q comes after its batch %d", in.Batch, in.Publisher, last.batch)
	}

	accepted := now.order.admit(in, received.UnixMilli())
	out := contract.Published{
		Accepted: int64(len(accepted)), Late: int64(len(in.Events) - len(accepted)),
		LastSeq: now.order.lastSeq, Clock: s.clock(received),
	}
	now.eventsIn.Add(out.Accepted)
	now.eventsLate.Add(out.Late)
	now.publishers.remember(in.Publisher, in.Batch, out)
	return out, now.call(func() error {
		batch := cepws.Batch{Events: accepted, CompleteThrough: now.order.completeThrough, Received: received}
		if err := now.engine.Process(batch); err != nil {
			return now.breakDown(err)
		}
		return nil
	})
}

// An order is how far the stream has come.
type order struct {
	lastSeq, lastTime int64
	completeThrough   int64
}

// admit stamps the events that lack a time or seq, takes in the promise, and
// returns the events that are not late, in in.Events' own memory.
func (o *order) admit(in *contract.Publish, wallClock int64) []cepws.Event {
	accepted := in.Events[:0]
	for _, e := range in.Events {
		if e.Time == cepws.NoTime {
			e.Time = min(max(wallClock, o.lastTime, o.completeThrough+1), cepws.MaxTime)
		}
		if e.Seq == 0 {
			e.Seq = o.lastSeq + 1
		}
		if e.Time >= o.lastTime && e.Time > o.completeThrough && e.Seq > o.lastSeq {
			o.lastTime, o.lastSeq = e.Time, e.Seq
			accepted = append(accepted, e)
		}
	}
	o.completeThrough = max(o.completeThrough, in.CompleteThrough)
	return accepted
}

const maxPublishers = 10_000

// publishers remembers the last batch of those heard from most recently.
type publishers struct {
	byName map[string]*list.Element
	recent list.List // of *publisher, the latest first
}

type publisher struct {
	name   string
	batch  int64
	answer contract.Published
}

func (p *publishers) find(name string) *publisher {
	element := p.byName[name]
	if element == nil {
		return nil
	}
	p.recent.MoveToFront(element)
	return element.Value.(*publisher)
}

func (p *publishers) remember(name string, batch int64, answer contract.Published) {
	if name == "" {
		return
	}
	if known := p.find(name); known != nil {
		known.batch, known.answer = batch, answer
		return
	}
	if p.byName == nil {
		p.byName = map[string]*list.Element{}
	}
	if len(p.byName) == maxPublishers {
		delete(p.byName, p.recent.Remove(p.recent.Back()).(*publisher).name)
	}
	name = strings.Clone(name) // it is a slice of the whole message
	p.byName[name] = p.recent.PushFront(&publisher{name, batch, answer})
}
