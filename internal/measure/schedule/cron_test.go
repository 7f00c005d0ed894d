package schedule

import (
	"strings"
	"testing"
	"time"
)

func TestBadExpressions(t *testing.T) {
	for text, want := range map[string]string{
		"":                            "five fields",
		"CRON_TZ=UTC":                 "five fields",
		"TZ=UTC TZ=UTC":               "five fields",
		"TZ=UTC TZ=UTC 1 2 3 4":       "tz=utc",
		"CRON_TZ=Mars/Base * * * * *": "unknown time zone",
		"0 0 30 2 *":                  "never run",
		"0 0 31 4,6 *":                "never run",
		"0 30 2 * * *":                "five fields",
		"60 * * * *":                  "above maximum",
		"0 0 * * 8":                   "above maximum",
		"*/0 * * * *":                 "positive",
		", * * * *":                   "empty",
		"@reboot":                     "unrecognized",
		"@every":                      "@every",
		"@every 0s":                   "whole seconds",
		"@every 1500ms":               "whole seconds",
	} {
		if _, err := Parse(text, time.UTC); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestTicks(t *testing.T) {
	madrid, err := Zone("Europe/Madrid")
	if err != nil {
		t.Fatal(err)
	}
	// 2 March 2026 is a Monday. Madrid's clocks go forward on 29 March, and back on 25 October.
	for _, c := range []struct{ name, text, from, want string }{
		{"in the zone", "30 2 * * *", "03-02 01:30", "03-03 02:30 CET, 03-04 02:30 CET"},
		{"a zone of its own", "cron_tz=America/New_York  @Daily", "03-02 00:00", "03-02 00:00 EST"},
		{"Sunday as 7", "0 0 * * 7", "03-02 00:00", "03-08 00:00 CET, 03-15 00:00 CET"},
		{"up to 7", "0 0 * * 6-7", "03-02 00:00", "03-07 00:00 CET, 03-08 00:00 CET, 03-14 00:00 CET"},
		{"up to Sunday", "0 0 * * SAT-SUN", "03-02 00:00", "03-07 00:00 CET, 03-08 00:00 CET, 03-14 00:00 CET"},
		{"in steps up to 7", "0 0 * * 2-7/4,1", "03-02 00:00", "03-03 00:00 CET, 03-07 00:00 CET, 03-09 00:00 CET"},
		{"a day or a weekday", "0 0 4 * 7", "03-02 00:00", "03-04 00:00 CET, 03-08 00:00 CET"},
		{"odd-dated Mondays", "0 2 */2 * mon", "03-02 00:00", "03-09 02:00 CET, 03-23 02:00 CET, 04-13 02:00 CEST"},
		{"a range is no star", "0 2 1-31/2 * mon", "03-02 00:00", "03-02 02:00 CET, 03-03 02:00 CET"},
		{"a star in the weekday", "0 2 13 * */5", "03-02 00:00", "03-13 02:00 CET, 09-13 02:00 CEST"},
		{"a leap day on a Sunday", "0 0 29 2 */7", "03-02 00:00", "02-29 00:00 CET, 02-29 00:00 CET"},
		{"a leap day", "0 0 29 2 *", "03-02 00:00", "02-29 00:00 CET"},
		{"a time that is left out", "30 2 * * *", "03-28 12:00", "03-29 03:00 CEST, 03-30 02:30 CEST"},
		{"several that are left out", "0,30 2,3 * * *", "03-28 12:00", "03-29 03:00 CEST, 03-29 03:30 CEST, 03-30 02:00 CEST"},
		{"a time that comes twice", "30 2 * * *", "10-24 12:00", "10-25 02:30 CEST, 10-26 02:30 CET"},
		{"from within the second 02:00", "30 2 * * *", "10-25 01:10", "10-26 02:30 CET"},
		{"hourly as clocks go back", "30 * * * *", "10-25 00:00", "10-25 02:30 CEST, 10-25 02:30 CET, 10-25 03:30 CET"},
		{"hourly as clocks go forward", "30 * * * *", "03-29 00:00", "03-29 01:30 CET, 03-29 03:30 CEST"},
		{"a midnight that is left out", "TZ=America/Santiago 0 0 * * 0", "09-01 00:00", "09-06 01:00 -03, 09-13 00:00 -03"},
		{"on a grid", "@every 20 min", "03-02 00:07", "03-02 01:20 CET, 03-02 01:40 CET"},
	} {
		e, err := Parse(c.text, madrid)
		if err != nil {
			t.Errorf("%s: %v", c.name, err)
			continue
		}
		at, _ := time.Parse("2006-01-02 15:04", "2026-"+c.from)
		var ticks []string
		for range strings.Count(c.want, ",") + 1 {
			at = e.Next(at)
			ticks = append(ticks, at.Format("01-02 15:04 MST"))
		}
		if got := strings.Join(ticks, ", "); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"CRON_TZ=UTC", "*/5 1-3 * jan 5-7/2", "@every 1h", "TZ=Pacific/Apia @daily"} {
		f.Add(seed)
	}
	now := time.Date(2026, 3, 28, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		if e, err := Parse(text, time.UTC); err == nil && !e.Next(now).After(now) {
			t.Errorf("after %v comes %v", now, e.Next(now))
		}
	})
}
