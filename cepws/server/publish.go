package server

import (
	"time"

	"cepbench/cepws"
	"cepbench/internal/wire/contract"
)

func (s *Server) publish(in *contract.Publish) (contract.Published, error) {
	received := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.current.Load()
	if err := now.health(); err != nil {
		return contract.Published{}, err
	}
	if answer, repeat, err := now.publishers.Check(in); repeat || err != nil {
		return answer, err
	}

	accepted := now.order.admit(in, received.UnixMilli())
	out := contract.Published{
		Accepted: int64(len(accepted)), Late: int64(len(in.Events) - len(accepted)),
		LastSeq: now.order.lastSeq, Clock: s.clock(received),
	}
	now.eventsIn.Add(out.Accepted)
	now.eventsLate.Add(out.Late)
	now.publishers.Remember(in, out)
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
