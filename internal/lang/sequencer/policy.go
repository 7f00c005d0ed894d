package sequencer

import (
	"fmt"
	"math"
	"strings"
	"time"

	"cepbench/internal/base/yamlfile"
)

// A Policy says how long events wait for stragglers, and what happens to those that come later.
type Policy struct {
	// Lateness is how far the watermark stays behind the highest time so far, in milliseconds.
	Lateness int64

	Late Late
}

// Unbounded is the lateness with which no event moves the watermark. Unless the caller advances
// it, no event is late, and the stream comes out fully sorted.
const Unbounded int64 = math.MaxInt64

// Sorted is the policy that waits for every event.
var Sorted = Policy{Lateness: Unbounded, Late: Drop}

// Late says what happens to an event that is earlier than the watermark.
type Late string

// The ways to treat a late event.
const (
	Drop Late = "drop"
	Now  Late = "now" // it takes the watermark as its time
)

// String gives the policy in the words of its keys: "lateness 30s, late drop".
func (p Policy) String() string {
	if p.Lateness == Unbounded {
		return "sorted by time"
	}
	return fmt.Sprintf("lateness %s, late %s", FormatLateness(p.Lateness), p.Late)
}

// Account says how many of a stream's events were late, and what became of them.
func (p Policy) Account(late, events int64) string {
	text := fmt.Sprintf("%d of %d events were late at a lateness of %s", late, events, FormatLateness(p.Lateness))
	switch {
	case late == 0:
		return text
	case p.Late == Now:
		return text + ", and took the watermark as their time"
	}
	return text + ", and were dropped"
}

// FormatLateness writes milliseconds so that ParseLateness reads them back.
func FormatLateness(ms int64) string {
	if ms > int64(math.MaxInt64/time.Millisecond) {
		return fmt.Sprintf("%dms", ms)
	}
	return yamlfile.FormatDuration(time.Duration(ms) * time.Millisecond)
}

// ParseLateness reads a length of time, and returns it in milliseconds.
func ParseLateness(text string) (int64, error) {
	d, err := yamlfile.ParseDuration(text)
	if err == nil && d%time.Millisecond != 0 {
		return 0, fmt.Errorf("%q is not a whole number of milliseconds, which is what event time counts", text)
	}
	return d.Milliseconds(), err
}

// ParseLate reads "drop" or "now", in any letter case.
func ParseLate(text string) (Late, error) {
	late := Late(strings.ToLower(strings.TrimSpace(text)))
	if late != Drop && late != Now {
		return "", fmt.Errorf("%q is neither drop nor now", text)
	}
	return late, nil
}

// Read returns the policy with the values of the keys lateness and late in place of its own.
// Either node may be nil, and so may the policy: the result is nil if nothing names a lateness.
// Errors are recorded in the nodes' file.
func Read(base *Policy, lateness, late *yamlfile.Node) *Policy {
	policy := Policy{Late: Drop}
	switch {
	case base != nil:
		policy = *base
	case lateness == nil && late != nil:
		late.Errorf("this needs a lateness; for plain arrival order write `lateness: 0s` and `late: now`")
		return nil
	case lateness == nil:
		return nil
	}
	if lateness != nil {
		var err error
		if policy.Lateness, err = ParseLateness(lateness.Text()); err != nil && lateness.IsScalar() {
			lateness.Errorf("%v", err)
		}
	}
	if late != nil {
		policy.Late = Late(late.Enum(string(Drop), string(Now)))
	}
	return &policy
}
