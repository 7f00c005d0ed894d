// Package sender is the bench's ordered, open-loop sender. It sends what is due at once
// and never waits to fill a batch, so a message holds one event at low rates and many
// under load. An event behind schedule is still sent.
package sender

import (
	"cmp"
	"context"
	"time"

	"cepbench/cepws"
	"cepbench/evaluator/spool"
	"cepbench/internal/wire/contract"
)

// idleInterval is how often time is promised when there is nothing to send, so that
// deadlines fire.
const idleInterval = 10 * time.Millisecond

// A Source says what to send next. Its moments count from the step's start.
type Source interface {
	// Next waits until something is due, and then fills the batch's Events, Timings and
	// CompleteThrough, which are valid until the next call. It waits no longer than
	// idleInterval. It returns false when it has nothing more.
	Next(batch *spool.Batch) bool
}

// A Publisher takes messages for an engine, as a session does.
type Publisher interface {
	Publish(ctx context.Context, events []cepws.Event, watermark int64) (contract.Published, error)
}

// A Sender has one Publish in flight, which is what keeps the stream in order.
type Sender struct {
	To    Publisher
	Log   *spool.Sent
	Start time.Time

	reached int64 // the highest event time or watermark sent
}

// Run sends until the source ends, and then reports true, or until the deadline.
func (s *Sender) Run(ctx context.Context, source Source, deadline time.Duration) (finished bool, err error) {
	var batch spool.Batch
	for source.Next(&batch) {
		if time.Since(s.Start) > deadline {
			return false, nil
		}
		if err := s.send(ctx, &batch); err != nil {
			return false, err
		}
	}
	return true, nil
}

// Finish moves time on by span, past the last event, so that every result comes out.
func (s *Sender) Finish(ctx context.Context, span int64) error {
	return s.send(ctx, &spool.Batch{CompleteThrough: s.reached + span + 1, Final: true})
}

// send logs the batch even when it fails, since the engine may have applied it.
func (s *Sender) send(ctx context.Context, b *spool.Batch) error {
	s.reached = max(s.reached, b.CompleteThrough)
	if n := len(b.Events); n > 0 {
		s.reached = max(s.reached, b.Events[n-1].Time)
	}

	b.Sent, b.Acked, b.Clock = time.Since(s.Start), 0, 0
	answer, err := s.To.Publish(ctx, b.Events, b.CompleteThrough)
	if err == nil {
		b.Acked, b.Clock = time.Since(s.Start), answer.Clock
	}
	return cmp.Or(s.Log.Add(b), err)
}

// watermark leaves out one that would be before the epoch.
func watermark(t int64) int64 {
	if t < 0 {
		return cepws.NoTime
	}
	return t
}
