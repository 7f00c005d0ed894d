package yamlfile

import (
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"
)

const day = 24 * time.Hour

// units run from the longest to the shortest. The first name of each is the one that we write.
var units = []struct {
	length time.Duration
	names  []string
}{
	{7 * day, []string{"w", "wk", "week", "weeks"}},
	{day, []string{"d", "day", "days"}},
	{time.Hour, []string{"h", "hr", "hrs", "hour", "hours"}},
	{time.Minute, []string{"m", "min", "mins", "minute", "minutes"}},
	{time.Second, []string{"s", "sec", "secs", "second", "seconds"}},
	{time.Millisecond, []string{"ms", "msec", "millis", "millisecond", "milliseconds"}},
	{time.Microsecond, []string{"us", "µs", "μs", "usec", "microsecond", "microseconds"}},
	{time.Nanosecond, []string{"ns", "nanosecond", "nanoseconds"}},
}

var durationPart = regexp.MustCompile(`^(\d{1,19}(?:\.\d{0,18})?|\.\d{1,18})\s*(\pL*)\s*`)

// ParseDuration reads a length of time as people type it: 180s, 1h30m, 7d,
// "2 min", 1.5h, 500ms. Every number but a lone 0 needs its unit.
func ParseDuration(text string) (time.Duration, error) {
	rest := strings.ToLower(strings.Join(strings.Fields(text), " "))
	if rest == "0" {
		return 0, nil
	}
	total := new(big.Rat)
	for first := true; first || rest != ""; first = false {
		part := durationPart.FindStringSubmatch(rest)
		if part != nil && part[0] == rest && part[2] == "" {
			return 0, fmt.Errorf("%q needs a unit, such as %[2]sms, %[2]ss or %[2]sm", text, part[1])
		}
		if part == nil || unitLength(part[2]) == 0 {
			return 0, fmt.Errorf("%q is not a length of time, such as 500ms, 1.5s, 2m, 1h30m or 7d", text)
		}
		count, _ := new(big.Rat).SetString(part[1])
		total.Add(total, count.Mul(count, big.NewRat(int64(unitLength(part[2])), 1)))
		rest = rest[len(part[0]):]
	}
	nanoseconds := new(big.Int).Quo(total.Num(), total.Denom())
	if !nanoseconds.IsInt64() {
		return 0, fmt.Errorf("%q is longer than the limit of 292 years", text)
	}
	return time.Duration(nanoseconds.Int64()), nil
}

func unitLength(name string) time.Duration {
	for _, u := range units {
		if slices.Contains(u.names, name) {
			return u.length
		}
	}
	return 0
}

// FormatDuration writes d for ParseDuration, in the largest unit up to days that
// divides it.
func FormatDuration(d time.Duration) string {
	for _, u := range units[1:] {
		if d != 0 && d%u.length == 0 {
			return fmt.Sprintf("%d%s", d/u.length, u.names[0])
		}
	}
	return "0s"
}
