package eventfile

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"
)

// yearOfNoYear is the year of times that have none, such as syslog's. It has a 29 February.
const yearOfNoYear = 1972

// A timeLayout is a checked strftime layout.
type timeLayout struct {
	text    string
	hasYear bool
	isEpoch bool // it has %s, which needs no zone
	named   bool // it has a zone's name and no offset
}

// noZone marks a parsed time that had no zone.
var noZone = time.FixedZone("", 0)

// newTimeLayout tries the layout on a time of its own making.
func newTimeLayout(text string) (*timeLayout, error) {
	sample := time.Date(2013, time.November, 24, 0, 0, 0, 0, time.UTC)
	parsed, err := timefmt.Parse(timefmt.Format(sample, text), text)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%q is no strftime layout that can be read: %w", text, errors.Unwrap(err))
	case parsed.Month() != sample.Month():
		return nil, fmt.Errorf("the layout %q has no month, so it gives no date; the month is %%m, and the minute %%M", text)
	}
	has := func(directive string) bool { return strings.Contains(strings.ReplaceAll(text, "%%", ""), directive) }
	return &timeLayout{text, parsed.Year() == sample.Year(), has("%s"), (has("%Z") || has("%+")) && !has("%z") && !has(":z")}, nil
}

func mustLayout(text string) *timeLayout {
	l, err := newTimeLayout(text)
	if err != nil {
		panic(err)
	}
	return l
}

func (l *timeLayout) parse(text string) (wallTime, error) {
	layout, source := l.text, text
	if !l.hasYear {
		layout, source = "%Y "+layout, fmt.Sprint(yearOfNoYear, " ", text)
	}
	t, err := timefmt.ParseInLocation(source, layout, noZone)
	switch {
	case err != nil:
		return wallTime{}, fmt.Errorf("does not fit the layout %q: %w", l.text, errors.Unwrap(err))
	case t.Day() <= 3 && significant(timefmt.Format(t, layout)) != significant(source):
		return wallTime{}, errNoDay // the library turns 31 February into a day of March
	}
	if name, _ := t.Zone(); l.named && name != "UTC" && name != "GMT" && name[0] != '+' && name[0] != '-' {
		// The library takes a name that it does not know as UTC.
		return wallTime{Time: t, local: true, zoneName: name}, nil
	}
	return wallTime{Time: t, local: t.Location() == noZone && !l.isEpoch}, nil
}

// significant returns the digits of text without its zeros, so that padding does not matter.
func significant(text string) string {
	return strings.Map(func(r rune) rune {
		if r < '1' || r > '9' {
			return -1
		}
		return r
	}, text)
}
