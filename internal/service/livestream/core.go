package livestream

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"
	"time"

	"cepbench/cepws"
	"cepbench/engines/catalog"
	"cepbench/internal/base/errkind"
	"cepbench/internal/lang/rule"
	"cepbench/internal/wire/contract"
)

// The limits of docs/serving.md.
const (
	maxRules      = 1000
	maxEventBytes = 1 << 20
	maxBacklog    = 64 << 20
	backlogWait   = 5 * time.Second
)

// Options configure a Core.
type Options struct {
	// RetainBytes bounds the history.
	RetainBytes int64

	// Emit gets each result once, in order, from one goroutine. While it blocks, the engine
	// and then the publishers are held up.
	Emit func(*rule.Rule, *contract.Result)

	Log *slog.Logger

	// Progress gets the output of an engine's build.
	Progress io.Writer

	// Timeout is how long an engine may take to answer before it counts as hung. The
	// default is a minute.
	Timeout time.Duration
}

// A Core is safe for concurrent use. An error that is the caller's to mend is marked as bad input.
type Core struct {
	options      Options
	backlogLimit int64 // a variable so that tests can reach it quickly
	journal      journal
	wake         chan struct{} // tells the feeder that there is something to send

	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup

	// The locks are taken in this order.
	admin sync.Mutex // held while the set of rules must not change
	turn  sync.Mutex // held for calls to the live backend
	mu    sync.Mutex // guards the rest

	changed sync.Cond
	ledgers map[string]*ledger // by rule name
	target  *catalog.Target
	info    contract.Info
	live    *backend // nil while the engine is down
	warming bool     // a new engine is replaying the history, so none of it may be forgotten

	reached position // see the package comment
	flushed position
	latest  int64 // the highest time that was sent, of an event or a watermark
	wanted  int64 // the highest watermark that a call of Settle waits for
	horizon int64 // how long after the last event, in ms, a deadline may be due

	outbox outbox
	counts Counts

	failure  string
	failedAt time.Time
}

// Start starts the engine, with no rules.
func Start(ctx context.Context, target *catalog.Target, options Options) (*Core, error) {
	// A step of the system's clock would stall every deadline, or fire them all.
	began := time.Now()
	return start(ctx, target, options, func() int64 { return began.Add(time.Since(began)).UnixMilli() })
}

func start(ctx context.Context, target *catalog.Target, options Options, now func() int64) (*Core, error) {
	options.Timeout = cmp.Or(options.Timeout, time.Minute)
	c := &Core{options: options, backlogLimit: maxBacklog, wake: make(chan struct{}, 1), ledgers: map[string]*ledger{}}
	c.changed.L, c.journal.now = &c.mu, now
	c.ctx, c.cancel = context.WithCancel(context.Background())
	if _, err := c.replace(ctx, target, true); err != nil {
		c.Close()
		return nil, err
	}
	c.workers.Go(c.feed)
	c.workers.Go(c.emit)
	return c, nil
}

// Close stops the engine at once, and waits for Emit to return. See Settle.
func (c *Core) Close() {
	c.cancel()
	c.admin.Lock()
	c.turn.Lock()
	c.update(c.retire)
	c.turn.Unlock()
	c.admin.Unlock()
	c.workers.Wait()
}

// update makes a change under c.mu, and wakes every call of await.
func (c *Core) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	c.changed.Broadcast()
}

// await waits until ready, which runs under c.mu, reports true.
func (c *Core) await(ctx context.Context, ready func() bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if ready() {
		return nil
	}
	defer context.AfterFunc(ctx, func() { c.update(func() {}) })()
	for ctx.Err() == nil {
		c.changed.Wait()
		if ready() {
			return nil
		}
	}
	return context.Cause(ctx)
}

func (c *Core) current() *backend {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.live
}

func (c *Core) wakeFeeder() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

var errFull = errors.New("the engine is down or behind, and the backlog has its limit of 64 MiB; send this again later")

// Admit checks events for Publish, and waits a while for room in the backlog.
func (c *Core) Admit(events []cepws.Event) error {
	for i := range events {
		if contract.Size(&events[i]) > maxEventBytes {
			return errkind.BadInputf("Publish/event[%d]: it is larger than this service's limit of 1 MiB an event", i+1)
		}
	}
	room := func() bool { return c.journal.total().backlogBytes < c.backlogLimit }
	if room() {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(c.ctx, backlogWait, errFull)
	defer cancel()
	return c.await(ctx, room)
}

// Publish stamps events that were admitted, and returns the last seq so far. It keeps
// their strings, and none of their slices.
func (c *Core) Publish(events []cepws.Event) (lastSeq int64) {
	defer c.wakeFeeder()
	return c.journal.add(events)
}

// Settle waits until Emit has had every result up to the present.
func (c *Core) Settle(ctx context.Context) error {
	through := c.journal.closeNow()
	c.update(func() { c.wanted = max(c.wanted, through) })
	c.wakeFeeder()
	var queued int64
	if err := c.await(ctx, func() bool { queued = c.outbox.queued; return c.flushed.watermark >= through }); err != nil {
		return err
	}
	return c.await(ctx, func() bool { return c.outbox.emitted >= queued })
}

// Reset forgets every rule, event and count, and starts the engine anew.
func (c *Core) Reset(ctx context.Context) error {
	c.admin.Lock()
	c.turn.Lock()
	c.update(func() {
		c.retire()
		c.journal.clear()
		c.outbox.discard()
		c.ledgers, c.counts, c.failure = map[string]*ledger{}, Counts{}, ""
		c.reached.seq, c.flushed.seq = 0, 0
	})
	c.turn.Unlock()
	c.admin.Unlock()
	c.wakeFeeder()
	ctx, cancel := context.WithTimeoutCause(ctx, 2*c.options.Timeout, errors.New("the engine has not started again"))
	defer cancel()
	return c.await(ctx, func() bool { return c.live != nil })
}
