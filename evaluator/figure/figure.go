// Package figure names the numbers of a step, so that thresholds, comparisons and
// reports all mean the same by "p99" and write it the same way.
package figure

import (
	"fmt"
	"strings"

	"cepbench/evaluator/record"
)

// A Figure is one number that a step may have.
type Figure struct {
	Name  string // as users write it
	Title string
	Unit  Unit

	// Of returns nil if the step did not measure it.
	Of func(*record.Step) *float64
}

// The figures. A latency without a stage in its name is from end to end.
var (
	P50  = Figure{"p50", "latency p50", Micros, percentile(latency, p50)}
	P90  = Figure{"p90", "latency p90", Micros, percentile(latency, p90)}
	P99  = Figure{"p99", "latency p99", Micros, percentile(latency, p99)}
	P999 = Figure{"p999", "latency p99.9", Micros, percentile(latency, p999)}
	Max  = Figure{"max", "latency max", Micros, percentile(latency, largest)}

	EngineP50  = Figure{"engine_p50", "engine p50", Micros, percentile(inEngine, p50)}
	EngineP90  = Figure{"engine_p90", "engine p90", Micros, percentile(inEngine, p90)}
	EngineP99  = Figure{"engine_p99", "engine p99", Micros, percentile(inEngine, p99)}
	EngineP999 = Figure{"engine_p999", "engine p99.9", Micros, percentile(inEngine, p999)}
	EngineMax  = Figure{"engine_max", "engine max", Micros, percentile(inEngine, largest)}

	Achieved  = Figure{"rate", "achieved rate", Rate, func(s *record.Step) *float64 { return s.AchievedRate }}
	Processed = Figure{"processed", "share processed", Percent, func(s *record.Step) *float64 { return s.ProcessedPercent }}
	CPU       = Figure{"cpu", "CPU", Percent, func(s *record.Step) *float64 { return s.CPUPercent }}
	RSS       = Figure{"rss", "resident memory", Bytes, func(s *record.Step) *float64 { return Float(s.RSSBytes) }}
	Heap      = Figure{"heap", "live heap", Bytes, func(s *record.Step) *float64 { return Float(s.HeapBytes) }}

	Precision = Figure{"precision", "precision", Share, func(s *record.Step) *float64 { return quality(s).Precision }}
	Recall    = Figure{"recall", "recall", Share, func(s *record.Step) *float64 { return quality(s).Recall }}
)

var all = []Figure{
	P50, P90, P99, P999, Max, EngineP50, EngineP90, EngineP99, EngineP999, EngineMax,
	Achieved, Processed, CPU, RSS, Heap, Precision, Recall,
}

// Named finds a figure in any letter case. p99.9 is p999.
func Named(name string) (Figure, error) {
	var names []string
	for _, f := range all {
		if strings.EqualFold(f.Name, strings.Replace(strings.TrimSpace(name), "99.9", "999", 1)) {
			return f, nil
		}
		names = append(names, f.Name)
	}
	return Figure{}, fmt.Errorf("there is no figure %q; there are %s", name, strings.Join(names, ", "))
}

// RuleP50 is the median latency of one rule's results, or with "" of all.
func RuleP50(rule string) Figure {
	if rule == "" {
		return P50
	}
	return Figure{P50.Name, P50.Title, Micros, percentile(func(s *record.Step) *record.Distribution {
		if outcome := s.Rule(rule); outcome != nil {
			return outcome.Latency
		}
		return nil
	}, p50)}
}

// HigherIsBetter is false for costs: time, CPU and memory.
func (f Figure) HigherIsBetter() bool {
	return f.Unit == Rate || f.Unit == Share || f.Name == Processed.Name
}

// A Stage is one part of a result's way.
type Stage struct {
	Title string
	Of    func(*record.Step) *record.Distribution
}

// Stages are in the order in which a result passes them.
var Stages = []Stage{
	{"send lag", func(s *record.Step) *record.Distribution { return s.SendLag }},
	{"driver exchange", func(s *record.Step) *record.Distribution { return s.DriverLatency }},
	{"transport and delivery", func(s *record.Step) *record.Distribution { return s.Transport }},
	{"wait for completeThrough", func(s *record.Step) *record.Distribution { return s.WatermarkWait }},
	{"engine", inEngine},
}

// EndToEnd is all the stages together.
var EndToEnd = Stage{"end to end", latency}

// Percentiles returns the stage's p50, p90, p99, p99.9 and max.
func (s Stage) Percentiles() []Figure {
	return []Figure{
		{"p50", "p50", Micros, percentile(s.Of, p50)},
		{"p90", "p90", Micros, percentile(s.Of, p90)},
		{"p99", "p99", Micros, percentile(s.Of, p99)},
		{"p999", "p99.9", Micros, percentile(s.Of, p999)},
		{"max", "max", Micros, percentile(s.Of, largest)},
	}
}

// Float converts a count that may be missing.
func Float(n *int64) *float64 {
	if n == nil {
		return nil
	}
	return new(float64(*n))
}

func quality(s *record.Step) record.Quality {
	if s.Quality == nil {
		return record.Quality{}
	}
	return *s.Quality
}

func latency(s *record.Step) *record.Distribution  { return s.Latency }
func inEngine(s *record.Step) *record.Distribution { return s.EngineLatency }

func p50(d *record.Distribution) *float64     { return d.P50 }
func p90(d *record.Distribution) *float64     { return d.P90 }
func p99(d *record.Distribution) *float64     { return d.P99 }
func p999(d *record.Distribution) *float64    { return d.P999 }
func largest(d *record.Distribution) *float64 { return d.Max }

func percentile(of func(*record.Step) *record.Distribution, pick func(*record.Distribution) *float64) func(*record.Step) *float64 {
	return func(s *record.Step) *float64 {
		if d := of(s); d != nil {
			return pick(d)
		}
		return nil
	}
}
