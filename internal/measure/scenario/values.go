package scenario

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"cepbench/internal/base/yamlfile"
)

// Limits of a scenario. docs/scenarios.md lists them.
const (
	maxSteps      = 1_000
	maxRepeat     = 1_000
	maxRules      = 1_000 // of one step
	maxPairs      = 1_000
	maxNoise      = 100_000
	maxBatch      = 10_000 // the contract's limit on events in a Publish
	maxRate       = 10_000_000
	maxStepEvents = 1_000_000_000
	maxDuration   = 7 * 24 * time.Hour
	maxZipf       = 10_000_000 // of one step
	maxFields     = 100        // of one generated type
	maxTypes      = 100
	maxNameBytes  = 256
)

func inRange[T int | float64 | time.Duration](v, least, most T) error {
	if v >= least && v <= most {
		return nil
	}
	show := func(v T) string {
		if d, ok := any(v).(time.Duration); ok {
			return yamlfile.FormatDuration(d)
		}
		return number(float64(v))
	}
	return fmt.Errorf("%s is out of range; it must be from %s to %s", show(v), show(least), show(most))
}

// bounded reads a value from least to most. After an error it returns least, so that
// later checks report nothing more about it.
func bounded[T float64 | time.Duration](n *yamlfile.Node, read func(*yamlfile.Node) T, least, most T) T {
	if n == nil {
		return least
	}
	before := n.File().ErrorCount()
	v := read(n)
	if n.File().ErrorCount() > before {
		return least
	}
	if err := inRange(v, least, most); err != nil {
		n.Errorf("%v", err)
		return least
	}
	return v
}

func readFloat(n *yamlfile.Node, least, most float64) float64 {
	return bounded(n, (*yamlfile.Node).Float, least, most)
}

func readDuration(n *yamlfile.Node, least time.Duration) time.Duration {
	return bounded(n, (*yamlfile.Node).Duration, least, maxDuration)
}

func readSeed(n *yamlfile.Node) uint64 {
	seed, err := strconv.ParseUint(strings.ReplaceAll(n.Text(), "_", ""), 10, 64)
	if err != nil && n.IsScalar() {
		n.Errorf("%q is not a whole number from 0 to 2^64-1", n.Text())
	}
	return seed
}

func readName(n *yamlfile.Node) string {
	name := strings.TrimSpace(n.Text())
	if n.IsScalar() {
		checkName(n, name)
	}
	return name
}

func checkName(at *yamlfile.Node, name string) {
	if name == "" || len(name) > maxNameBytes || strings.ContainsFunc(name, unicode.IsControl) {
		at.Errorf("a name must be one line of 1 to %d bytes", maxNameBytes)
	}
}

// number writes x without an exponent, and rounded to 12 digits to hide float rounding errors.
func number(x float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 12, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func plural(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
