package eventing

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/beevik/etree"
)

const (
	never    = "PT0S"
	maxYears = 100
)

var durationPattern = regexp.MustCompile(`^(-?)P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?$`)

// grant reads an Expires element, which may be nil. It returns the expiry time (zero for never) and
// the text of GrantedExpires, which is a duration or a dateTime to match the request.
func grant(e *etree.Element, now time.Time) (expires time.Time, granted string, err error) {
	if e == nil {
		return time.Time{}, never, nil
	}
	now = now.UTC()
	asked := text(e)
	expires, isDuration := addDuration(now, asked)
	if isDuration && expires.Equal(now) {
		return time.Time{}, never, nil
	}
	if !isDuration {
		if expires, err = dateTime(asked); err != nil {
			return time.Time{}, "", fault("UnsupportedExpirationType", "Expires is %.60q; it must be a duration such as PT10M, or a dateTime such as 2030-01-31T12:00:00Z", asked)
		}
	}
	latest, bestEffort := now.AddDate(maxYears, 0, 0), attribute(e, "BestEffort", "false")
	switch {
	case expires.After(now) && !expires.After(latest):
		return expires, asked, nil
	case bestEffort != "true" && bestEffort != "1":
		return time.Time{}, "", fault("UnsupportedExpirationValue", "Expires is %.60q; it must be within %d years after %s, or %s for never", asked, maxYears, now.Format(time.RFC3339), never)
	case expires.After(latest):
		expires = latest
	default:
		expires = now.Add(time.Second)
	}
	if isDuration {
		return expires, remaining(expires, now), nil
	}
	return expires, expires.Format(time.RFC3339Nano), nil
}

// addDuration adds an xs:duration to now. Each part is capped at twice maxYears, so that nothing
// overflows.
func addDuration(now time.Time, duration string) (_ time.Time, ok bool) {
	m := durationPattern.FindStringSubmatch(duration)
	if m == nil || strings.HasSuffix(duration, "P") || strings.HasSuffix(duration, "T") {
		return time.Time{}, false
	}
	part := func(i int) float64 {
		n, _ := strconv.ParseFloat(m[i], 64) // 0 if it is absent, and infinite if it is huge
		return n
	}
	const day, tooLong = 24 * 60 * 60, 2 * maxYears
	months := int(min(part(2)*12+part(3), tooLong*12))
	span := time.Duration(min(part(4)*day+part(5)*60*60+part(6)*60+part(7), tooLong*365*day) * float64(time.Second))
	if m[1] == "-" {
		months, span = -months, -span
	}
	// A month after 31 January is the end of February, where AddDate runs on into March.
	t := now.AddDate(0, months, 0)
	if t.Day() != now.Day() {
		t = t.AddDate(0, 0, -t.Day())
	}
	return t.Add(span), true
}

// dateTime reads an xs:dateTime. Without a time zone it is in the service's local time.
func dateTime(s string) (time.Time, error) {
	t, err := time.Parse(time.RFC3339, s)
	if err != nil {
		t, err = time.ParseInLocation("2006-01-02T15:04:05", s, time.Local)
	}
	return t.UTC(), err
}

// remaining returns the xs:duration until expires. It is at least 1 ms, because zero means never.
func remaining(expires, now time.Time) string {
	if expires.IsZero() {
		return never
	}
	ms := max(expires.Sub(now).Milliseconds(), 1)
	return fmt.Sprintf("PT%d.%03dS", ms/1000, ms%1000)
}
