package page

import (
	"fmt"
	"math"
	"slices"

	"cepbench/evaluator/figure"
	"cepbench/evaluator/record"
	"cepbench/evaluator/summary"
)

// A chart is data for assets/charts.js, in the units that its axes name.
type chart struct {
	Title string `json:"title"`
	Note  string `json:"-"`

	// Kind is steps, trend, time or percentiles for lines; stages or bars; or changes.
	Kind string `json:"kind"`

	X      string     `json:"x"`
	Y      string     `json:"y"`
	Labels [][]string `json:"labels,omitempty"` // of categories, as lines; a point's X is an index
	Series []series   `json:"series"`

	// Bands are shaded: the warm-up and a fault, or changes too small to count.
	Bands [][2]float64 `json:"bands,omitempty"`

	// MayLog lets values that lie far apart have a logarithmic axis.
	MayLog bool `json:"mayLog,omitempty"`
}

type series struct {
	Name   string  `json:"name"`
	Colour int     `json:"colour"` // in the Palette, or a stage's number
	Dotted bool    `json:"dotted,omitempty"`
	NotOK  bool    `json:"notOK,omitempty"`
	Points []point `json:"points"`
}

type point struct {
	X float64  `json:"x"`
	Y *float64 `json:"y"`

	// Flag is the verdict of a point that is not ok. No line leads to it.
	Flag string `json:"flag,omitempty"`

	Break  bool        `json:"break,omitempty"`  // no line from the point before
	Colour *int        `json:"colour,omitempty"` // of a bar
	Tone   string      `json:"tone,omitempty"`
	Range  *[2]float64 `json:"range,omitempty"`
	Link   string      `json:"link,omitempty"`
}

// Rows is how many bars lie on top of one another, which sets the chart's height.
func (c chart) Rows() int {
	if c.Kind == "stages" || c.Kind == "bars" || c.Kind == "changes" {
		return len(c.Labels)
	}
	return 0
}

// Wide charts have too many steps for half the page.
func (c chart) Wide() bool { return c.Kind == "steps" && len(c.Labels) > 5 }

// drawable leaves out the charts that have no value.
func drawable(charts ...chart) []chart {
	return slices.DeleteFunc(charts, func(c chart) bool {
		return !slices.ContainsFunc(c.Series, func(s series) bool {
			return slices.ContainsFunc(s.Points, func(p point) bool { return p.Y != nil })
		})
	})
}

func shown(unit figure.Unit, v *float64) *float64 {
	if v == nil {
		return nil
	}
	return new(unit.Shown(*v))
}

func axis(name string, unit figure.Unit) string {
	if name == figure.CPU.Title {
		return "CPU (% of one core)"
	}
	return fmt.Sprintf("%s (%s)", name, unit.Label())
}

func rowPoint(x int, row *summary.Row, f figure.Figure) point {
	p := point{X: float64(x), Y: shown(f.Unit, row.Value(f))}
	if !row.OK() && row.Verdict() != record.Skipped {
		p.Flag = string(row.Verdict())
	}
	return p
}

// rowSeries names the verdict of a row that is not ok.
func (p *Palette) rowSeries(row *summary.Row) series {
	s := series{Name: row.Engine, Colour: p.Colour(row.Engine), NotOK: !row.OK()}
	if s.NotOK {
		s.Name += " (" + string(row.Verdict()) + ")"
	}
	return s
}

var chartedFigures = figure.For(figure.Headline)

// stepCharts show latency, CPU and memory over a scenario's steps.
func (p *Palette) stepCharts(s *summary.Scenario) []chart {
	if len(s.Steps) < 2 || s.OnlyFaults() {
		return nil
	}
	var charts []chart
	for _, f := range chartedFigures {
		c := chart{Title: f.Title + " by step", Kind: "steps", X: "step", Y: axis(f.Title, f.Unit), MayLog: f.Unit == figure.Micros}
		for _, step := range s.Steps {
			c.Labels = append(c.Labels, summary.AppendNew([]string{step}, fmt.Sprintf("%.0f events/s", s.At(step)[0].Offered())))
		}
		for _, engine := range s.Engines {
			line, offered := series{Name: engine, Colour: p.Colour(engine)}, 0.0
			for i, step := range s.Steps {
				if row := s.Row(step, engine); row != nil {
					pt := rowPoint(i, row, f)
					pt.Break, offered = row.Offered() < offered, row.Offered() // a sweep starts again
					line.Points = append(line.Points, pt)
				}
			}
			c.Series = append(c.Series, line)
		}
		charts = append(charts, c.withGapsNamed())
	}
	return drawable(charts...)
}

// withGapsNamed adds a note on the points that are not ok and have no value. They are not
// drawn, because any position would be read as a value.
func (c chart) withGapsNamed() chart {
	var gaps []string
	for _, s := range c.Series {
		counts := map[record.Verdict]int{}
		for _, p := range s.Points {
			if p.Flag != "" && p.Y == nil {
				counts[record.Verdict(p.Flag)]++
			}
		}
		if len(counts) > 0 {
			gaps = append(gaps, fmt.Sprintf("%s (%s)", s.Name, summary.Tally(counts)))
		}
	}
	if gaps != nil {
		c.Note = "Without a value: " + summary.Some(gaps) + "."
	}
	return c
}

// percentileChart has 1/(1-q) for its X, so that each further nine takes the same room.
func (p *Palette) percentileChart(rows []*summary.Row) (chart, error) {
	c := chart{
		Title: "latency by percentile", Kind: "percentiles", X: "percentile (%)", Y: axis("latency", figure.Micros), MayLog: true,
		Note: "All repeats together. A curve ends where fewer than ten results lie beyond it.",
	}
	for _, row := range rows {
		h, err := row.Pooled()
		if err != nil {
			return c, err
		}
		if h == nil {
			continue
		}
		line := p.rowSeries(row)
		oneIns := []float64{1.01, 1.1, 1.25, 1.5, 2}
		for i := 4; math.Pow(10, float64(i)/10)*10 <= float64(h.TotalCount()); i++ {
			oneIns = append(oneIns, math.Pow(10, float64(i)/10))
		}
		for _, oneIn := range oneIns {
			line.Points = append(line.Points, point{X: oneIn, Y: new(float64(h.ValueAtPercentile(100-100/oneIn)) / 1e6)})
		}
		c.Series = append(c.Series, line)
	}
	return c, nil
}

// stagesChart stacks the stages' medians. The engine's own stage has the engine's colour.
func (p *Palette) stagesChart(rows []*summary.Row, floor *record.Calibration) chart {
	c := chart{
		Title: "stages of latency", Kind: "stages", X: axis("median latency", figure.Micros),
		Note: "Each stage's own median; these need not add up to the median of the whole.",
	}
	rows = slices.DeleteFunc(slices.Clone(rows), func(r *summary.Row) bool { return r.Value(figure.P50) == nil })
	if ok := slices.DeleteFunc(slices.Clone(rows), func(r *summary.Row) bool { return !r.OK() }); len(ok) > 0 && len(ok) < len(rows) {
		rows, c.Title = ok, c.Title+", of ok engines" // a backlog would dwarf them
	}
	for _, row := range rows {
		c.Labels = append(c.Labels, []string{p.rowSeries(row).Name})
	}
	for n, stage := range figure.Stages {
		bars, seen := series{Name: stage.Title, Colour: n}, false
		for i, row := range rows {
			pt := rowPoint(i, row, stage.Percentiles()[0])
			if n == len(figure.Stages)-1 {
				bars.Name, pt.Colour = "engine (in its colour)", new(p.Colour(row.Engine))
			}
			bars.Points, seen = append(bars.Points, pt), seen || pt.Y != nil && *pt.Y > 0
		}
		if seen {
			c.Series = append(c.Series, bars)
		}
	}
	if floor == nil || floor.FloorLatency == nil || len(c.Series) == 0 {
		c.Note += " Run “cepbench calibrate” to have the bench's own floor drawn too."
		return c
	}
	c.Note += fmt.Sprintf(" The floor is the whole way through an engine that does nothing, at %s events/s.", figure.Number(floor.FloorRate))
	c.Labels = append(c.Labels, []string{"bench floor"})
	c.Series = append(c.Series, series{Name: "bench floor", Dotted: true, Points: []point{{X: float64(len(rows)), Y: shown(figure.Micros, floor.FloorLatency.P50)}}})
	return c
}

// timeCharts follow one repeat of each row: the first with the row's verdict.
func (p *Palette) timeCharts(rows []*summary.Row) []chart {
	over := func(name string, unit figure.Unit, values ...func(record.Second) *float64) chart {
		c := chart{Title: name + " over time", Kind: "time", X: "time (s); the warm-up is shaded", Y: axis(name, unit), MayLog: unit == figure.Micros}
		warmup := rows[0].Repeats[0].WarmupSeconds
		c.Bands = [][2]float64{{0, warmup}}
		if f := rows[0].Fault(); f != nil {
			c.X, c.Bands = "time (s); warm-up and fault are shaded", append(c.Bands, [2]float64{warmup + f.AtSeconds, warmup + f.AtSeconds + f.ForSeconds})
		}
		for _, row := range rows {
			for n, value := range values {
				line := p.rowSeries(row)
				line.Dotted = n > 0
				for _, s := range row.Gravest().Series {
					line.Points = append(line.Points, point{X: float64(s.Second) + 0.5, Y: shown(unit, value(s))})
				}
				if line.Points != nil {
					c.Series = append(c.Series, line)
				}
			}
		}
		return c
	}
	latency := over("latency", figure.Micros, func(s record.Second) *float64 { return s.LatencyP50 }, func(s record.Second) *float64 { return s.LatencyMax })
	latency.Note = "Each second's median, and dotted its maximum."
	if len(rows[0].Repeats) > 1 {
		latency.Note += " Charts over time show one repeat: the first, or the first that was not ok."
	}
	results := over("results", figure.Rate, func(s record.Second) *float64 { return new(float64(s.Results)) })
	results.Y, results.Note = "correct results (1/s)", "Counted in the second in which they were due."
	return []chart{
		latency, results,
		over(figure.CPU.Title, figure.Percent, func(s record.Second) *float64 { return s.CPUPercent }),
		over(figure.RSS.Title, figure.Bytes, func(s record.Second) *float64 { return figure.Float(s.RSSBytes) }),
	}
}

func (p *Palette) capacityChart(run *record.Run) chart {
	c := chart{Title: "capacity", Kind: "bars", X: axis("highest confirmed rate", figure.Rate), Series: []series{{Name: "capacity"}}}
	for i, capacity := range run.Capacities {
		pt, label := point{X: float64(i), Y: capacity.Rate, Colour: new(p.Colour(capacity.Engine))}, capacity.Engine
		if v := summary.CapacityVerdict(capacity); v != record.OK {
			pt.Flag, label = string(v), label+" ("+string(v)+")"
		}
		c.Labels, c.Series[0].Points = append(c.Labels, []string{label, capacity.Scenario}), append(c.Series[0].Points, pt)
	}
	return c
}
