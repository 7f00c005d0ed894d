package eventfile

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A date is a time that was written as text. If it is ordered, it began with two small
// numbers and has a reading for each order; an impossible reading is zero.
type date struct {
	dayFirst, monthFirst wallTime
	ordered, dotted      bool
}

var (
	errNoTime    = errors.New("is not a time, such as 2024-03-04T10:15:00Z, 4 Mar 2024 10:15 or milliseconds since 1970")
	errNoDay     = errors.New("is no real date and time")
	errYearPlace = errors.New("is ambiguous: the year may come first or last")
)

// isoLayouts spare most files the slower general reading.
var isoLayouts = []string{
	time.RFC3339, "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05", time.DateTime,
	"20060102T150405Z0700", "20060102T150405", "20060102 150405", "20060102 15:04:05", "20060102 15:04",
}

// A dateReader first tries the layout that the row above had.
type dateReader struct{ last int }

func (r *dateReader) read(text string) (date, error) {
	for range isoLayouts {
		layout := isoLayouts[r.last]
		if t, err := time.Parse(layout, text); err == nil {
			return date{dayFirst: wallTime{Time: t, local: !strings.Contains(layout, "Z")}}, nil
		}
		r.last = (r.last + 1) % len(isoLayouts)
	}
	rest, clock, err := cutClock(strings.ToLower(text))
	if err != nil {
		return date{}, err
	}
	return readDay(rest, clock)
}

// looksLikeTime reports whether text is a value of a time column, and so no column's name.
func looksLikeTime(text string) bool {
	if n, isNumber, _ := parseNumber(text); isNumber {
		return n.whole >= 1e7
	}
	if text == "" || len(text) > 100 || !strings.ContainsAny(text, "0123456789") {
		return false
	}
	_, err := new(dateReader).read(text)
	return err == nil
}

var (
	clockPattern = regexp.MustCompile(`(?:^|\D)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?[\s\pZ]*(?:([ap])\.?m\b\.?)?[\s\pZ]*` +
		`(?:(?:utc|gmt)?([+-])(\d\d?):?(\d\d)?(?:\[.*\]| \(.*\)| [a-z]+$)?|(z\b|utc|gmt)|([a-z]{2,5})\b)?`)
	timeOfDay = regexp.MustCompile(`(?i)^\d\d?:\d\d(:\d\d([.,]\d+)?)?\s*([ap]m|z|[+-][\d:]+)?$`)
	dayPart   = regexp.MustCompile(`\d+|\pL+|[^\s\pZ,./_-]`)
)

// A clockTime is the part of a time after its date.
type clockTime struct {
	sinceMidnight time.Duration // in UTC, unless it is local
	local         bool
	zoneName      string
}

// cutClock takes the time of day and its zone out of text.
func cutClock(text string) (rest string, c clockTime, err error) {
	m := clockPattern.FindStringSubmatch(text)
	if m == nil {
		return text, clockTime{local: true}, nil
	}
	before, after, _ := strings.Cut(text, m[0])
	hour, minute, second, half := atoi(m[1]), atoi(m[2]), atoi(m[3]), m[5]
	switch {
	case hour > 23, minute > 59, second > 59, half != "" && hour > 12, atoi(m[7]) > 18, atoi(m[8]) > 59:
		return "", c, errNoDay
	case half == "a":
		hour %= 12
	case half == "p":
		hour = hour%12 + 12
	}
	minutes := hour*60 + minute - atoi(m[6]+m[7])*60 - atoi(m[6]+m[8])
	c.sinceMidnight = time.Duration(minutes*60+second)*time.Second + time.Duration(atoi((m[4] + "000000000")[:9]))
	c.local = m[6] == "" && m[9] == ""
	word := m[10] // a zone's name, or the month of a date that follows the time
	if monthNumber(word) == 0 {
		c.zoneName, word = word, ""
	}
	return before + " " + word + " " + after, c, nil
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

func readDay(text string, clock clockTime) (date, error) {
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
	at := func(year string, month, day int) wallTime {
		y := atoi(year)
		if len(year) == 2 {
			y = 1970 + (y+30)%100
		}
		t := time.Date(y, time.Month(month), day, 0, 0, 0, 0, time.UTC)
		if len(year)%2 == 1 || int(t.Month()) != month || t.Day() != day {
			return wallTime{}
		}
		return wallTime{t.Add(clock.sinceMidnight), clock.local, clock.zoneName}
	}
	var d date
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
		return date{}, errYearPlace
	default:
		d = date{at(n[2], atoi(n[1]), atoi(n[0])), at(n[2], atoi(n[0]), atoi(n[1])), true, strings.Contains(text, ".")}
	}
	if d.dayFirst.IsZero() && d.monthFirst.IsZero() {
		return date{}, errNoDay
	}
	return d, nil
}
