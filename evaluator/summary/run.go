package summary

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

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

// MachineText describes the bench's host on one line.
func MachineText(m record.Machine) string {
	return fmt.Sprintf("%s: %s, %s, %.0f GB, %s/%s", m.Host, m.CPU, Plural(m.Cores, "core"), float64(m.MemoryBytes)/1e9, m.OS, m.Arch)
}

// Tally is "8 ok, 1 wrong".
func Tally(verdicts map[record.Verdict]int) string {
	var parts []string
	for _, v := range ByGravity {
		if verdicts[v] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", verdicts[v], v))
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
		return "It took " + Plural(trials, "trial") + "."
	}
	verdicts := map[record.Verdict]int{}
	missed := 0
	for _, s := range run.Steps {
		verdicts[s.Verdict]++
		if slices.ContainsFunc(s.Thresholds, func(t record.ThresholdOutcome) bool { return !t.Met }) {
			missed++
		}
	}
	tally := Tally(verdicts)
	if missed > 0 {
		tally += fmt.Sprintf("; %d missed a threshold", missed)
	}
	return fmt.Sprintf("%s: %s.", Plural(len(run.Steps), "step"), tally)
}

// RepeatsNote says how a table sums up repeats. It is "" if there are none.
func (s *Scenario) RepeatsNote() string {
	if s.Repeats() < 2 {
		return ""
	}
	return fmt.Sprintf("Medians of %d repeats; max is the largest, and counts are sums.", s.Repeats())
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
