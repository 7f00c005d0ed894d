package figure

import "cepbench/evaluator/record"

// A Stage is one part of the time from an event to its result.
type Stage struct {
	Title string

	// Key names its histogram. With "_us" appended, it names its distribution in a step's JSON.
	Key string

	Of func(*record.Step) *record.Distribution
}

// EndToEnd is all the stages together, and InEngine is the time spent inside the engine.
var (
	EndToEnd = Stage{"end to end", "latency", func(s *record.Step) *record.Distribution { return s.Latency }}
	InEngine = Stage{"engine", "engine_latency", func(s *record.Step) *record.Distribution { return s.EngineLatency }}
)

// Stages are in the order in which a result passes them.
var Stages = []Stage{
	{"send lag", "send_lag", func(s *record.Step) *record.Distribution { return s.SendLag }},
	{"driver exchange", "driver", func(s *record.Step) *record.Distribution { return s.DriverLatency }},
	{"transport and delivery", "transport", func(s *record.Step) *record.Distribution { return s.Transport }},
	{"wait for the watermark", "watermark_wait", func(s *record.Step) *record.Distribution { return s.WatermarkWait }},
	InEngine,
}

// Percentiles returns the stage's p50, p90, p99, p99.9 and max.
func (s Stage) Percentiles() []Figure {
	of := func(name, title string, rank float64, pick func(*record.Distribution) *float64) Figure {
		return Figure{Name: name, Title: title, Heading: title, Unit: Micros, Path: s.Key + "_us." + name, Peak: name == "max",
			Histogram: s.Key, Percentile: rank,
			Of: func(step *record.Step) *float64 {
				if d := s.Of(step); d != nil {
					return pick(d)
				}
				return nil
			},
		}
	}
	return []Figure{
		of("p50", "p50", 50, func(d *record.Distribution) *float64 { return d.P50 }),
		of("p90", "p90", 90, func(d *record.Distribution) *float64 { return d.P90 }),
		of("p99", "p99", 99, func(d *record.Distribution) *float64 { return d.P99 }),
		of("p999", "p99.9", 99.9, func(d *record.Distribution) *float64 { return d.P999 }),
		of("max", "max", 100, func(d *record.Distribution) *float64 { return d.Max }),
	}
}

// latencies lists a stage's percentiles. Their names start with those of prefix, and uses
// is keyed by the percentile's own name.
func latencies(s Stage, prefix Figure, uses map[string]Use) []Figure {
	figures := s.Percentiles()
	for i := range figures {
		f := &figures[i]
		f.Uses = uses[f.Name]
		f.Name, f.Title, f.Heading = prefix.Name+f.Name, prefix.Title+f.Title, prefix.Heading+f.Heading
		f.Column = f.Name + "_us"
	}
	return figures
}

// RuleP50 is the median latency of one rule's results.
func RuleP50(rule string) Figure {
	return Figure{Name: P50.Name, Title: P50.Title, Heading: P50.Heading, Unit: Micros, Of: func(s *record.Step) *float64 {
		if outcome := s.Rule(rule); outcome != nil && outcome.Latency != nil {
			return outcome.Latency.P50
		}
		return nil
	}}
}
