package batch

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"cepbench/evaluator/summary"
)

// An Outline is a plan for reading. Its JSON is the output of --dry-run --json.
type Outline struct {
	Batch   string  `json:"batch"`
	DB      string  `json:"db"`
	Resumes *string `json:"resumes"` // the ID of an interrupted run

	// Seconds is the least that the steps will take: their warm-up and measuring.
	Seconds float64 `json:"duration_s"`

	// Estimate adds the time to start and prime the engines, and to judge the steps. If the batch
	// repeats until decided, it ends at the first look, and LongestEstimate is for a run that stays undecided.
	Estimate        float64 `json:"estimate_s"`
	LongestEstimate float64 `json:"longest_estimate_s"`
	UntilDecided    bool    `json:"until_decided"`

	// Steps are those that are left, in their order.
	Steps []outlineStep `json:"steps"`
}

type outlineStep struct {
	Scenario string  `json:"scenario"`
	Step     string  `json:"step"`
	Engine   string  `json:"engine"`
	Repeat   int     `json:"repeat"`
	Rate     float64 `json:"offered_rate"`
	Warmup   float64 `json:"warmup_s"`
	Duration float64 `json:"duration_s"`
}

// Outline says what Do would do.
func (p *Plan) Outline() Outline {
	_, estimate := p.Left()
	least, most := p.repeater.Estimate(estimate)
	o := Outline{Batch: p.Name, DB: p.DB, Steps: []outlineStep{}}
	o.Estimate, o.LongestEstimate, o.UntilDecided = least.Seconds(), most.Seconds(), p.repeater.Active()
	if p.resumed {
		o.Resumes = &p.Run.ID
	}
	for _, s := range p.Run.Steps {
		if !s.Verdict.Judged() {
			o.Seconds += s.WarmupSeconds + s.DurationSeconds
			o.Steps = append(o.Steps, outlineStep{s.Scenario, s.Name, s.Engine, s.Repeat, s.OfferedRate, s.WarmupSeconds, s.DurationSeconds})
		}
	}
	return o
}

// An outlineRow sums up one step of a scenario over engines and repeats.
type outlineRow struct {
	outlineStep
	engines []string
	times   int
}

func (o Outline) rows() (rows []*outlineRow) {
	byName := map[[2]string]*outlineRow{}
	for _, s := range o.Steps {
		row := byName[[2]string{s.Scenario, s.Step}]
		if row == nil {
			row = &outlineRow{outlineStep: s}
			byName[[2]string{s.Scenario, s.Step}], rows = row, append(rows, row)
		}
		row.times++
		if !slices.Contains(row.engines, s.Engine) {
			row.engines = append(row.engines, s.Engine)
		}
	}
	return rows
}

func (o Outline) timeText() string {
	rounded := func(seconds float64) time.Duration { return time.Duration(seconds+0.5) * time.Second }
	switch {
	case o.LongestEstimate > o.Estimate:
		return fmt.Sprintf("about %v to %v in all, repeating until decided", rounded(o.Estimate), rounded(o.LongestEstimate))
	case o.UntilDecided:
		return fmt.Sprintf("about %v in all, repeating as far as the budget allows", rounded(o.Estimate))
	}
	return fmt.Sprintf("about %v in all", rounded(o.Estimate))
}

// Text writes a table, and the sum.
func (o Outline) Text(w io.Writer) error {
	length := func(seconds float64) time.Duration {
		return time.Duration(seconds * float64(time.Second)).Round(time.Millisecond)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SCENARIO\tSTEP\tEVENTS/S\tWARM-UP\tMEASURE\tTIMES\tENGINES")
	for _, r := range o.rows() {
		fmt.Fprintf(table, "%s\t%s\t%.0f\t%v\t%v\t%d\t%s\n", summary.Printable(r.Scenario), summary.Printable(r.Step), r.Rate,
			length(r.Warmup), length(r.Duration), r.times, summary.Printable(strings.Join(r.engines, ", ")))
	}
	if o.Resumes != nil {
		fmt.Fprintf(table, "\nThis is what is left of the interrupted run %s.", summary.ShortID(*o.Resumes))
	}
	fmt.Fprintf(table, "\n%s: %v of events, and %s. Results go to %s.\n",
		summary.Plural(len(o.Steps), "step"), length(o.Seconds), o.timeText(), o.DB)
	return table.Flush()
}
