package page

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"cepbench/evaluator/compare"
	"cepbench/evaluator/decision"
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
	Decision  *decision.Decision
	Picture   []chart
	Scenarios []scenarioView
	Search    *searchView
	Baseline  *comparisonView
	Engines   summary.Table
	Deployed  []*deployedView
}

type scenarioView struct {
	*summary.Scenario
	Rules   summary.Table
	Ranking summary.Table
	Charts  []chart
	Details []stepView
}

type stepView struct {
	Name, Conditions string
	Open             bool
	Charts           []chart
	Tables           []summary.Table
	Checked          summary.Table
}

type searchView struct {
	Reasons  []string
	Findings []*summary.Finding
	Trials   summary.Table
}

// A deployedView is one text, with the engines that got it.
type deployedView struct {
	record.Deployed
	Engines []string
}

// Write writes the page.
func (r Run) Write(w io.Writer) error {
	run := r.Run
	v := runView{frame: r.frame("cepbench run " + summary.Name(run.ID, run.Label)), Run: run, Steps: summary.StepsText(run), Decision: decision.Of(run)}
	for _, engine := range summary.Engines(run) {
		v.Colour(engine)
	}
	scenarios := summary.Of(run)
	v.Picture = v.decisionChart(run, v.Decision, scenarios)
	for i, s := range scenarios {
		view, err := v.scenario(s, v.Decision.Parts[i].Step, cmp.Or(run.Calibration, r.Floor))
		if err != nil {
			return err
		}
		v.Scenarios = append(v.Scenarios, view)
	}
	if r.Baseline != nil {
		v.Baseline = comparisonOf(v.frame, r.Baseline)
	}
	v.Search, v.Engines, v.Deployed = search(run), enginesTable(run), deployed(run)
	return render(w, "run.html", v)
}

// scenario opens the details of the step that the decision rests on, or else of the first.
func (p *Palette) scenario(s *summary.Scenario, decisive string, floor *record.Calibration) (scenarioView, error) {
	v := scenarioView{Scenario: s, Charts: p.stepCharts(s)}
	if !s.OnlyFaults() {
		v.Rules = s.RulesTable(decisive)
	}
	if len(s.Engines) > 1 && len(s.Steps) > 1 && !s.OnlyFaults() {
		v.Ranking = rankingTable(compare.Overall(s))
	}
	for _, step := range s.Steps {
		rows := s.At(step)
		percentiles, err := p.percentileChart(rows)
		if err != nil {
			return v, err
		}
		charts := drawable(append([]chart{percentiles, p.stagesChart(rows, floor)}, p.timeCharts(rows)...)...)
		var tables []summary.Table
		if len(s.Steps) > 1 { // else it is among the scenario's
			tables = append(tables, summary.StagesTable(rows))
		}
		if len(charts) > 0 {
			v.Details = append(v.Details, stepView{
				Name: step, Conditions: conditions(rows[0].Repeats[0]), Open: step == cmp.Or(decisive, s.Steps[0]), Charts: charts, Tables: tables,
				Checked: checkedTable(rows),
			})
		}
	}
	return v, nil
}

// search is nil for a run without trials.
func search(run *record.Run) *searchView {
	if len(summary.Trials(run)) == 0 {
		return nil
	}
	v := &searchView{Trials: summary.TrialsTable(run), Reasons: summary.CapacityReasons(run), Findings: summary.TrialFindings(run)}
	v.Trials.Title = ""
	return v
}

func conditions(s *record.Step) string {
	parts := []string{fmt.Sprintf("%g s after a warm-up of %g s", s.DurationSeconds, s.WarmupSeconds)}
	for _, name := range slices.Sorted(maps.Keys(s.Conditions)) {
		parts = append(parts, name+" "+s.Conditions[name])
	}
	return strings.Join(parts, " · ")
}

func rankingTable(answer *compare.Answer) summary.Table {
	t := summary.Table{Title: "Ranking by median latency, of ok steps only", Columns: []summary.Column{
		{Name: "step"}, {Name: "order"}, {Name: "first place"}, {Name: "not ranked"},
	}}
	for _, lead := range answer.Leads {
		t.Lines = append(t.Lines, summary.Line{Cells: []string{lead.Step, lead.Order(), lead.Noise(), lead.Unranked()}})
	}
	return t
}

// checkedTable says what each rule's verdict rests on, in the repeat with the worst verdict.
// Of very many rules it keeps those that are not ok.
func checkedTable(rows []*summary.Row) summary.Table {
	const listedInFull = 12
	t := summary.Table{Columns: []summary.Column{
		{Name: "engine"}, {Name: "rule"}, {Name: "verdict"}, {Name: "correct/", Unit: "expected"}, {Name: "against"}, {Name: "parts compared"},
	}}
	for _, row := range rows {
		for i, r := range row.Gravest().Rules {
			if i >= listedInFull && r.Verdict != record.Wrong && r.Verdict != record.Unsupported && r.Accepted == "" {
				continue
			}
			verdict, against := string(r.Verdict), r.Truth
			if r.Verdict == record.OK && r.Accepted != "" {
				verdict = summary.Accepted
			} else if r.Verdict == record.OK && r.Truth == row.Engine {
				verdict, against = string(summary.IsReference), "itself"
			}
			t.Lines = append(t.Lines, summary.Line{Mark: verdict, Cells: []string{
				row.Engine, r.Rule, verdict, summary.CountsText(r.WholeStep), against, strings.Join(r.Compared, ", "),
			}})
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
