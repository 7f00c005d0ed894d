package replay

import (
	"context"
	"fmt"
	"time"

	"cepbench/cepws"
	"cepbench/internal/wire/contract"
)

// batchEvents is large enough that the round trip costs little per event.
const batchEvents = 2_000

// publish sends the job's events. Each message promises all time before the next
// event, so that an engine which waits for that holds little back.
func (s *Session) publish(ctx context.Context, job *Job) error {
	b := contract.Batcher{Limit: batchEvents}
	end, err := job.feed(s.span, func(e *cepws.Event) (err error) {
		if !b.Add(e) {
			err = s.send(ctx, &b, e.Time-1)
			b.Add(e)
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.send(ctx, &b, end)
}

func (s *Session) send(ctx context.Context, b *contract.Batcher, promise int64) error {
	if promise < 0 {
		promise = cepws.NoTime
	}
	err := s.call(ctx, "Publish", func(ctx context.Context) error {
		out, err := s.in.Publish(ctx, &contract.Publish{Events: b.Events, CompleteThrough: promise})
		if err == nil && out.Accepted != int64(len(b.Events)) {
			err = fmt.Errorf("the engine accepted %d of %d events, and dropped %d as late", out.Accepted, len(b.Events), out.Late)
		}
		return err
	})
	b.Clear()
	return err
}

// drain waits for the last result, and checks that nothing was lost on the way.
func (s *Session) drain(ctx context.Context) error {
	return s.call(ctx, "Flush", func(ctx context.Context) error {
		const pause = 10 * time.Millisecond // for an engine that gives up before the time-out
		for {
			flushed, err := s.in.Flush(ctx, contract.Flush{Subscription: s.subscription.ID})
			if err != nil {
				return err
			}
			if refusal := s.subscription.Tally().Refusal; refusal != nil {
				return fmt.Errorf("the engine's results break the contract: %w", refusal)
			}
			if flushed.Complete {
				return s.loss(ctx, flushed)
			}
			time.Sleep(pause)
		}
	})
}

func (s *Session) loss(ctx context.Context, flushed contract.Flushed) error {
	stats, err := s.in.GetStats(ctx, false)
	tally := s.subscription.Tally()
	switch lost := max(flushed.Undelivered, tally.Skipped, flushed.Last-tally.Results); {
	case err != nil:
		return err
	case stats.EventsShed > 0:
		return fmt.Errorf("the engine shed %d events, so its results are not complete", stats.EventsShed)
	case lost > 0:
		return fmt.Errorf("%d of the engine's %d results were not delivered", lost, flushed.Last)
	}
	return nil
}
