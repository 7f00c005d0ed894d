// Package sender is the bench's ordered, open-loop sender. It sends what is due at once
// and never waits to fill a batch, so a message holds one event at low rates and many
// under load. An event behind schedule is still sent.
package sender

import (
	"context"
	"fmt"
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

// A Publisher is the transport to an engine.
type Publisher interface {
	Publish(context.Context, *contract.Publish) (contract.Published, error)
}

// A Sender has one Publish in flight, which is what keeps the stream in order.
type Sender struct {
	To    Publisher
	Name  string // the publisher's, so that a message can be repeated safely
	Log   *spool.Sent
	Start time.Time

	// Patience is how long a Publish may take before the engine counts as hung.
	Patience time.Duration

	message contract.Publish
	reached int64 // the highest event time or promise sent
}

// An EngineError is the engine's failure to take a message.
type EngineError struct{ Err error }

func (e *EngineError) Error() string { return "Publish: " + e.Err.Error() }
func (e *EngineError) Unwrap() error { return e.Err }

// Connect sends an empty message, so that the first event does not pay for a connection.
func (s *Sender) Connect(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, s.Patience, s.hung())
	defer cancel()
	if _, err := s.To.Publish(ctx, &contract.Publish{CompleteThrough: cepws.NoTime}); err != nil {
		return &EngineError{err}
	}
	return nil
}

// Run sends until the source ends, and then reports true, or until the deadline.
func (s *Sender) Run(ctx context.Context, source Source, deadline time.Duration) (finished bool, err error) {
	// One timer for all messages costs less than a context for each.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	hang := time.AfterFunc(time.Hour, func() { cancel(s.hung()) })
	defer hang.Stop()
	var batch spool.Batch
	for source.Next(&batch) {
		if time.Since(s.Start) > deadline {
			return false, nil
		}
		hang.Reset(s.Patience)
		if err := s.send(ctx, &batch); err != nil {
			return false, err
		}
		hang.Stop()
	}
	return true, nil
}

// Finish moves time on by span, past the last event, so that every result comes out.
func (s *Sender) Finish(ctx context.Context, span int64) error {
	ctx, cancel := context.WithTimeoutCause(ctx, s.Patience, s.hung())
	defer cancel()
	return s.send(ctx, &spool.Batch{CompleteThrough: s.reached + span + 1, Final: true})
}

func (s *Sender) hung() error { return fmt.Errorf("no answer within %v", s.Patience) }

// send logs the batch even when it fails, since the engine may have applied it.
func (s *Sender) send(ctx context.Context, b *spool.Batch) error {
	s.message.Publisher, s.message.Events, s.message.CompleteThrough = s.Name, b.Events, b.CompleteThrough
	s.message.Batch++
	s.reached = max(s.reached, b.CompleteThrough)
	if n := len(b.Events); n > 0 {
		s.reached = max(s.reached, b.Events[n-1].Time)
	}

	b.Sent, b.Acked = time.Since(s.Start), 0
	answer, failure := s.To.Publish(ctx, &s.message)
	if b.Clock = answer.Clock; failure == nil {
		b.Acked = time.Since(s.Start)
	}
	if err := s.Log.Add(b); err != nil || failure == nil {
		return err
	}
	return &EngineError{failure}
}

// promise leaves out one that would be before the epoch.
func promise(t int64) int64 {
	if t < 0 {
		return cepws.NoTime
	}
	return t
}
