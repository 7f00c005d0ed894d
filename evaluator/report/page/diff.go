package page

import (
	"io"

	"cepbench/evaluator/decision"
	"cepbench/evaluator/record"
	"cepbench/evaluator/summary"
)

// A Diff is the page of `cepbench diff`.
type Diff struct {
	Command   []string
	Outcome   record.Outcome
	Reference string
	Engines   []string

	// Agreements has a list for each engine, with the same rules in the same order.
	Agreements [][]*summary.Agreement

	Limits   []string
	Problems []Disagreement
}

// A Disagreement is a rule on which an engine differed, failed or was unsupported.
type Disagreement struct {
	Heading string
	Engine  string
	State   summary.RuleState
	Reason  string

	// The rest describes the shrunk example, if there is one.
	Note     string
	Timeline []Moment
	Rule     string
	Replay   []string
}

// A Moment is one row of a timeline: an event, or a result that one side or both gave.
type Moment struct {
	Time               string
	Event              string
	Expected, Received string
	Wrong              string // missing, duplicate or spurious; "" if the sides agree
}

type diffView struct {
	frame
	Diff     Diff
	Decision *decision.Decision
	Rules    summary.Table
}

// Write writes the page.
func (d Diff) Write(w io.Writer) error {
	v := diffView{
		frame: Site{Engines: d.Engines}.frame("cepbench diff"), Diff: d,
		Decision: decision.OfAgreements(d.Engines, d.Agreements), Rules: summary.AgreementTable(d.Engines, d.Agreements, nil),
	}
	return render(w, "diff.html", v)
}
