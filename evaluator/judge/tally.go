package judge

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"cepbench/cepws"
	"cepbench/evaluator/match"
	"cepbench/evaluator/record"
	"cepbench/evaluator/stats"
)

// The kinds of mismatch.
const (
	missing   = "missing"
	duplicate = "duplicate"
	spurious  = "spurious"
)

const (
	samplesPerKind = 5
	samplesPerStep = 30

	// maxSurplus bounds the memory that a runaway engine can cost. Beyond it, unexpected
	// results are still counted, all as spurious.
	maxSurplus = 250_000
)

// A tally counts one rule's results.
type tally struct {
	Subject
	comparison match.Comparison
	waiting    *match.Set[*expectation]
	surplus    *match.Set[surplus]

	measured, whole record.Counts
	samples         map[string][]cepws.Result // the earliest of each kind
	latency         stats.Histogram
	overflowed      bool // the surplus reached maxSurplus
}

// An expectation is a right result that has not come yet.
type expectation struct {
	result      cepws.Result
	due, driver time.Duration
	held        time.Duration // the part of due that a lateness added
	message     mark          // the Publish that first implied it
	deadline    bool
	untimed     bool // a reference's result that names neither a time nor events
	measured    bool
}

type surplus struct {
	result   cepws.Result
	measured bool
}

func newTally(s Subject, c match.Comparison) *tally {
	return &tally{Subject: s, comparison: c, waiting: match.NewSet[*expectation](c), surplus: match.NewSet[surplus](c)}
}

func (l *tally) count(measured bool, c record.Counts) {
	l.whole.Add(c)
	if measured {
		l.measured.Add(c)
	}
}

func (l *tally) addSurplus(r cepws.Result, measured bool) {
	if l.surplus.Len() < maxSurplus {
		l.surplus.Add(&r, surplus{owned(r), measured})
		return
	}
	l.overflowed = true
	l.reject(spurious, r, measured)
}

func owned(r cepws.Result) cepws.Result {
	r.Events, r.Fields = slices.Clone(r.Events), slices.Clone(r.Fields)
	return r
}

func (l *tally) reject(kind string, r cepws.Result, measured bool) {
	switch kind {
	case missing:
		l.count(measured, record.Counts{Missing: 1})
	case duplicate:
		l.count(measured, record.Counts{Duplicate: 1})
	default:
		l.count(measured, record.Counts{Spurious: 1})
	}
	if l.samples == nil {
		l.samples = map[string][]cepws.Result{}
	}
	kept := l.samples[kind]
	if at, _ := slices.BinarySearchFunc(kept, r, earlier); at < samplesPerKind {
		kept = slices.Insert(kept, at, owned(r))
		l.samples[kind] = kept[:min(len(kept), samplesPerKind)]
	}
}

func earlier(a, b cepws.Result) int {
	return cmp.Or(cmp.Compare(a.Time, b.Time), slices.Compare(a.Events, b.Events), strings.Compare(a.Key, b.Key))
}

// mismatches returns the samples with the events behind them.
func (j *judge) mismatches() []record.Mismatch {
	var all []record.Mismatch
	wanted := map[int64][]int{} // seq to indexes in all
	tallies := append(slices.Clip(j.tallies), &j.strays)
	lists := 0
	for _, l := range tallies {
		lists += len(l.samples)
	}
	// Each rule and kind gets an equal share, so that the first rules cannot crowd out a later one.
	share := max(samplesPerStep/max(lists, 1), 1)
	for _, l := range tallies {
		for _, kind := range []string{missing, duplicate, spurious} {
			for _, r := range l.samples[kind][:min(len(l.samples[kind]), share)] {
				for _, seq := range r.Events {
					wanted[seq] = append(wanted[seq], len(all))
				}
				all = append(all, record.Mismatch{Kind: kind, Result: record.NewResult(&r)})
			}
		}
	}
	for e := range j.Sent.Events() {
		if len(wanted) == 0 {
			break
		}
		for _, i := range wanted[e.Seq] {
			all[i].Events = append(all[i].Events, record.NewEvent(e))
		}
		delete(wanted, e.Seq)
	}
	return all
}
