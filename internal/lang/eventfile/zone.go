package eventfile

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone files
)

var errZone = errors.New("has a time zone whose name is ambiguous or unknown")

// A wallTime is a time as it was written. If it is local it had no offset, and Time is
// what it would be in UTC.
type wallTime struct {
	time.Time
	local    bool
	zoneName string // such as CET, if a local time had one
}

// loadZone returns nil for "".
func loadZone(name string) (*time.Location, error) {
	if name == "" {
		return nil, nil
	}
	for _, layout := range []string{"Z07:00", "Z0700", "Z07"} {
		if t, err := time.Parse(layout, name); err == nil {
			_, offset := t.Zone()
			return time.FixedZone(name, offset), nil
		}
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("unknown time zone %q; write a name such as Europe/Berlin, or an offset such as +01:00", name)
	}
	return zone, nil
}

// localTimes places a file's local times in their zone.
type localTimes struct {
	above   time.Time // of the row above
	unclear sighting  // the first time that occurs twice or never
}

// place returns the instant of w. When clocks go back, an hour occurs twice. A time in it
// takes the reading nearest to the row above, so that a log stays in its order.
func (l *localTimes) place(w wallTime, zone *time.Location, at sighting) (instant, error) {
	switch {
	case w.zoneName != "" && zone == nil:
		return instant{}, errZone
	case !w.local || zone == nil:
		l.above = w.Time
		return instantOf(w.Time), nil
	}
	// The readings by the zone's offsets of the day before and the day after.
	var readings [2]time.Time
	var exists [2]bool
	for i, shift := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := w.Add(shift).In(zone).Zone()
		readings[i] = w.Add(-time.Duration(offset) * time.Second)
		name, actual := readings[i].In(zone).Zone()
		exists[i] = actual == offset && strings.EqualFold(cmp.Or(w.zoneName, name), name)
	}
	t := readings[0]
	switch {
	case exists[0] != exists[1]:
		if exists[1] {
			t = readings[1]
		}
	case !exists[0] && w.zoneName != "":
		return l.placeByName(w, zone)
	case !readings[0].Equal(readings[1]):
		l.unclear.keepFirst(at)
		if !l.above.IsZero() && readings[1].Sub(l.above).Abs() <= readings[0].Sub(l.above).Abs() {
			t = readings[1]
		}
	}
	l.above = t
	return instantOf(t), nil
}

// placeByName reads a time whose zone name is of the other season, such as CET in July.
func (l *localTimes) placeByName(w wallTime, zone *time.Location) (instant, error) {
	for _, month := range []time.Month{time.January, time.July} {
		if name, offset := time.Date(w.Year(), month, 15, 0, 0, 0, 0, zone).Zone(); strings.EqualFold(name, w.zoneName) {
			l.above = w.Add(-time.Duration(offset) * time.Second)
			return instantOf(l.above), nil
		}
	}
	return instant{}, errZone
}
