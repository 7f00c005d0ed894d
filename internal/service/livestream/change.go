package livestream

import (
	"context"
	"time"

	"cepbench/internal/base/errkind"
	"cepbench/internal/lang/rule"
)

// A Cut is where in the stream a rule changed. The old version saw the events before
// FirstSeq, and its deadlines up to Watermark fired. Every later event is later than Watermark.
type Cut struct {
	FirstSeq  int64
	Watermark int64
}

// Deploy adds a rule, or replaces the one of its name. On an error nothing has changed.
func (c *Core) Deploy(r *rule.Rule, version int64) (Cut, error) {
	return c.change(r.Name, func(b *backend, cut position) (*run, error) {
		if len(c.ledgers) >= maxRules && c.ledgers[r.Name] == nil {
			return nil, errkind.BadInputf("the service has its limit of 1,000 rules")
		}
		return b.deploy(b.ctx, &ledger{rule: r, version: version, since: cut, settled: cut.watermark})
	})
}

// Undeploy removes a rule that is running.
func (c *Core) Undeploy(name string) (Cut, error) {
	return c.change(name, func(b *backend, _ position) (*run, error) {
		if c.ledgers[name] == nil {
			return nil, errkind.BadInputf("no rule is called %q", name)
		}
		_, err := b.engine.Undeploy(b.ctx, name)
		return nil, err
	})
}

// changeWait is how long a change waits for the events before it. After that it overtakes
// them: it may be the removal of the very rule that keeps the engine behind.
const changeWait = 2 * time.Second

// change deploys or removes a rule between two events. It first waits for every result of the old
// version, so no later engine ever needs that version. apply returns the rule's new run, or nil to
// remove the rule. It may read c.ledgers.
func (c *Core) change(name string, apply func(*backend, position) (*run, error)) (Cut, error) {
	now := c.journal.closeNow()
	c.wakeFeeder()
	waiting, cancel := context.WithTimeout(c.ctx, changeWait)
	defer cancel()
	_ = c.await(waiting, func() bool { return c.live == nil || c.reached.watermark >= now })

	c.admin.Lock()
	defer c.admin.Unlock()
	var cut position
	err := c.onLive(func(b *backend) error {
		c.mu.Lock()
		cut = c.journal.closeAt(c.latest) // a watermark engine gives out only whole milliseconds
		c.mu.Unlock()
		if err := c.sendTo(b.ctx, b, cut); err != nil {
			return err
		}
		if err := c.checkpoint(b); err != nil {
			return err
		}
		next, err := apply(b, cut)
		if err != nil {
			return err
		}
		c.update(func() {
			delete(c.ledgers, name)
			delete(b.runs, name)
			if next != nil {
				c.ledgers[name], b.runs[name] = next.ledger, next
			}
			c.fitHorizon()
		})
		return nil
	})
	return Cut{cut.seq + 1, cut.watermark}, err
}
