// Package threshold reads bounds such as "p99 < 5ms", and checks steps against them.
package threshold

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cepbench/evaluator/figure"
	"cepbench/evaluator/record"
)

// A Threshold is a bound on one figure.
type Threshold struct {
	text   string
	figure figure.Figure
	op     string
	bound  float64 // in the figure's recorded unit
}

var syntax = regexp.MustCompile(`^([^\s<>=]+) ?(<=|>=|<|>) ?([0-9]+\.?[0-9]*|\.[0-9]+) ?([^\s\d.,]*)$`)

// scales holds the factor from each unit that users may write to the recorded unit.
// A number without a unit is accepted only where the map has the key "".
var scales = map[figure.Unit]map[string]float64{
	figure.Micros:  {"ns": 1e-3, "us": 1, "µs": 1, "μs": 1, "ms": 1e3, "s": 1e6},
	figure.Bytes:   {"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30},
	figure.Percent: {"%": 1},
	figure.Rate:    {"": 1, "/s": 1, "events/s": 1},
	figure.Share:   {"": 1, "%": 0.01},
}

// Parse reads FIGURE OPERATOR NUMBER UNIT, in any letter case and spacing.
func Parse(text string) (Threshold, error) {
	text = strings.Join(strings.Fields(text), " ")
	m := syntax.FindStringSubmatch(strings.NewReplacer("≤", "<=", "≥", ">=").Replace(text))
	if m == nil {
		return Threshold{}, fmt.Errorf("%q is not a threshold; write a figure, one of < <= > >=, and a number with a decimal point if any, as in `p99 < 2.5ms`", text)
	}
	f, err := figure.Named(m[1])
	if err != nil {
		return Threshold{}, err
	}
	scale, ok := scales[f.Unit][strings.ToLower(m[4])]
	if !ok {
		units := slices.DeleteFunc(slices.Sorted(maps.Keys(scales[f.Unit])), func(u string) bool { return u == "" || u[0] > '~' })
		return Threshold{}, fmt.Errorf("%q: the unit of %s is one of: %s", text, f.Name, strings.Join(units, " "))
	}
	number, err := strconv.ParseFloat(m[3], 64)
	if err != nil {
		return Threshold{}, fmt.Errorf("%q: the number is too large", text)
	}
	// Round away the product's floating-point error, which would misjudge a value exactly at the bound.
	bound, _ := strconv.ParseFloat(strconv.FormatFloat(number*scale, 'g', 15, 64), 64)
	if f.Unit == figure.Share && bound > 1 {
		return Threshold{}, fmt.Errorf("%q: %s is a share from 0 to 1, or a percentage such as 99%%", text, f.Name)
	}
	return Threshold{text, f, m[2], bound}, nil
}

func (t Threshold) holds(v float64) bool {
	if v == t.bound {
		return strings.HasSuffix(t.op, "=")
	}
	return (v < t.bound) == strings.HasPrefix(t.op, "<")
}

// Apply records on a judged step whether it meets each threshold. A figure that the
// step lacks misses its threshold.
func Apply(thresholds []Threshold, step *record.Step) {
	step.Thresholds = nil
	if !step.Verdict.Judged() {
		return
	}
	for _, t := range thresholds {
		v := t.figure.Of(step)
		step.Thresholds = append(step.Thresholds, record.ThresholdOutcome{Threshold: t.text, Figure: t.figure.Name, Value: v, Met: v != nil && t.holds(*v)})
	}
}
