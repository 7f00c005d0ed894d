package page

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"cepbench/evaluator/compare"
	"cepbench/evaluator/record"
	"cepbench/evaluator/summary"
)

// A Run is a run's page.
type Run struct {
	*record.Run
	Site

	Floor    *record.Calibration // of the run's machine, or nil
	Baseline *compare.Comparison // or nil
}

type runView struct {
	frame
	Run       *record.Run
	Steps     string
	Scenarios []scenarioView
	Search    *searchView
	Baseline  *comparisonView
	Caveats   []string
	Engines   summary.Table
	Deployed  []*deployedView
}

type scenarioView struct {
	*summary.Scenario
	Answers []*compare.Answer
	Ranking summary.Table
	Charts  []chart
	Details []stepView
}

type stepView struct {
	Name, Conditions string
	Open             bool
	Charts           []chart
	Tables           []summary.Table
}

type searchView struct {
	Calibration string
	Tables      []summary.Table
	Reasons     []string
	Charts      []chart
	Findings    []*summary.Finding
	Trials      summary.Table
}

// A deployedView is one text, with the engines that got it.
type deployedView struct {
	record.Deployed
	Engines []string
}

// Write writes the page.
func (r Run) Write(w io.Writer) error {
	run := r.Run
	v := runView{frame: r.frame("cepbench run " + summary.Name(run.ID, run.Label)), Run: run, Steps: summary.StepsText(run), Caveats: summary.Caveats(run)}
	for _, engine := range summary.Engines(run) {
		v.Colour(engine)
	}
	for _, s := range summary.Of(run) {
		view, err := v.scenario(s, cmp.Or(run.Calibration, r.Floor))
		if err != nil {
			return err
		}
		v.Scenarios = append(v.Scenarios, view)
	}
	if r.Baseline != nil {
		v.Baseline = comparisonOf(v.frame, r.Baseline)
	}
	v.Search, v.Engines, v.Deployed = v.search(run), enginesTable(run), deployed(run)
	return render(w, "run.html", v)
}

func (p *Palette) scenario(s *summary.Scenario, floor *record.Calibration) (scenarioView, error) {
	v := scenarioView{Scenario: s, Answers: compare.Answers(s), Charts: p.stepCharts(s)}
	if len(s.Engines) > 1 && !s.OnlyFaults() {
		v.Ranking = rankingTable(v.Answers)
	}
	for _, step := range s.Steps {
		rows := s.At(step)
		percentiles, err := p.percentileChart(rows)
		if err != nil {
			return v, err
		}
		charts := drawable(append([]chart{percentiles, p.stagesChart(rows, floor)}, p.timeCharts(rows)...)...)
		tables := []summary.Table{rulesTable(rows)}
		if len(s.Steps) > 1 { // else it is among the scenario's
			tables = append(tables, summary.StagesTable(rows))
		}
		if len(charts) > 0 {
			v.Details = append(v.Details, stepView{Name: step, Conditions: conditions(rows[0].Repeats[0]), Charts: charts, Tables: tables})
		}
	}
	if n := len(v.Details); n > 0 {
		v.Details[n-1].Open = true // usually the heaviest
	}
	return v, nil
}

func (p *Palette) search(run *record.Run) *searchView {
	v := &searchView{Trials: summary.TrialsTable(run), Reasons: summary.CapacityReasons(run), Findings: summary.TrialFindings(run)}
	switch {
	case run.Calibration != nil:
		v.Calibration, v.Tables = summary.CalibrationText(run.Calibration), []summary.Table{summary.CalibrationTable(run.Calibration)}
	case len(run.Capacities) > 0:
		v.Tables, v.Charts = []summary.Table{summary.CapacityTable(run)}, drawable(p.capacityChart(run))
	case len(v.Trials.Lines) == 0:
		return nil
	}
	return v
}

func conditions(s *record.Step) string {
	parts := []string{fmt.Sprintf("%g s after a warm-up of %g s", s.DurationSeconds, s.WarmupSeconds)}
	for _, name := range slices.Sorted(maps.Keys(s.Conditions)) {
		parts = append(parts, name+" "+s.Conditions[name])
	}
	return strings.Join(parts, " · ")
}

func rankingTable(answers []*compare.Answer) summary.Table {
	t := summary.Table{Title: "Ranking by median latency, of ok steps only", Columns: []summary.Column{
		{Name: "step"}, {Name: "rule"}, {Name: "order"}, {Name: "first place"}, {Name: "not ranked"},
	}}
	for _, answer := range answers {
		for _, lead := range answer.Leads {
			t.Lines = append(t.Lines, summary.Line{Cells: []string{lead.Step, cmp.Or(answer.Rule, "all"), lead.Order(), lead.Noise(), lead.Unranked()}})
		}
	}
	return t
}

// rulesTable says what each rule's verdict rests on, in the repeat that speaks for its row.
// Of very many rules it keeps those that are not ok.
func rulesTable(rows []*summary.Row) summary.Table {
	const listedInFull = 12
	t := summary.Table{Title: "What was checked, in one repeat with its warm-up", Columns: []summary.Column{
		{Name: "engine"}, {Name: "rule"}, {Name: "verdict"}, {Name: "correct/", Unit: "expected"}, {Name: "against"}, {Name: "parts compared"},
	}}
	for _, row := range rows {
		for i, r := range row.Gravest().Rules {
			if i < listedInFull || r.Verdict == record.Wrong || r.Verdict == record.Unsupported {
				t.Lines = append(t.Lines, summary.Line{Mark: string(r.Verdict), Cells: []string{
					row.Engine, r.Rule, string(r.Verdict), summary.CountsText(r.WholeStep), r.Truth, strings.Join(r.Compared, ", "),
				}})
			}
		}
	}
	return t
}

func enginesTable(run *record.Run) summary.Table {
	t := summary.Table{Columns: []summary.Column{{Name: "engine"}, {Name: "says it is"}, {Name: "settings"}}}
	for _, s := range run.Steps {
		if s.EngineInfo == nil {
			continue
		}
		var settings []string
		for _, f := range s.EngineInfo.Settings {
			settings = append(settings, f.Name+"="+f.Value)
		}
		cells := []string{s.Engine, s.EngineInfo.Name + " " + s.EngineInfo.Version, strings.Join(settings, ", ")}
		if !slices.ContainsFunc(t.Lines, func(l summary.Line) bool { return slices.Equal(l.Cells, cells) }) {
			t.Lines = append(t.Lines, summary.Line{Cells: cells})
		}
	}
	return t
}

func deployed(run *record.Run) []*deployedView {
	var list []*deployedView
	known := map[record.Deployed]*deployedView{}
	for _, s := range run.Steps {
		for _, d := range s.Deployed {
			if known[d] == nil {
				known[d] = &deployedView{Deployed: d}
				list = append(list, known[d])
			}
			known[d].Engines = summary.AppendNew(known[d].Engines, s.Engine)
		}
	}
	return list
}
