package livestream

import (
	"context"
	"errors"
	"time"
)

// coldAfter is how many engines may fail on the history before it is given up.
const coldAfter = 3

// restart starts engines until one is live. It also returns when a swap has made one live, and at Close.
func (c *Core) restart() {
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	go func() {
		_ = c.await(ctx, func() bool { return c.live != nil })
		cancel()
	}()
	failedWarm := 0
	for pause := 100 * time.Millisecond; c.current() == nil; pause = min(2*pause, 5*time.Second) {
		c.mu.Lock()
		target := c.target
		c.mu.Unlock()
		replayed, err := c.replace(ctx, target, true)
		switch {
		case err == nil:
			c.options.Log.Info("the engine was restarted", "engine", target.Name, "replayed", replayed)
			return
		case errors.Is(err, errNotNeeded), ctx.Err() != nil:
			return
		}
		c.options.Log.Error("the engine could not be restarted", "engine", target.Name, "error", err)
		c.update(func() { c.failure, c.failedAt = err.Error(), time.Now() })
		if errors.As(err, new(warmError)) {
			failedWarm++
			if failedWarm%coldAfter == 0 {
				c.goCold()
			}
		}
		c.awaitLive(pause)
	}
}

// awaitLive is a pause that a swap or Close cuts short.
func (c *Core) awaitLive(limit time.Duration) {
	ctx, cancel := context.WithTimeout(c.ctx, limit)
	defer cancel()
	_ = c.await(ctx, func() bool { return c.live != nil })
}

// goCold gives up the history, so that every rule starts anew with the backlog. One of the old
// events may be what kills the engine, as when a pattern explodes, and replaying it would do so for ever.
func (c *Core) goCold() {
	c.admin.Lock()
	defer c.admin.Unlock()
	c.update(func() {
		if c.live != nil {
			return
		}
		skipped := c.reached.seq - c.flushed.seq
		for _, l := range c.ledgers {
			l.since = c.reached
			l.settle(c.reached.watermark)
		}
		c.flushed = c.reached
		c.counts.Shed += skipped
		c.counts.InexactRestarts++
		c.options.Log.Error("the retained events break the engine, so it starts without them; open matches are lost", "skipped", skipped)
	})
}
