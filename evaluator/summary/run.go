package summary

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"cepbench/evaluator/figure"
	"cepbench/evaluator/record"
)

// ShortID is enough of a run's ID to name it.
func ShortID(id string) string {
	runes := []rune(id)
	return string(runes[:min(8, len(runes))])
}

// Name is how reports call a run.
func Name(id, label string) string {
	if label == "" {
		return ShortID(id)
	}
	return fmt.Sprintf("%s (%s)", ShortID(id), label)
}

// When writes a time in UTC, so that a report reads the same everywhere.
func When(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

// Plural is "1 step" or "2 steps".
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// And is "a, b and c". Of many names it counts those beyond the first few.
func And(names []string) string {
	if n := len(names); n > 1 && n <= mostNames {
		return Some(names[:n-1]) + " and " + names[n-1]
	}
	return Some(names)
}

const mostNames = 6

// Some joins names, and counts those beyond the first few.
func Some(names []string) string {
	separator := ", "
	if slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, ",") }) {
		separator = "; "
	}
	if len(names) > mostNames {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNames-1], separator), len(names)-mostNames+1)
	}
	return strings.Join(names, separator)
}

// MachineText describes the bench's host on one line.
func MachineText(m record.Machine) string {
	return fmt.Sprintf("%s: %s, %s, %.0f GB, %s/%s", m.Host, m.CPU, Plural(m.Cores, "core"), float64(m.MemoryBytes)/1e9, m.OS, m.Arch)
}

// Tally is "1 wrong, 8 ok", for the steps of a run with that status.
func Tally(verdicts map[record.Verdict]int, status record.Status) string {
	var parts []string
	for _, v := range ByGravity {
		if verdicts[v] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", verdicts[v], v.During(status)))
		}
	}
	if parts == nil {
		return "no steps"
	}
	return strings.Join(parts, ", ")
}

// State is a finished run's outcome, or else its status.
func State(status record.Status, o record.Outcome) string {
	if status != record.Finished {
		return string(status)
	}
	return map[record.Outcome]string{record.Passed: "passed", record.Undecided: "undecided", record.NotPassed: "not passed"}[o]
}

// Conclusion is the run in one line.
func Conclusion(run *record.Run) string {
	return fmt.Sprintf("Run %s: %s. %s", Name(run.ID, run.Label), State(run.Status, run.Outcome()), StepsText(run))
}

// StepsText counts the run's steps by their verdicts.
func StepsText(run *record.Run) string {
	if !run.Status.Began() {
		return "It did not begin: " + run.Reason + "."
	}
	if trials := len(Trials(run)); trials > 0 && trials == len(run.Steps) {
		if run.Status == record.Running {
			return Plural(trials, "trial") + " so far."
		}
		return "It took " + Plural(trials, "trial") + "."
	}
	verdicts := map[record.Verdict]int{}
	missed, accepted := 0, 0
	for _, s := range run.Steps {
		verdicts[s.Verdict]++
		if slices.ContainsFunc(s.Thresholds, func(t record.ThresholdOutcome) bool { return !t.Met }) {
			missed++
		}
		if hasAccepted(s) {
			accepted++
		}
	}
	tally := Tally(verdicts, run.Status)
	if missed > 0 {
		tally += fmt.Sprintf("; %d missed a threshold", missed)
	}
	if accepted > 0 {
		tally += fmt.Sprintf("; %d had an accepted difference", accepted)
	}
	return fmt.Sprintf("%s: %s.", Plural(len(run.Steps), "step"), tally)
}

// RepeatsNote says how a table sums up repeats. It is "" if there are none.
func (s *Scenario) RepeatsNote() string {
	if s.Repeats() < 2 {
		return ""
	}
	note := fmt.Sprintf("Medians of %d repeats; max is the largest, and counts are sums.", s.Repeats())
	if slices.ContainsFunc(s.Rows, func(r *Row) bool { return r.pooledPercentile(figure.P99) != nil }) {
		note += " Where a repeat had too few results for a p99, it is taken from all repeats together."
	}
	return note
}

// Printable spells out control characters as Go does.
func Printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}
