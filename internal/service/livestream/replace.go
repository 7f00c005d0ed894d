package livestream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"cepbench/cepws"
	"cepbench/engines/catalog"
	"cepbench/engines/session"
	"cepbench/internal/base/errkind"
	"cepbench/internal/wire/contract"
)

// Swap puts another engine under the running rules, and returns the number of events that
// warmed it. On an error the old engine goes on.
func (c *Core) Swap(ctx context.Context, target *catalog.Target) (replayed int64, err error) {
	c.mu.Lock()
	err = c.lacksHistory()
	if target.Attached() && target.Name == c.target.Name {
		err = errkind.BadInputf("%s is the engine already", target.Name) // starting it would reset it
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
	var problems []error
	forgotten := c.journal.total().forgotten
	for _, name := range slices.Sorted(maps.Keys(c.ledgers)) {
		l := c.ledgers[name]
		if forgotten <= l.needsAfter() {
			continue
		}
		need := "every event since it was deployed"
		if bounded(l.rule) {
			need = fmt.Sprintf("the events of the last %v", time.Duration(c.latest-l.needsAfter())*time.Millisecond)
		}
		problems = append(problems, fmt.Errorf("the rule %q needs %s, which is more than the %d MiB that are retained", name, need, c.options.RetainBytes>>20))
	}
	if problems == nil {
		return nil
	}
	return errkind.BadInput(errors.Join(problems...))
}

var errNotNeeded = errors.New("an engine is live already")

// A warmError is the failure of an engine that had started.
type warmError struct{ error }

func (e warmError) Unwrap() error { return e.error }

// replace starts an engine, warms it and makes it live. With rescue it does so only if no
// engine is live, and accepts a history that is too short for some rule.
func (c *Core) replace(ctx context.Context, target *catalog.Target, rescue bool) (replayed int64, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.ctx, cancel)()
	b := &backend{target: target, runs: map[string]*run{}}
	b.engine, err = session.Start(ctx, target, c.options.Progress, session.Options{Timeout: c.options.Timeout, Tolerate: session.Shedding})
	if err != nil {
		return 0, err
	}
	b.ctx, b.abandon = context.WithCancelCause(c.ctx)
	defer func() {
		if err != nil {
			b.stop()
		}
	}()
	err = b.engine.Subscribe(ctx, func(results []contract.Result, _ time.Time) error {
		c.receive(b, results)
		return nil
	}, nil)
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
	firstSeq := b.sent.seq
	if err = c.warm(ctx, b, ledgers); err == nil {
		replayed, err = c.promote(ctx, b)
	}
	if err != nil {
		if !refused(err) {
			err = b.explain(err)
		}
		return 0, warmError{err}
	}
	if gap != nil {
		c.update(func() { c.counts.InexactRestarts++ })
		c.options.Log.Error("the engine restarted on part of the history; results may be missing or wrong until the windows have filled", "reason", gap)
	}
	return replayed - firstSeq, nil
}

// beginWarming keeps the history from being trimmed, and positions b before the first event that
// a rule needs. gap names the rules whose events were already forgotten. It
// returns the rules in the order of their deployment.
func (c *Core) beginWarming(b *backend) (ledgers []*ledger, gap error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.warming = true
	b.sent = position{c.reached.seq, cepws.NoTime}
	for _, l := range c.ledgers {
		b.sent.seq = min(b.sent.seq, max(l.since.seq, c.journal.closeAt(l.needsAfter()).seq))
	}
	return slices.SortedFunc(maps.Values(c.ledgers), func(a, b *ledger) int {
		return cmp.Or(cmp.Compare(a.since.seq, b.since.seq), cmp.Compare(a.since.watermark, b.since.watermark))
	}), c.lacksHistory()
}

// warm deploys each rule at its own place in the history, and then sends b what the live
// engine has got meanwhile. It repeats that until a round is short, or no shorter than the last.
func (c *Core) warm(ctx context.Context, b *backend, ledgers []*ledger) error {
	var problems []error
	for _, l := range ledgers {
		_, err := b.translate(l.rule)
		problems = append(problems, err)
	}
	if err := errors.Join(problems...); err != nil {
		return errkind.BadInput(err)
	}
	for _, l := range ledgers {
		if err := c.sendTo(ctx, b, l.since); err != nil {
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
		if err := c.catchUp(ctx, b); err != nil {
			return err
		}
		took := time.Since(began)
		if took < 50*time.Millisecond || took >= last {
			return nil
		}
		last = took
	}
}

// catchUp brings b to where the live engine is.
func (c *Core) catchUp(ctx context.Context, b *backend) error {
	c.mu.Lock()
	reached := c.reached
	c.mu.Unlock()
	if err := c.sendTo(ctx, b, reached); err != nil {
		return err
	}
	return b.engine.Drain(ctx)
}

// handoverWait is how long a warm engine waits for the old one, which may be hung.
const handoverWait = 5 * time.Second

// promote stops the live engine's stream, and lets b take over at that point. It returns the
// last seq before it.
func (c *Core) promote(ctx context.Context, b *backend) (int64, error) {
	giveUp := time.AfterFunc(handoverWait, func() {
		if old := c.current(); old != nil && old != b {
			old.abandon(fmt.Errorf("no answer within %v of the new engine being warm", handoverWait))
		}
	})
	c.turn.Lock()
	defer c.turn.Unlock()
	if old := c.current(); old != nil {
		if err := c.checkpoint(old); err != nil {
			c.fail(old, err) // b holds the results that it did not give
		}
	}
	giveUp.Stop()
	if err := cmp.Or(c.catchUp(ctx, b), c.ctx.Err()); err != nil {
		return 0, err
	}
	c.update(func() {
		c.retire()
		c.live, c.target, c.info = b, b.target, b.engine.Info()
		for _, run := range b.runs {
			run.floor = max(run.settled, run.unknown)
		}
		for _, h := range b.held {
			c.offer(h.run, h.result)
		}
		b.held = nil
		c.fitHorizon()
	})
	c.wakeFeeder()
	return b.sent.seq, nil
}
