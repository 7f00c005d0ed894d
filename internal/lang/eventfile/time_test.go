package eventfile

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// showTimes returns the times of a file's rows in the file's order, or its errors.
func showTimes(rows string, o Options) string {
	f, err := Read("f", strings.NewReader("type;time\na;"+strings.ReplaceAll(rows, "|", "\na;")), o)
	if err != nil {
		return err.Error()
	}
	var times []string
	for _, e := range collect(f.AsArrived()) {
		times = append(times, time.UnixMilli(e.Time).UTC().Format("2006-01-02 15:04:05.999"))
	}
	return strings.Join(times, "|")
}

func TestTimesAreReadRightly(t *testing.T) {
	const berlin = "Europe/Berlin"
	for _, c := range []struct{ rows, format, zone, want string }{
		{"1714989600|1714989601.25", "", "", "2024-05-06 10:00:00|2024-05-06 10:00:01.25"},
		{"1714989600250|1714989600251.5", "", "", "2024-05-06 10:00:00.25|2024-05-06 10:00:00.251"},
		{"1714989600250999", "", "", "2024-05-06 10:00:00.25"},
		{"1714989600250999999", "", "", "2024-05-06 10:00:00.25"},
		{"1714989600", "milliseconds", "", "1970-01-20 20:23:09.6"},
		{"0|5000|20240506", "", "", "1970-01-01 00:00:00|1970-01-01 00:00:05|1970-01-01 05:37:20.506"},
		{"0|172800000|1728000000", "", "", "1970-01-01 00:00:00|1970-01-03 00:00:00|1970-01-21 00:00:00"},
		{"20240506", "", "", "2024-05-06 00:00:00"},
		{"200802010900|200802010901.0", "", "", "2008-02-01 09:00:00|2008-02-01 09:01:00"},
		{"20240506093000.5", "", berlin, "2024-05-06 07:30:00.5"},
		{"20240506093000250", "", "", "2024-05-06 09:30:00.25"},
		{"45355.4270833333|45355", "spreadsheet", berlin, "2024-03-04 09:15:00|2024-03-03 23:00:00"},
		{"20240506 093000", "", "", "2024-05-06 09:30:00"},
		{"081109 203615", "%y%m%d %H%M%S", "", "2008-11-09 20:36:15"},
		{"2005-06-03-15.42.50.675872", "%Y-%m-%d-%H.%M.%S.%f", "-07:00", "2005-06-03 22:42:50.675"},
		{"1.3.2024 9h05 +0100", "%d.%m.%Y %Hh%M %z", "Asia/Tokyo", "2024-03-01 08:05:00"},
		{"Feb 29 15:16:01|Mar  1 00:00:00", "%b %e %T", "", "1972-02-29 15:16:01|1972-03-01 00:00:00"},
		{"1714989600", "%s", berlin, "2024-05-06 10:00:00"},
		{"1714989600", "", berlin, "2024-05-06 10:00:00"},
		{"2024-01-06 10:00|2024-07-06 10:00|2024-07-06T10:00Z|2024-07-07", "", berlin, "2024-01-06 09:00:00|2024-07-06 08:00:00|2024-07-06 10:00:00|2024-07-06 22:00:00"},
		{"04/03/2024 10:00|04/13/2024 10:00", "", berlin, "2024-04-03 08:00:00|2024-04-13 08:00:00"},
		{"2024-01-06 10:00 CST|2024-07-06 10:00 CDT|2024-07-06 10:00 CST", "", "America/Chicago", "2024-01-06 16:00:00|2024-07-06 15:00:00|2024-07-06 16:00:00"},
		{"2024-10-27 02:30 CET", "%F %R %Z", berlin, "2024-10-27 01:30:00"},
		// The hour that occurs twice, in a log that runs forwards and in one that runs backwards.
		{"2024-10-27 02:10|2024-10-27 02:35|2024-10-27 02:55|2024-10-27 02:05|2024-10-27 03:00", "", berlin,
			"2024-10-27 00:10:00|2024-10-27 00:35:00|2024-10-27 00:55:00|2024-10-27 01:05:00|2024-10-27 02:00:00"},
		{"2024-10-27 03:00|2024-10-27 02:05|2024-10-27 02:55", "", berlin, "2024-10-27 02:00:00|2024-10-27 01:05:00|2024-10-27 00:55:00"},
	} {
		if got := showTimes(c.rows, Options{TimeFormat: c.format, Zone: c.zone}); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestUnclearTimesAreRefused(t *testing.T) {
	for _, c := range []struct{ rows, format, zone, want string }{
		{"874724710|893286638", "", "", "use --time-format seconds or --time-format milliseconds"},
		{"0|1714989600|1714989601", "", "", "may count seconds or milliseconds"},
		{"1714989600|1714989601000", "", "", "seems to count seconds"},
		{"2008020109", "", "", "use --time-format '%Y%m%d%H' or another layout, or --time-format seconds"},
		{"14052024", "", "", "'%d%m%Y'"},
		{"240506093000", "", "", "'%y%m%d%H%M%S'"},
		{"093000|103000", "", "", "starts with 0"},
		{"202405060930|202405061030|202413061130", "", "", `f:4: column 2 ("time"): "202413061130" is no date`},
		{"99999999999999999999", "", "", "outside the years"},
		{"9999999999999", "seconds", "", "outside the years"},
		{"10:15:00", "", "", "a time of day without a date"},
		{"20240231", "%Y%m%d", "", "is no real date"},
		{"2024-05-06", "%Y%m%d", "", "does not fit the layout"},
		{"2024-05-06 10:00 CST", "%F %R %Z", "", "--zone America/Chicago"},
		{"2024-05-06 10:00 CST", "", "Europe/Berlin", "ambiguous or unknown"},
		{"Dec 31|Jan 01", "%b %d", "", "another year"},
		{"1", "%Y-%M-%d", "", "has no month"},
		{"1", "%Y%m%Q", "", "no strftime layout"},
		{"1", "yyyyMMdd", "", "a strftime layout such as %Y%m%d%H%M"},
		{"1", "", "Berlin", `unknown time zone "Berlin"`},
	} {
		if got := showTimes(c.rows, Options{TimeFormat: c.format, Zone: c.zone}); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestOrderOfTies(t *testing.T) {
	for rows, want := range map[string]string{
		"b,2024-05-06T10:00:00.0009Z a,2024-05-06T10:00:00.0001Z c,2024-05-06T10:00:01Z": "abc",
		"b,1714989600000900 a,1714989600000100 c,1714989600000900":                       "abc",
		"d,5 c,5 b,2 a,1":         "abcd", // newest first
		"a,1 b,1":                 "ab",
		"a,1 c,5 d,5 b,2 e,6 f,6": "abcdef",
	} {
		f, err := Read("f", strings.NewReader("type,time\n"+strings.ReplaceAll(rows, " ", "\n")), Options{})
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, e := range events(f) {
			got += e.Type
		}
		if got != want {
			t.Errorf("%s: got %s", rows, got)
		}
	}
}

func TestNewestFirstOnDisk(t *testing.T) {
	useDisk(t)
	text := "type,id,time\n"
	for i := 999; i >= 0; i-- {
		text += fmt.Sprintf("a,%d,%d\n", i+1, i/7)
	}
	f, err := Read("f", strings.NewReader(text), Options{})
	if err != nil || !f.Disorder.NewestFirst {
		t.Fatal(f, err)
	}
	for _, e := range events(f) {
		if e.ID != fmt.Sprint(e.Seq) {
			t.Fatalf("%v is out of place", e)
		}
	}
}

func TestATypedTimeFollowsTheFile(t *testing.T) {
	for _, c := range []struct {
		rows, format, text string
		want               int64
	}{
		{"5", "", "200000000", 200000000},
		{"1714989600", "", "1714989601", 1714989601000},
		{"1714989600000", "", "1714989601", 1714989601000},
		{"04/13/1970", "", "01/02/1970", 24 * 60 * 60 * 1000},
		{"700101", "%y%m%d", "700102", 24 * 60 * 60 * 1000},
		{"700101", "%y%m%d", "1970-01-01T00:00:01Z", 1000},
	} {
		f, err := Read("f", strings.NewReader("type,time\na,"+c.rows), Options{TimeFormat: c.format})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := f.ParseTime(c.text); got != c.want || err != nil {
			t.Errorf("%+v: got %d, %v", c, got, err)
		}
	}
}
