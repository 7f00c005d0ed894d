package live

import (
	"cepbench/internal/rule"
	"cepbench/internal/soap"
)

// A Cut is where in the stream a rule changed. The old version saw the events before
// FirstSeq, and its deadlines up to Through fired. Every later event is later than Through.
type Cut struct {
	FirstSeq int64
	Through  int64
}

// Deploy adds a rule, or replaces the one of its name. On an error nothing has changed.
func (c *Core) Deploy(r *rule.Rule, version int64) (Cut, error) {
	return c.change(r.Name, func(b *backend, cut Cut) (*run, error) {
		if len(c.ledgers) >= maxRules && c.ledgers[r.Name] == nil {
			return nil, soap.Refuse("the service has its limit of 1,000 rules")
		}
		return b.deploy(c.ctx, &ledger{rule: r, version: version, firstSeq: cut.FirstSeq, since: cut.Through, settled: cut.Through})
	})
}

// Undeploy removes a rule that is running.
func (c *Core) Undeploy(name string) (Cut, error) {
	return c.change(name, func(b *backend, _ Cut) (*run, error) {
		if c.ledgers[name] == nil {
			return nil, soap.Refuse("no rule is called %q", name)
		}
		return nil, b.undeploy(c.ctx, name)
	})
}

// change first gets every result of the old version out. So no later engine ever needs
// that version. apply returns nil to remove the rule, and may read c.ledgers.
func (c *Core) change(name string, apply func(*backend, Cut) (*run, error)) (cut Cut, err error) {
	c.admin.Lock()
	defer c.admin.Unlock()
	err = c.onLive(func(b *backend) error {
		through, lastSeq := c.journal.cut()
		cut = Cut{lastSeq + 1, through}
		if err := c.sendThrough(c.ctx, b, through); err != nil {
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
	return cut, err
}
