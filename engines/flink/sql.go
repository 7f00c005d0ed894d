package flink

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var plainName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]{0,63}$`)

// quote makes any name an identifier. Plain ones need it too, since Flink reserves
// hundreds of words.
func quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func as(value, name string) string {
	if value == name {
		return name
	}
	return value + " AS " + name
}

// lines joins the parts that are not empty.
func lines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

// indent is safe for names and strings, which never hold a line break.
func indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }

// list puts items after a keyword: on its line if they fit, otherwise one a line.
func list(keyword string, items []string) string {
	const width = 96
	if line := keyword + " " + strings.Join(items, ", "); len(line) <= width {
		return line
	}
	return keyword + "\n" + indent(strings.Join(items, ",\n"))
}

func selectList(columns []string) string { return list("SELECT", columns) }

// clause is a WHERE or ON with these conditions, or "" for none.
func clause(keyword string, conditions []string) string {
	if len(conditions) == 0 {
		return ""
	}
	return keyword + " " + strings.Join(conditions, "\n  AND ")
}

// table is one named query of a WITH.
func table(name, body string) string { return name + " AS (\n" + indent(body) + "\n)" }

func with(tables ...string) string { return "WITH " + strings.Join(tables, ",\n") }

const (
	second = 1000
	minute = 60 * second
	hour   = 60 * minute
	day    = 24 * hour
)

// interval writes milliseconds as a literal, in one unit where it can.
func interval(ms int64) string {
	for _, unit := range []struct {
		name string
		ms   int64
	}{{"DAY", day}, {"HOUR", hour}, {"MINUTE", minute}, {"SECOND", second}} {
		if ms%unit.ms == 0 && ms/unit.ms < 100 {
			return fmt.Sprintf("INTERVAL '%d' %s", ms/unit.ms, unit.name)
		}
	}
	if ms < 100*second {
		return fmt.Sprintf("INTERVAL '%d.%03d' SECOND", ms/second, ms%second)
	}
	days := "DAY"
	if ms >= 100*day {
		days = fmt.Sprintf("DAY(%d)", len(fmt.Sprint(ms/day)))
	}
	return fmt.Sprintf("INTERVAL '%d %02d:%02d:%02d.%03d' %s TO SECOND",
		ms/day, ms%day/hour, ms%hour/minute, ms%minute/second, ms%second, days)
}

// bound is an interval for use in an expression, where a literal may have at most
// three digits of days.
func bound(ms int64) string {
	if ms >= 1000*day {
		return fmt.Sprintf("%s * %d", interval(1), ms)
	}
	return interval(ms)
}

// between is the condition that makes a join an interval join, whose state expires.
func between(alias, anchor string, before, after int64) string {
	return fmt.Sprintf("%s._rowtime BETWEEN %s._rowtime - %s AND %[2]s._rowtime + %[4]s", alias, anchor, bound(before), bound(after))
}

// positiveRowtimes makes the wrapper add a millisecond to each rowtime. OVER drops a row
// at rowtime 0, and MATCH_RECOGNIZE sets no timer to end an attempt that starts there.
const positiveRowtimes = "SET 'cepbench.rowtime' = 'positive';"

// resultDelay tells the wrapper that a complete match may still be inside the job for this
// long, so that it is not lost when the rule is replaced or removed.
func resultDelay(ms int64) string { return fmt.Sprintf("SET 'cepbench.result-delay' = '%d ms';", ms) }
