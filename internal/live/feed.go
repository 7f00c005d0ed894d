package live

import (
	"context"
	"errors"
	"time"

	"cepbench/cepws"
	"cepbench/internal/soap"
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
		case <-b.exited():
		case <-c.ctx.Done():
		}
	}
}

// step sends one message, and returns how long the next can wait.
func (c *Core) step(b *backend, check bool) (time.Duration, error) {
	if err := c.send(c.ctx, b, present); err != nil {
		return 0, err
	}
	c.mu.Lock()
	wanted, horizon := c.wanted > c.flushed && b.through >= c.wanted, c.horizon
	c.mu.Unlock()
	if check || wanted {
		if err := c.checkpoint(b); err != nil {
			return 0, err
		}
	}
	if check {
		if err := c.readShed(b); err != nil {
			return 0, err
		}
	}
	switch total := c.journal.total(); {
	case total.lastSeq > b.sentSeq:
		return 0, nil
	case total.lastTime > b.through && b.in.Has(cepws.FeatureWatermark):
		return time.Millisecond, nil
	case b.through-total.lastTime <= horizon:
		return tick, nil
	}
	return checkEvery, nil
}

// onLive runs do on the live backend. Any error but a Client fault retires the backend.
func (c *Core) onLive(do func(*backend) error) error {
	c.turn.Lock()
	defer c.turn.Unlock()
	b := c.current()
	if b == nil {
		return errors.New("the engine is down, and is being restarted; try again later")
	}
	err := do(b)
	if err != nil && !soap.Refused(err) {
		c.fail(b, err)
	}
	return err
}

// fail retires the live backend. c.turn is held.
func (c *Core) fail(b *backend, cause error) {
	if c.ctx.Err() != nil {
		return
	}
	c.options.Log.Error("the engine failed", "engine", b.target.Name, "error", cause, "output", b.in.Log())
	c.update(func() {
		c.retire()
		c.failure = cause.Error()
		c.counts.Failures++
	})
	c.rouse()
}

// retire stops listening to the live backend, if any, and ends it. c.turn and c.mu are held.
func (c *Core) retire() {
	if b := c.live; b != nil {
		c.counts.Shed += b.shed
		c.live, b.runs = nil, nil
		c.workers.Go(b.stop)
	}
}

var errOutrun = soap.Refuse("the new engine cannot keep up: events left the retained history before it had read them")

// send gives a backend the next message, which goes no further than the time limit.
func (c *Core) send(ctx context.Context, b *backend, limit int64) error {
	live := b == c.current()
	if live {
		if err := c.await(ctx, func() bool { return !c.outbox.full() }); err != nil {
			return err
		}
	}
	m := &b.message
	if !c.journal.read(m, b.sentSeq, limit) {
		return errOutrun
	}
	if live {
		c.journal.take(b.sentSeq + int64(len(m.Events)))
		c.journal.trim(cepws.NoTime, c.options.RetainBytes)
		c.update(func() {
			if c.reached = max(c.reached, m.CompleteThrough); len(m.Events) > 0 {
				c.reached = max(c.reached, m.Events[len(m.Events)-1].Time)
			}
		})
	}
	return b.publish(ctx)
}

// sendThrough gives a backend every event through a time, and promises that time.
func (c *Core) sendThrough(ctx context.Context, b *backend, through int64) error {
	for b.through < through {
		if err := c.send(ctx, b, through); err != nil {
			return err
		}
	}
	return nil
}

// checkpoint settles the live backend's results, and lets go of the events behind them.
func (c *Core) checkpoint(b *backend) error {
	if err := b.flush(c.ctx); err != nil {
		return err
	}
	c.update(func() {
		c.flushed = max(c.flushed, b.through)
		unneeded := b.through
		for _, run := range b.runs {
			run.settle(b.through - run.late)
			unneeded = min(unneeded, run.needsAfter())
		}
		if !c.warming {
			c.journal.trim(unneeded, c.options.RetainBytes)
		}
	})
	return nil
}

// readShed learns how many events the engine has dropped on purpose.
func (c *Core) readShed(b *backend) error {
	return b.call(c.ctx, "GetStats", func(ctx context.Context) error {
		stats, err := b.in.GetStats(ctx, false)
		c.update(func() { b.shed = max(b.shed, stats.EventsShed) })
		return err
	})
}

// fitHorizon follows a change of the live backend's rules. c.mu is held.
func (c *Core) fitHorizon() {
	c.horizon = 0
	for _, run := range c.live.runs {
		if c.horizon = max(c.horizon, run.rule.Span()+run.late); run.rule.TextOnly() {
			c.horizon = cepws.MaxTime
		}
	}
}
