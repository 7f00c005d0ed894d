package eventfile

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"cepbench/cepws"
)

// A date is a time in milliseconds. If it is ordered, it began with two small
// numbers, and has a reading for each order, or cepws.NoTime.
type date struct {
	dayFirst, monthFirst int64
	ordered, dotted      bool
}

var (
	errNoTime = errors.New("is not a time, such as 2024-03-04T10:15:00Z, 4 Mar 2024 10:15 or milliseconds since 1970")
	errNoDay  = errors.New("is no real date and time")
	errZone   = errors.New("has a time zone whose name is ambiguous or unknown; write an offset, such as +01:00")
)

// isoLayouts spare most files the slower general reading.
var isoLayouts = []string{
	time.RFC3339, "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05", time.DateTime, "20060102T150405Z0700", "20060102T150405",
}

// A dateReader tries the layout of the row before first.
type dateReader struct{ last int }

func (r *dateReader) read(text string) (date, error) {
	for range isoLayouts {
		if t, err := time.Parse(isoLayouts[r.last], text); err == nil {
			return date{dayFirst: t.UnixMilli()}, nil
		}
		r.last = (r.last + 1) % len(isoLayouts)
	}
	rest, sinceMidnight, err := cutClock(strings.ToLower(text))
	if err != nil {
		return date{}, err
	}
	return readDay(rest, sinceMidnight)
}

var (
	clockPattern = regexp.MustCompile(`(?:^|\D)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?[\s\pZ]*(?:([ap])\.?m\b\.?)?[\s\pZ]*` +
		`(?:(?:utc|gmt)?([+-])(\d\d?):?(\d\d)?(?:\[.*\]| \(.*\)| [a-z]+$)?|z\b|utc|gmt|([a-z]{2,5})\b)?`)
	dayPart = regexp.MustCompile(`\d+|\pL+|[^\s\pZ,./_-]`)
)

// cutClock takes the time of day and its zone out of text, and returns them as
// milliseconds since midnight UTC.
func cutClock(text string) (rest string, ms int64, err error) {
	m := clockPattern.FindStringSubmatch(text)
	if m == nil {
		return text, 0, nil
	}
	before, after, _ := strings.Cut(text, m[0])
	hour, minute, second, half := atoi(m[1]), atoi(m[2]), atoi(m[3]), m[5]
	switch {
	case m[9] != "" && monthNumber(m[9]) == 0:
		return "", 0, errZone
	case hour > 23, minute > 59, second > 59, half != "" && hour > 12, atoi(m[7]) > 18, atoi(m[8]) > 59:
		return "", 0, errNoDay
	case half == "a":
		hour %= 12
	case half == "p":
		hour = hour%12 + 12
	}
	minutes := hour*60 + minute - atoi(m[6]+m[7])*60 - atoi(m[6]+m[8])
	return before + " " + m[9] + " " + after, int64(minutes*60+second)*1000 + int64(atoi((m[4] + "000")[:3])), nil
}

// atoi is 0 for a part that is absent.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// fillers are words in a date that add nothing to it.
var fillers = strings.Fields("t at of st nd rd th mon tue tues wed thu thur thurs fri sat sun monday tuesday wednesday thursday friday saturday sunday")

func monthNumber(word string) int {
	for m := time.January; m <= time.December; m++ {
		if len(word) >= 3 && strings.HasPrefix(strings.ToLower(m.String()), word) {
			return int(m)
		}
	}
	return 0
}

func readDay(text string, sinceMidnight int64) (date, error) {
	var n []string
	month := 0
	for _, part := range dayPart.FindAllString(text, 16) {
		switch {
		case isDigits(part) && len(part) <= 4:
			n = append(n, part)
		case month == 0 && monthNumber(part) > 0:
			month = monthNumber(part)
		case !slices.Contains(fillers, part):
			return date{}, errNoTime
		}
	}
	at := func(year string, month, day int) int64 {
		y := atoi(year)
		if len(year) == 2 {
			y = 1970 + (y+30)%100
		}
		t := time.Date(y, time.Month(month), day, 0, 0, 0, 0, time.UTC)
		if len(year)%2 == 1 || int(t.Month()) != month || t.Day() != day {
			return cepws.NoTime
		}
		return t.UnixMilli() + sinceMidnight
	}
	d := date{monthFirst: cepws.NoTime}
	switch {
	case month > 0 && len(n) == 2 && len(n[0]) == 4:
		d.dayFirst = at(n[0], month, atoi(n[1]))
	case month > 0 && len(n) == 2:
		d.dayFirst = at(n[1], month, atoi(n[0]))
	case month > 0 || len(n) != 3:
		return date{}, errNoTime
	case len(n[0]) == 4:
		d.dayFirst = at(n[0], atoi(n[1]), atoi(n[2]))
	case len(n[2]) == 2 && strings.Contains(text, "-"):
		return date{}, errors.New("is ambiguous: the year may come first or last; write it with four digits")
	default:
		d = date{at(n[2], atoi(n[1]), atoi(n[0])), at(n[2], atoi(n[0]), atoi(n[1])), true, strings.Contains(text, ".")}
	}
	if d.dayFirst == cepws.NoTime && d.monthFirst == cepws.NoTime {
		return date{}, errNoDay
	}
	return d, nil
}
