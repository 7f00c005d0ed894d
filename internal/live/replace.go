package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"cepbench/internal/catalog"
	"cepbench/internal/contract"
	"cepbench/internal/soap"
)

// Swap puts another engine under the running rules, and returns the number of events that
// warmed it. On an error the old engine goes on.
func (c *Core) Swap(ctx context.Context, target *catalog.Target) (replayed int64, err error) {
	c.mu.Lock()
	if err = c.lacksHistory(); target.Attached() && target.Name == c.target.Name {
		err = soap.Refuse("%s is the engine already", target.Name) // starting it would reset it
	}
	c.mu.Unlock()
	if err != nil {
		return 0, err
	}
	if replayed, err = c.replace(ctx, target, false); err == nil {
		c.update(func() { c.counts.Swaps++ })
		c.options.Log.Info("the engine was swapped", "engine", target.Name, "replayed", replayed)
	}
	return replayed, err
}

// lacksHistory names the rules that need events which have left. c.mu is held.
func (c *Core) lacksHistory() error {
	var faults []error
	forgotten := c.journal.total().forgotten
	for _, name := range slices.Sorted(maps.Keys(c.ledgers)) {
		l := c.ledgers[name]
		if forgotten <= l.needsAfter() {
			continue
		}
		need := "every event since it was deployed"
		if bounded(l.rule) {
			need = fmt.Sprintf("the events of the last %v", time.Duration(c.reached-l.needsAfter())*time.Millisecond)
		}
		faults = append(faults, fmt.Errorf("the rule %q needs %s, which is more than the %d MiB that are retained", name, need, c.options.RetainBytes>>20))
	}
	if faults == nil {
		return nil
	}
	return soap.Refuse("%v", errors.Join(faults...))
}

// coldAfter is how many engines may fail on the history before it is given up.
const coldAfter = 3

// restart returns once an engine is live, or at Close.
func (c *Core) restart() {
	failedWarm := 0
	for pause := 100 * time.Millisecond; c.current() == nil; pause = min(2*pause, 5*time.Second) {
		c.mu.Lock()
		target := c.target
		c.mu.Unlock()
		replayed, err := c.replace(c.ctx, target, true)
		switch {
		case err == nil:
			c.options.Log.Info("the engine was restarted", "engine", target.Name, "replayed", replayed)
			return
		case errors.Is(err, errNotNeeded), c.ctx.Err() != nil:
			return
		}
		c.options.Log.Error("the engine could not be restarted", "engine", target.Name, "error", err)
		if errors.As(err, new(warmError)) {
			if failedWarm++; failedWarm%coldAfter == 0 {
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

// goCold starts every rule anew after the events that an engine was sent. One of them may
// be what kills it, as when a pattern explodes, and would do so for ever.
func (c *Core) goCold() {
	c.admin.Lock()
	defer c.admin.Unlock()
	c.update(func() {
		if c.live != nil {
			return
		}
		lastSeq := c.journal.seqThrough(c.reached)
		skipped := lastSeq - c.journal.seqThrough(c.flushed)
		for _, l := range c.ledgers {
			l.since, l.firstSeq = c.reached, lastSeq+1
			l.settle(c.reached)
		}
		c.flushed = c.reached
		c.counts.Shed += skipped
		c.counts.InexactRestarts++
		c.options.Log.Error("the retained events break the engine, so it starts without them; open matches are lost", "skipped", skipped)
	})
}

var errNotNeeded = errors.New("an engine is live already")

// A warmError is the failure of an engine that had started.
type warmError struct{ error }

func (e warmError) Unwrap() error { return e.error }

// replace starts an engine, warms it and makes it live. As a rescue it only fills the place
// of one that is down, and makes do with the history that there is.
func (c *Core) replace(ctx context.Context, target *catalog.Target, rescue bool) (replayed int64, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.ctx, cancel)()
	b := &backend{target: target, patience: c.options.Patience, runs: map[string]*run{}}
	b.message.Publisher = uuid.NewString()
	if b.in, err = target.Start(ctx, c.options.Progress); err != nil {
		return 0, err
	}
	defer func() {
		if err != nil {
			b.stop()
		}
	}()
	err = b.call(ctx, "Subscribe", func(ctx context.Context) (err error) {
		b.results, err = b.in.Listen(ctx, func(results []contract.Result, _ time.Time) error {
			c.receive(b, results)
			return nil
		})
		return err
	})
	if err != nil {
		return 0, err
	}

	c.admin.Lock()
	defer c.admin.Unlock()
	if rescue && c.current() != nil {
		return 0, errNotNeeded
	}
	ledgers, gap := c.beginWarming(b)
	defer c.update(func() { c.warming = false })
	if gap != nil && !rescue {
		return 0, gap
	}
	firstSeq := b.sentSeq
	if err = c.warm(ctx, b, ledgers); err == nil {
		replayed, err = c.promote(ctx, b)
	}
	if err != nil {
		if output := b.in.Log(); output != "" && !soap.Refused(err) {
			err = fmt.Errorf("%w\n%s", err, output)
		}
		return 0, warmError{err}
	}
	if gap != nil {
		c.update(func() { c.counts.InexactRestarts++ })
		c.options.Log.Error("the engine restarted on part of the history; results may be missing or wrong until the windows have filled", "reason", gap)
	}
	return replayed - firstSeq, nil
}

// beginWarming pins the history, and sets b before the first event that a rule needs. It
// returns the rules in the order of their deployment.
func (c *Core) beginWarming(b *backend) (ledgers []*ledger, gap error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.warming = true
	start := c.reached
	for _, l := range c.ledgers {
		start = min(start, l.needsAfter())
	}
	b.sentSeq, b.through = c.journal.seqThrough(start), start
	return slices.SortedFunc(maps.Values(c.ledgers), func(a, b *ledger) int { return cmp.Compare(a.since, b.since) }), c.lacksHistory()
}

// warm deploys each rule at its own place in the history, and follows the live engine for
// as long as that brings b closer.
func (c *Core) warm(ctx context.Context, b *backend, ledgers []*ledger) error {
	var faults []error
	for _, l := range ledgers {
		_, _, err := b.translate(l.rule)
		faults = append(faults, err)
	}
	if err := errors.Join(faults...); err != nil {
		return soap.Refuse("%v", err)
	}
	for _, l := range ledgers {
		if err := c.sendThrough(ctx, b, l.since); err != nil {
			return err
		}
		run, err := b.deploy(ctx, l)
		if err != nil {
			return err
		}
		c.update(func() { b.runs[l.rule.Name] = run })
	}
	for last := time.Duration(1<<63 - 1); ; {
		began := time.Now()
		if err := c.catchUp(ctx, b, c.position()); err != nil {
			return err
		}
		took := time.Since(began)
		if took < 50*time.Millisecond || took >= last {
			return nil
		}
		last = took
	}
}

func (c *Core) position() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.reached
}

func (c *Core) catchUp(ctx context.Context, b *backend, through int64) error {
	if err := c.sendThrough(ctx, b, through); err != nil {
		return err
	}
	return b.flush(ctx)
}

// promote brings b and the live engine to one point, where b takes over. It returns the last
// seq before that point.
func (c *Core) promote(ctx context.Context, b *backend) (int64, error) {
	c.turn.Lock()
	defer c.turn.Unlock()
	through := c.position()
	if err := c.catchUp(ctx, b, through); err != nil {
		return 0, err
	}
	if old := c.current(); old != nil {
		err := c.sendThrough(c.ctx, old, through)
		if err == nil {
			err = c.checkpoint(old)
		}
		if err != nil {
			c.fail(old, err) // b holds the results that it did not give
		}
	}
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	c.journal.take(b.sentSeq)
	c.update(func() {
		c.retire()
		c.live, c.target, c.info, c.failure = b, b.target, b.in.Info, ""
		for _, run := range b.runs {
			run.floor = run.settled
		}
		for _, h := range b.held {
			c.offer(h.run, h.result)
		}
		b.held = nil
		c.fitHorizon()
	})
	c.rouse()
	return b.sentSeq, nil
}
