package eventfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"cepbench/cepws"
)

const (
	dayFirst   = "day-first"
	monthFirst = "month-first"
)

// TimeFormats settle what a time leaves open: the order in 03/04/2024, or the
// unit of a bare number.
var TimeFormats = []string{dayFirst, monthFirst, "seconds", "milliseconds", "microseconds", "nanoseconds"}

// unitDigits is how far the decimal point moves right to give milliseconds.
var unitDigits = map[string]int{"seconds": 3, "milliseconds": 0, "microseconds": -3, "nanoseconds": -6}

var errTimeRange = errors.New("is outside the years 1970 to 9999")

// A timeReader reads the time column. A date that can be read in both orders is
// taken day first, and changed at the end if another row shows the month first.
type timeReader struct {
	format string
	dates  dateReader

	// The first date that can only be day first, only month first, or either.
	day, month, either sighting
}

type instant struct{ whole, fraction int64 }

func (a instant) compare(b instant) int {
	return cmp.Or(cmp.Compare(a.whole, b.whole), cmp.Compare(a.fraction, b.fraction))
}

type stampKind byte

const (
	settled stampKind = iota
	eitherOrder
)

type stamp struct {
	kind             stampKind
	time, monthFirst instant
}

type clock struct{ monthFirst bool }

func (c *clock) resolve(s stamp) instant {
	if s.kind == eitherOrder && c.monthFirst {
		return s.monthFirst
	}
	return s.time
}

// ParseTime reads one time as a file's time column is read.
func ParseTime(text, format string) (int64, error) {
	b, err := newBuilder(context.Background(), "", Options{TimeFormat: format})
	if err != nil {
		return 0, err
	}
	s, err := b.times.read(text, position{line: 1})
	if err == nil {
		b.times.settle(func(_ position, format string, args ...any) { err = fmt.Errorf(format, args...) })
	}
	return s.time.whole, err
}

func (t *timeReader) read(text string, at position) (s stamp, err error) {
	s.time.whole, err = t.readMillis(text, at, &s)
	return s, err
}

func (t *timeReader) readMillis(text string, at position, row *stamp) (int64, error) {
	if text = strings.TrimSpace(text); text == "" {
		return 0, errors.New("the time is empty")
	}
	ms, isNumber, err := t.readNumber(text)
	if !isNumber {
		ms, err = t.readDate(sighting{at, text}, row)
	}
	if err == nil && (ms < 0 || ms > cepws.MaxTime) {
		if err = errTimeRange; isNumber && ms > 0 {
			err = fmt.Errorf("%w; if it is in a smaller unit, use --time-format microseconds or nanoseconds", err)
		}
	}
	if err != nil {
		return 0, fmt.Errorf("%s %w", quote(text), err)
	}
	return ms, nil
}

// readNumber works on the digits, so that no rounding moves a time.
func (t *timeReader) readNumber(text string) (ms int64, isNumber bool, err error) {
	whole, fraction, hasFraction := strings.Cut(strings.Replace(text, ",", ".", 1), ".")
	shift, hasUnit := unitDigits[t.format]
	switch {
	case !isDigits(strings.TrimPrefix(whole, "-")):
		return 0, false, nil
	case strings.Contains(strings.ToLower(fraction), "e+"):
		return 0, true, errors.New("has lost digits to an exponent; save the times as whole numbers")
	case hasFraction && !isDigits(fraction):
		return 0, false, nil
	case whole[0] == '-':
		return 0, true, errTimeRange
	case !hasUnit && (strings.Trim(fraction, "0") != "" || isUnsettled(text)):
		return 0, true, errors.New("has a fraction; say what it counts with --time-format seconds or milliseconds, or if it is a spreadsheet's day number, save it as a date")
	case shift != 0:
		whole = "0" + (whole + fraction + "000")[:max(len(whole)+shift, 0)]
	}
	ms, _ = strconv.ParseInt(whole, 10, 64) // too many digits give the greatest int64
	return ms, true, nil
}

func (t *timeReader) readDate(s sighting, row *stamp) (int64, error) {
	d, err := t.dates.read(s.text)
	switch {
	case err != nil || !d.ordered:
		return d.dayFirst, err
	case t.format == dayFirst && d.dayFirst == cepws.NoTime, t.format == monthFirst && d.monthFirst == cepws.NoTime:
		return 0, fmt.Errorf("is no %s date", t.format)
	case t.format == dayFirst, d.dayFirst == d.monthFirst:
		return d.dayFirst, nil
	case t.format == monthFirst:
		return d.monthFirst, nil
	case d.monthFirst == cepws.NoTime:
		t.day.keepFirst(s)
	case d.dayFirst == cepws.NoTime:
		t.month.keepFirst(s)
		return d.monthFirst, nil
	default:
		if !d.dotted { // nobody writes the month first with dots, unless the file shows it
			t.either.keepFirst(s)
		}
		row.kind, row.monthFirst.whole = eitherOrder, d.monthFirst
		return d.dayFirst, checkBoth(d)
	}
	return d.dayFirst, nil
}

func checkBoth(d date) error {
	if d.monthFirst < 0 || d.monthFirst > cepws.MaxTime {
		return errTimeRange
	}
	return nil
}

func (s *sighting) keepFirst(next sighting) {
	if s.line == 0 {
		*s = next
	}
}

// settle decides the order of day and month for the whole file.
func (t *timeReader) settle(fail func(position, string, ...any)) clock {
	switch {
	case t.day.line > 0 && t.month.line > 0:
		fail(t.month.position, "%s has the month first, but %s on line %d has the day first", quote(t.month.text), quote(t.day.text), t.day.line)
	case t.month.line > 0:
		return clock{monthFirst: true}
	case t.day.line == 0 && t.either.line > 0:
		fail(t.either.position, "%s is ambiguous, and no other row shows which is the day; use --time-format %s or %s", quote(t.either.text), dayFirst, monthFirst)
	}
	return clock{}
}
