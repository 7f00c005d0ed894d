package schedule

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone files

	"github.com/robfig/cron/v3"

	"cepbench/internal/base/yamlfile"
)

// An Expression is a cron expression in a time zone.
type Expression struct {
	text  string
	zone  *time.Location
	spec  *cron.SpecSchedule // nil for @every
	every time.Duration
}

// Zone returns the time zone of an IANA name. The empty name is this machine's.
func Zone(name string) (*time.Location, error) {
	switch strings.ToUpper(name) {
	case "", "LOCAL":
		return time.Local, nil
	case "UTC":
		return time.UTC, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("unknown time zone %q; write it like Europe/Madrid or UTC", name)
	}
	return zone, nil
}

// Parse reads a crontab's five fields, a word such as @daily, or `@every DURATION`. The
// prefix CRON_TZ=NAME overrides zone.
func Parse(text string, zone *time.Location) (Expression, error) {
	fields := strings.Fields(text)
	if len(fields) > 0 {
		// The library would read the prefix too, but panics if nothing follows it.
		if key, name, _ := strings.Cut(fields[0], "="); strings.EqualFold(key, "CRON_TZ") || strings.EqualFold(key, "TZ") {
			var err error
			if zone, err = Zone(name); err != nil {
				return Expression{}, err
			}
			fields = fields[1:]
		}
	}
	e := Expression{text: strings.ToLower(strings.Join(fields, " ")), zone: zone}
	if err := e.parse(strings.Fields(e.text)); err != nil {
		return e, fmt.Errorf("%q: %w", text, err)
	}
	return e, nil
}

func (e *Expression) parse(fields []string) (err error) {
	switch {
	case len(fields) > 0 && fields[0] == "@every":
		if e.every, err = yamlfile.ParseDuration(strings.Join(fields[1:], " ")); err == nil && (e.every == 0 || e.every%time.Second != 0) {
			err = errors.New("@every takes whole seconds, and at least one")
		}
		return err
	case len(fields) == 5:
		fields[4] = withSundayAsZero(fields[4])
	case len(fields) != 1 || fields[0][0] != '@':
		return errors.New(`expected five fields (minute, hour, day, month, weekday) as in "30 2 * * *", or @hourly, @daily, @weekly or @monthly`)
	}
	if i := slices.IndexFunc(fields, func(field string) bool { return strings.Trim(field, ",") == "" }); i >= 0 {
		return fmt.Errorf("field %d is empty", i+1)
	}
	parsed, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return err
	}
	e.spec = parsed.(*cron.SpecSchedule)
	// In a crontab, a day must match both day fields if either starts with *, and otherwise only one
	// of them. The library has that rule for a plain *, but not for */2.
	const libraryStarBit = 1 << 63
	if len(fields) == 5 && (fields[2][0] == '*' || fields[4][0] == '*') {
		e.spec.Dom |= libraryStarBit
	}
	if e.next(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return errors.New("there is no such date, so it would never run")
	}
	return nil
}

// next asks the library, which looks five years ahead, as often as it takes. A leap day falls on
// a given weekday at least once in 40 years.
func (e Expression) next(t time.Time) time.Time {
	for range 11 {
		if tick := e.spec.Next(t); !tick.IsZero() {
			return tick
		}
		t = t.AddDate(4, 0, 0)
	}
	return time.Time{}
}

var (
	weekdays     = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}
	endsOnSunday = regexp.MustCompile(`^(?:([0-7]|mon|tue|wed|thu|fri|sat)-(?:7|sun)|7)(?:/([1-7]))?$`)
)

// withSundayAsZero spells out what ends on the seventh day, which crontab takes and the library does not.
func withSundayAsZero(field string) string {
	var days []string
	for part := range strings.SplitSeq(field, ",") {
		m := endsOnSunday.FindStringSubmatch(part)
		if m == nil || part == "0-sun" {
			days = append(days, part)
			continue
		}
		first, err := strconv.Atoi(m[1])
		if m[1] == "" {
			first = 7
		} else if err != nil {
			first = slices.Index(weekdays, m[1])
		}
		step, _ := strconv.Atoi(m[2])
		for day := first; day <= 7; day += max(step, 1) {
			days = append(days, strconv.Itoa(day%7))
		}
	}
	return strings.Join(days, ",")
}

func (e Expression) String() string { return fmt.Sprintf("%s (%s)", e.text, e.zone) }

// Next returns the first tick after t, in the expression's zone, or zero if there is none.
func (e Expression) Next(t time.Time) time.Time {
	const everyHour = 1<<24 - 1
	t = t.In(e.zone)
	switch {
	case e.spec == nil: // on a grid, so that a restart does not move it
		seconds := int64(e.every / time.Second)
		return time.Unix((t.Unix()/seconds+1)*seconds, 0).In(e.zone)
	case e.spec.Hour&everyHour == everyHour:
		return e.next(t)
	}
	// When the clocks change, the library skips a time of day or gives it twice. So it
	// is given the wall-clock time as if it were UTC, where neither happens.
	for wall := e.next(wallClock(t)); !wall.IsZero(); wall = e.next(wall) {
		if tick := firstShowing(wall, e.zone); tick.After(t) {
			return tick
		}
	}
	return time.Time{}
}

// wallClock returns what a clock in t's zone shows, as a time in UTC.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// firstShowing returns the first moment at which a clock in the zone shows wall or later.
func firstShowing(wall time.Time, zone *time.Location) time.Time {
	t := wall.Add(-24 * time.Hour).In(zone) // too early in every zone
	for wallClock(t).Before(wall) {
		_, change := t.ZoneBounds()
		next := t.Add(wall.Sub(wallClock(t)))
		if change.After(t) && change.Before(next) {
			next = change
		}
		t = next
	}
	return t
}

// Times are the ticks of several expressions. A moment that two of them name is one tick.
type Times []Expression

// Next returns the first tick after t, or zero.
func (times Times) Next(t time.Time) (first time.Time) {
	for _, e := range times {
		if tick := e.Next(t); !tick.IsZero() && (first.IsZero() || tick.Before(first)) {
			first = tick
		}
	}
	return first
}

func (times Times) String() string {
	texts := make([]string, len(times))
	for i, e := range times {
		texts[i] = e.String()
	}
	return strings.Join(texts, "; ")
}
