package export

import (
	"encoding/csv"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"cepbench/evaluator/figure"
	"cepbench/evaluator/record"
)

// CSV writes a line for each repeat of each step. What was not measured is empty.
func CSV(w io.Writer, run *record.Run) error {
	out := csv.NewWriter(w)
	var header []string
	for _, c := range cells(run, &record.Step{}) {
		header = append(header, c.name)
	}
	lines := [][]string{header}
	for _, step := range run.Steps {
		var line []string
		for _, c := range cells(run, step) {
			line = append(line, c.value)
		}
		lines = append(lines, line)
	}
	return out.WriteAll(lines)
}

type cell struct{ name, value string }

// cells names its columns as the database's view of steps does. New ones go at the end.
func cells(run *record.Run, s *record.Step) []cell {
	var started, version string
	if s.Started != nil {
		started = s.Started.UTC().Format(time.RFC3339)
	}
	if s.EngineInfo != nil {
		version = s.EngineInfo.Version
	}
	var counts [5]*int64
	if c := s.Results; c != nil {
		counts = [5]*int64{&c.Expected, &c.Correct, &c.Missing, &c.Duplicate, &c.Spurious}
	}
	var conditions, missed []string
	for _, name := range slices.Sorted(maps.Keys(s.Conditions)) {
		conditions = append(conditions, name+": "+s.Conditions[name])
	}
	for _, t := range s.Thresholds {
		if !t.Met {
			missed = append(missed, t.Threshold)
		}
	}
	of := func(name string, f figure.Figure) cell { return number(name, f.Of(s)) }
	return []cell{
		text("run", run.ID), text("label", run.Label), text("scenario", s.Scenario), text("step", s.Name), text("engine", s.Engine),
		{"repeat", strconv.Itoa(s.Repeat)}, text("verdict", string(s.Verdict)), text("reason", s.Reason), {"steady", strconv.FormatBool(s.Steady)},
		{"started", started}, number("duration_s", &s.DurationSeconds), text("engine_version", version), text("input_digest", s.InputDigest),
		count("events", s.Events), number("offered_rate", &s.OfferedRate), of("achieved_rate", figure.Achieved), of("processed_percent", figure.Processed),
		count("expected", counts[0]), count("correct", counts[1]), count("missing", counts[2]), count("duplicate", counts[3]), count("spurious", counts[4]),
		of("precision", figure.Precision), of("recall", figure.Recall),
		of("p50_us", figure.P50), of("p90_us", figure.P90), of("p99_us", figure.P99), of("p999_us", figure.P999), of("max_us", figure.Max),
		of("engine_p50_us", figure.EngineP50), of("engine_p99_us", figure.EngineP99),
		of("cpu_percent", figure.CPU), count("rss_bytes", s.RSSBytes), count("heap_bytes", s.HeapBytes),
		text("missed_thresholds", strings.Join(missed, " | ")), text("conditions", strings.Join(conditions, " | ")), text("notes", strings.Join(s.Notes, " | ")),
	}
}

// text puts an apostrophe before what a spreadsheet would take for a formula.
func text(name, value string) cell {
	if strings.IndexAny(strings.TrimLeftFunc(value, unicode.IsSpace), "=+-@＝＋－＠") == 0 {
		value = "'" + value
	}
	return cell{name, value}
}

func number(name string, v *float64) cell {
	if v == nil {
		return cell{name: name}
	}
	return cell{name, strconv.FormatFloat(*v, 'f', -1, 64)}
}

func count(name string, n *int64) cell { return number(name, figure.Float(n)) }
