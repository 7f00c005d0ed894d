package livestream

import (
	"maps"
	"slices"
	"time"

	"cepbench/internal/wire/contract"
)

// Counts are since the start, or the last Reset.
type Counts struct {
	Results int64

	// Shed are events that were accepted, and that the engine dropped on purpose or a
	// restart skipped.
	Shed int64

	Swaps, Failures int64

	// InexactRestarts lacked some or all of the history.
	InexactRestarts int64
}

// A Status is the state at one moment.
type Status struct {
	// Engine is the name that it was chosen by, and Info its own description.
	Engine string
	Info   contract.Info

	Up bool

	// Failure is why an engine last failed or did not start, at FailedAt, or is "".
	Failure  string
	FailedAt time.Time

	// NoSwap says why the history would not warm another engine, or is "".
	NoSwap string

	Counts
	Events                        int64
	BacklogEvents                 int64
	RetainedEvents, RetainedBytes int64

	Rules []RuleStatus // by name
}

// A RuleStatus is about the running version of a rule.
type RuleStatus struct {
	Name                       string
	Version, FirstSeq, Results int64
}

// Up reports whether an engine is live. Unlike Status it does not go through the rules.
func (c *Core) Up() bool { return c.current() != nil }

// Status never waits for the engine.
func (c *Core) Status() Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	total := c.journal.total()
	s := Status{
		Engine: c.target.Name, Info: c.info, Up: c.live != nil, Failure: c.failure, FailedAt: c.failedAt, Counts: c.counts,
		Events: total.lastSeq, BacklogEvents: total.lastSeq - total.takenSeq,
		RetainedEvents: total.historyEvents, RetainedBytes: total.historyBytes,
	}
	if c.live != nil {
		s.Shed += c.live.shed
	}
	if err := c.lacksHistory(); err != nil {
		s.NoSwap = err.Error()
	}
	for _, name := range slices.Sorted(maps.Keys(c.ledgers)) {
		l := c.ledgers[name]
		s.Rules = append(s.Rules, RuleStatus{name, l.version, l.since.seq + 1, l.results})
	}
	return s
}
