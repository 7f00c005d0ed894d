package figure

import (
	"math"
	"strconv"
)

// A Unit is what a figure is recorded in. It may be shown in a handier one.
type Unit string

// The units.
const (
	Micros  Unit = "us"
	Bytes   Unit = "bytes"
	Percent Unit = "percent"
	Cores   Unit = "cores" // recorded in percent of one core
	Rate    Unit = "events/s"
	Share   Unit = "share" // from 0 to 1
)

// Missing stands for what was not measured.
const Missing = "-"

// Label is the unit in which values are shown.
func (u Unit) Label() string {
	switch u {
	case Micros:
		return "ms"
	case Bytes:
		return "MB"
	case Percent, Share:
		return "%"
	}
	return string(u)
}

// Shown converts a recorded value to the unit of Label.
func (u Unit) Shown(v float64) float64 {
	switch u {
	case Micros:
		return v / 1e3
	case Bytes:
		return v / 1e6
	case Share:
		return v * 100
	case Cores:
		return v / 100
	}
	return v
}

// Bare writes a value for a column that is headed by Label.
func (u Unit) Bare(v *float64) string {
	if v == nil {
		return Missing
	}
	shown := u.Shown(*v)
	switch {
	case u.Label() == "%" && shown > 99.9 && shown < 100:
		return "99.9" // a loss is never rounded away
	case u.Label() == "%" && shown > 0 && shown < 0.05:
		return "<0.1"
	case u.Label() == "%" && shown < 100:
		return strconv.FormatFloat(shown, 'f', 1, 64)
	}
	return Number(shown)
}

// Format writes a value with its unit.
func (u Unit) Format(v *float64) string {
	if v == nil {
		return Missing
	}
	if u.Label() == "%" {
		return u.Bare(v) + "%"
	}
	return u.Bare(v) + " " + u.Label()
}

// Number writes at least three digits of v, without an exponent. Only a value that
// would show as 0 gets more than three decimals.
func Number(v float64) string {
	decimals := 0
	if size := math.Abs(v); size > 0 {
		leading := int(math.Floor(math.Log10(size * 1.0005))) // 9.996 is written as 10.0
		decimals = max(0, min(2-leading, 3), -leading)
	}
	return strconv.FormatFloat(v, 'f', decimals, 64)
}
