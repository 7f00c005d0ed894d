package page

import (
	"fmt"
	"slices"
	"strings"

	"cepbench/evaluator/figure"
	"cepbench/evaluator/summary"
)

// A chart is data for assets/charts.js, in the units that its axes name.
type chart struct {
	Title string `json:"title"`
	Note  string `json:"-"`

	// Kind is rates, steps, trend, time or percentiles for lines; stages for stacked bars; or
	// ranges or changes for dots on bars.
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
	NotOK  bool    `json:"notOK,omitempty"`
	Points []point `json:"points"`

	// Dotted marks a second line of an engine, or a bar in outline, and says what it shows.
	Dotted string `json:"dotted,omitempty"`
}

func (s *series) hasValue() bool {
	return slices.ContainsFunc(s.Points, func(p point) bool { return p.Y != nil })
}

type point struct {
	X float64  `json:"x"`
	Y *float64 `json:"y"`

	// Flag says why a point is not ranked. No line leads to it.
	Flag string `json:"flag,omitempty"`

	Break  bool        `json:"break,omitempty"`  // no line from the point before
	Colour *int        `json:"colour,omitempty"` // of a bar
	Tone   string      `json:"tone,omitempty"`
	Range  *[2]float64 `json:"range,omitempty"`
	Label  string      `json:"label,omitempty"` // for its tooltip
	Link   string      `json:"link,omitempty"`
}

// Rows is how many bars lie on top of one another, which sets the chart's height.
func (c chart) Rows() int {
	if c.Kind == "stages" || c.Kind == "ranges" || c.Kind == "changes" {
		return len(c.Labels)
	}
	return 0
}

// Wide charts have too many steps for half the page.
func (c chart) Wide() bool { return c.Kind == "steps" && len(c.Labels) > 5 }

// drawable leaves out the charts that have no value.
func drawable(charts ...chart) []chart {
	return slices.DeleteFunc(charts, func(c chart) bool {
		return !slices.ContainsFunc(c.Series, func(s series) bool { return s.hasValue() })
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
	p := point{X: float64(x), Y: shown(f.Unit, row.Reported(f))}
	if row.Verdict().Judged() && !row.OK() {
		p.Flag = string(row.Verdict())
	} else if row.Cold() {
		p.Flag = "not warm"
	} else if row.Repeats[0].NotHeld != "" {
		p.Flag = summary.NotHeld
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

// withGapsNamed adds a note on the points that are not ok and have no value. They are not
// drawn, because any position would be read as a value.
func (c chart) withGapsNamed() chart {
	var gaps []string
	for _, s := range c.Series {
		var flags []string
		for _, p := range s.Points {
			if p.Flag != "" && p.Y == nil {
				flags = summary.AppendNew(flags, p.Flag)
			}
		}
		if flags != nil {
			gaps = append(gaps, fmt.Sprintf("%s (%s)", s.Name, strings.Join(flags, ", ")))
		}
	}
	if gaps != nil {
		c.Note = strings.TrimSpace(c.Note + " Steps without a value: " + summary.Some(gaps) + ".")
	}
	return c
}
