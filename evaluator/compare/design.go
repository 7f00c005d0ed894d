package compare

import (
	"math"

	"cepbench/evaluator/record"
	"cepbench/evaluator/summary"
)

// A Design divides alpha among the figures of one run, and among the looks that are taken at
// them while the run repeats. Every comparison of a run uses that run's design, so they all
// need the same number of repeats.
type Design struct {
	alpha float64
	tests int
}

// looks is how often the figures of a step may be tested while it repeats: at the counts of
// Design.Looks, and once more when the budget or MostRepeats ends the run.
const looks = 8

// MostRepeats ends a step that repeats until it is decided.
const MostRepeats = 100

// DesignOf depends on the run's steps and engines, and not on what was measured.
func DesignOf(run *record.Run, o Options) Design {
	// Half the number of engines is at least the number of pairs that a ranking tests for each row.
	perRow := max(len(o.figures()), len(summary.Engines(run))/2)
	return Design{o.Alpha, max(1, len(summary.Rows(run))) * perRow}
}

// errorRates are the chances that one figure's test, and its interval, are wrong.
type errorRates struct{ test, interval float64 }

func (d Design) rates(sequential bool) errorRates {
	alpha := d.alpha
	if sequential {
		alpha /= looks
	}
	return errorRates{alpha / float64(d.tests), alpha}
}

// ratesFor returns the stricter rates if the row was tested while it repeated.
func (d Design) ratesFor(row *summary.Row) errorRates {
	return d.rates(count(row, func(s *record.Step) bool { return s.Sequential }) > 0)
}

// canShow reports whether samples of these sizes are significant when they do not overlap at all.
func (r errorRates) canShow(n, m int) bool { return 2*math.Exp(-logChoose(n+m, n)) <= r.test }

func (r errorRates) fewestRepeats() int {
	n := 1
	for !r.canShow(n, n) {
		n++
	}
	return n
}

// RepeatsNeeded is the smallest repeat count with which two sides can show a change.
func (d Design) RepeatsNeeded() int { return d.rates(false).fewestRepeats() }

// CanShow reports whether n repeats on one side and m on the other can show a change.
func (d Design) CanShow(n, m int) bool { return d.rates(false).canShow(n, m) }

// Looks returns the repeat counts at which a step may stop because it is decided. The first is
// the smallest that can show a change, and each is 40% above the one before.
func (d Design) Looks() []int {
	counts := []int{d.rates(true).fewestRepeats()}
	for len(counts) < looks-1 {
		counts = append(counts, (14*counts[len(counts)-1]+5)/10)
	}
	return counts
}
