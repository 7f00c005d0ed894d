package page

import (
	"io"

	"cepbench/evaluator/compare"
	"cepbench/evaluator/summary"
)

type comparisonView struct {
	frame
	*compare.Comparison
	Parts []comparedScenario
}

type comparedScenario struct {
	Name   string
	Table  summary.Table
	Charts []chart
}

// Comparison writes a comparison's page.
func Comparison(w io.Writer, c *compare.Comparison, site Site) error {
	return render(w, "comparison.html", comparisonOf(site.frame("cepbench comparison"), c))
}

func comparisonOf(f frame, c *compare.Comparison) *comparisonView {
	v := &comparisonView{frame: f, Comparison: c}
	for _, table := range c.Tables() {
		name := table.Title
		table.Title = ""
		v.Parts = append(v.Parts, comparedScenario{name, table, drawable(changesChart(c, name))})
	}
	return v
}

func changesChart(c *compare.Comparison, scenario string) chart {
	ch := chart{
		Title: "changes from A to B", Kind: "changes", X: "change of the median (%)", Series: []series{{Name: "change"}},
		Bands: [][2]float64{{-100 * c.MinChange, 100 * c.MinChange}},
		Note:  "Bars are confidence intervals. A change within the shaded band does not count.",
	}
	for _, step := range c.Steps {
		for _, f := range step.Figures {
			if step.Scenario != scenario || f.Change == nil {
				continue
			}
			pt := point{X: float64(len(ch.Labels)), Y: new(100 * *f.Change), Tone: tone(f.Result)}
			if f.Interval != nil {
				pt.Range = &[2]float64{100 * f.Interval.Low, 100 * f.Interval.High}
			}
			ch.Labels, ch.Series[0].Points = append(ch.Labels, []string{step.Title(), f.Figure}), append(ch.Series[0].Points, pt)
		}
	}
	return ch
}
