package livestream

import (
	"cmp"
	"context"
	"errors"
	"time"

	"cepbench/cepws"
	"cepbench/internal/base/errkind"
)

const (
	// tick is how often time moves on while a deadline may be due.
	tick = 10 * time.Millisecond

	// checkEvery is how often the results so far are settled. It also finds a hung engine.
	checkEvery = time.Second
)

// feed keeps the live engine up with the stream and the clock, and restarts it, until Close.
func (c *Core) feed() {
	var checked, restarted time.Time
	for c.ctx.Err() == nil {
		b := c.current()
		if b == nil {
			c.awaitLive(time.Until(restarted.Add(time.Second))) // it may die as soon as it is live
			c.restart()
			restarted = time.Now()
			continue
		}
		pause, due := time.Duration(0), time.Since(checked) >= checkEvery
		if due {
			checked = time.Now()
		}
		_ = c.onLive(func(b *backend) (err error) { // a failure shows as no live backend
			pause, err = c.step(b, due)
			return err
		})
		if pause == 0 {
			continue
		}
		select {
		case <-c.wake:
		case <-time.After(min(pause, checkEvery-time.Since(checked))):
		case <-b.engine.Exited():
		case <-c.ctx.Done():
		}
	}
}

// step sends one message, unless a subscriber is behind. With check it also makes a checkpoint. It
// returns how long the feeder may sleep before the next step.
func (c *Core) step(b *backend, check bool) (time.Duration, error) {
	c.mu.Lock()
	held, wanted, flushed, horizon := c.outbox.full(), c.wanted, c.flushed, c.horizon
	c.mu.Unlock()
	var err error
	if !held {
		err = c.send(b.ctx, b, present)
	}
	if err == nil && (check || flushed.watermark < wanted && wanted <= b.sent.watermark) {
		err = c.checkpoint(b)
	}
	select {
	case <-b.engine.Exited():
		err = cmp.Or(err, errors.New("between two calls"))
	default:
	}
	switch total := c.journal.total(); {
	case err != nil:
		return 0, err
	case held:
		return tick, nil
	case total.lastSeq > b.sent.seq:
		return 0, nil
	case total.lastTime > b.sent.watermark && b.engine.Has(cepws.FeatureWatermark):
		return time.Millisecond, nil
	case b.sent.watermark-total.lastTime <= horizon:
		return tick, nil
	}
	return checkEvery, nil
}

// onLive runs do on the live backend. Any error but bad input retires the backend.
func (c *Core) onLive(do func(*backend) error) error {
	c.turn.Lock()
	defer c.turn.Unlock()
	b := c.current()
	if b == nil {
		return errors.New("the engine is down, and is being restarted; try again later")
	}
	err := do(b)
	if err != nil && !refused(err) {
		c.fail(b, err)
	}
	return err
}

// fail retires the live backend. c.turn is held.
func (c *Core) fail(b *backend, cause error) {
	if c.ctx.Err() != nil {
		return
	}
	cause = b.explain(cause)
	c.options.Log.Error("the engine failed", "engine", b.target.Name, "error", cause)
	c.update(func() {
		inexact := false
		for _, run := range b.runs {
			if run.own {
				run.unknown, inexact = c.latest, true
			}
		}
		if inexact {
			c.counts.InexactRestarts++
		}
		c.retire()
		c.failure, c.failedAt = cause.Error(), time.Now()
		c.counts.Failures++
	})
	c.wakeFeeder()
}

// retire stops listening to the live backend, if any, and ends it. c.turn and c.mu are held.
func (c *Core) retire() {
	if b := c.live; b != nil {
		c.counts.Shed += b.shed
		c.live, b.runs = nil, nil
		c.workers.Go(b.stop)
	}
}

var errOutrun = errkind.BadInputf("the new engine cannot keep up: events left the retained history before it had read them")

// send gives a backend the next message, which goes no further than the limit.
func (c *Core) send(ctx context.Context, b *backend, limit position) error {
	events, watermark, ok := c.journal.read(b.sent.seq, limit)
	if !ok {
		return errOutrun
	}
	b.sent = position{b.sent.seq + int64(len(events)), max(b.sent.watermark, watermark)}
	if b == c.current() {
		c.journal.take(b.sent.seq)
		c.journal.trim(cepws.NoTime, c.options.RetainBytes)
		c.update(func() {
			c.reached, c.latest = b.sent, max(c.latest, b.sent.watermark)
			if len(events) > 0 {
				c.latest = max(c.latest, events[len(events)-1].Time)
			}
		})
	}
	_, err := b.engine.Publish(ctx, events, watermark)
	return err
}

// sendTo brings a backend to a position, unless it is there or beyond.
func (c *Core) sendTo(ctx context.Context, b *backend, to position) error {
	for b.sent.seq < to.seq || b.sent.watermark < to.watermark {
		if err := c.send(ctx, b, to); err != nil {
			return err
		}
	}
	return nil
}

// checkpoint waits for the live backend's results, marks them as settled, and forgets the events
// that no rule needs any longer.
func (c *Core) checkpoint(b *backend) error {
	if err := b.engine.Drain(b.ctx); err != nil {
		return err
	}
	c.update(func() {
		c.flushed, b.shed = b.sent, b.engine.Loss().Shed
		unneeded := b.sent.watermark
		for _, run := range b.runs {
			run.settle(b.sent.watermark - run.lateness)
			unneeded = min(unneeded, run.needsAfter())
		}
		if !c.warming {
			c.journal.trim(unneeded, c.options.RetainBytes)
		}
	})
	return nil
}

// fitHorizon sets c.horizon after the live backend's rules have changed. c.mu is held.
func (c *Core) fitHorizon() {
	c.horizon = 0
	for _, run := range c.live.runs {
		c.horizon = max(c.horizon, run.rule.Span()+run.lateness)
		if run.rule.TextOnly() {
			c.horizon = cepws.MaxTime
		}
	}
}
