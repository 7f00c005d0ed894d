package livestream

import (
	"slices"
	"strings"

	"cepbench/cepws"
	"cepbench/internal/lang/rule"
	"cepbench/internal/wire/contract"
)

// An outbox stands between the engine and Emit. A slow subscriber must hold up the feeding
// of the engine and not its Notify, or the engine would take us for dead and drop results.
type outbox struct {
	waiting         []outgoing
	queued, emitted int64
}

type outgoing struct {
	rule   *rule.Rule
	result contract.Result
}

const outboxSize = 10_000

func (o *outbox) full() bool { return o.queued-o.emitted >= outboxSize }

func (o *outbox) discard() { o.waiting, o.emitted = nil, o.emitted+int64(len(o.waiting)) }

// receive takes a backend's results.
func (c *Core) receive(b *backend, results []contract.Result) {
	c.update(func() {
		for _, r := range results {
			run := b.runs[r.Rule]
			if run == nil || run.engineVersion != r.Version {
				continue
			}
			if b == c.live {
				c.offer(run, detach(r.Result, run))
			} else if !run.own && r.Time > run.settled {
				b.held = append(b.held, heldResult{run, detach(r.Result, run)})
			}
		}
	})
}

// detach copies a result out of the receiver's memory.
func detach(r cepws.Result, run *run) cepws.Result {
	r.Rule, r.Output, r.Key = run.rule.Name, strings.Clone(r.Output), strings.Clone(r.Key)
	r.Events, r.Fields = slices.Clone(r.Events), slices.Clone(r.Fields)
	for i, f := range r.Fields {
		r.Fields[i] = cepws.Field{Name: strings.Clone(f.Name), Value: strings.Clone(f.Value)}
	}
	return r
}

// offer queues a result of the live backend if it is new. c.mu is held.
func (c *Core) offer(run *run, r cepws.Result) {
	if !run.own && (r.Time <= run.floor || !run.enter(&r)) {
		return
	}
	run.results++
	c.counts.Results++
	c.outbox.queued++
	c.outbox.waiting = append(c.outbox.waiting, outgoing{run.rule, contract.Result{Result: r, Version: run.version}})
}

// emit empties the outbox until Close.
func (c *Core) emit() {
	var taken []outgoing
	for c.await(c.ctx, func() bool {
		taken, c.outbox.waiting = c.outbox.waiting, nil
		return len(taken) > 0
	}) == nil {
		for i := range taken {
			c.options.Emit(taken[i].rule, &taken[i].result)
		}
		c.update(func() { c.outbox.emitted += int64(len(taken)) })
		if len(taken) >= outboxSize/2 {
			c.wakeFeeder() // it may have been full
		}
	}
}
