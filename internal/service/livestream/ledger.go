package livestream

import (
	"encoding/binary"
	"maps"

	"cepbench/cepws"
	"cepbench/internal/lang/rule"
)

// A ledger records the results that one version of a rule has given out. All results up to the time
// settled have been given, and those after it are listed in given. So it can tell whether a result
// is new, whichever engine offers it and however often.
type ledger struct {
	rule    *rule.Rule
	version int64
	since   position // it sees the events from here on

	settled int64
	given   map[string]int64 // a result's identity, and its time
	results int64

	// unknown matters for a rule that ran as the user's own text, whose results cannot be listed. It
	// is the time up to which an engine that failed may have given some.
	unknown int64
}

// identity tells apart the results of a rule that a dialect wrote. It leaves out the
// fields, because engines round floats differently.
func identity(r *cepws.Result) string {
	b := binary.AppendVarint(make([]byte, 0, 64), r.Time)
	b = binary.AppendUvarint(b, uint64(len(r.Events)))
	for _, seq := range r.Events {
		b = binary.AppendVarint(b, seq)
	}
	return string(append(b, r.Key...))
}

// enter records a result, and reports whether it is new.
func (l *ledger) enter(r *cepws.Result) bool {
	id := identity(r)
	if _, given := l.given[id]; given {
		return false
	}
	if l.given == nil {
		l.given = map[string]int64{}
	}
	l.given[id] = r.Time
	return true
}

func (l *ledger) settle(through int64) {
	l.settled = max(l.settled, through)
	maps.DeleteFunc(l.given, func(_ string, t int64) bool { return t <= l.settled })
	if len(l.given) == 0 {
		l.given = nil
	}
}

// bounded reports whether old events stop mattering to the rule at a known age.
func bounded(r *rule.Rule) bool {
	return !r.TextOnly() && (r.Window == nil || r.Window.Kind != rule.Last)
}

// needsAfter is the time after which a new engine needs every event, to give the results
// that are not settled.
func (l *ledger) needsAfter() int64 {
	if !bounded(l.rule) {
		return l.since.watermark
	}
	return max(l.since.watermark, l.settled-l.rule.Span())
}
