package export

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"cepbench/evaluator/compare"
	"cepbench/evaluator/decision"
	"cepbench/evaluator/record"
	"cepbench/evaluator/summary"
	"cepbench/internal/base/shell"
)

// Markdown writes the decision and then the tables, as for a pull request or a job's summary.
func Markdown(w io.Writer, run *record.Run) error {
	var d document
	d.block("# ", "cepbench run "+summary.Name(run.ID, run.Label))
	d.decision(decision.Of(run), summary.Conclusion(run))
	for _, s := range summary.Of(run) {
		d.block("## ", s.Name)
		d.block("", s.Description)
		d.block("", s.RepeatsNote())
		for _, table := range s.Tables() {
			d.table(table)
		}
		d.findings(s.Findings())
	}
	d.list("Why each search stopped", summary.CapacityReasons(run))
	d.table(summary.TrialsTable(run))
	d.findings(summary.TrialFindings(run))
	d.block("## ", "To repeat it")
	d.code(shell.Line(run.Command))
	d.block("", fmt.Sprintf("cepbench %s, started %s on %s.", run.Version, summary.When(run.Started), summary.MachineText(run.Machine)))
	_, err := io.WriteString(w, d.String())
	return err
}

// ComparisonMarkdown writes the conclusion and the tables.
func ComparisonMarkdown(w io.Writer, c *compare.Comparison) error {
	var d document
	d.block("# ", "cepbench comparison")
	d.block("", c.Conclusion())
	d.list("", []string{"A: " + c.A.String(), "B: " + c.B.String()})
	d.list("Warnings", c.Warnings)
	d.list("Verdicts", c.Reasons())
	for _, table := range c.Tables() {
		d.table(table)
	}
	d.block("", c.Method())
	_, err := io.WriteString(w, d.String())
	return err
}

// evidence is a step's mismatches and log, as lines.
func evidence(step *record.Step) string {
	var b strings.Builder
	for _, m := range step.Mismatches {
		fmt.Fprintf(&b, "%s: %s\n", m.Kind, summary.ResultText(m.Result))
		for _, e := range m.Events {
			fmt.Fprintf(&b, "    %s\n", summary.EventText(e))
		}
	}
	return b.String() + step.Log
}

// A document escapes all the text that it is given.
type document struct{ strings.Builder }

var (
	markup     = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~#$@]|://")
	bareLink   = regexp.MustCompile(`(?i)(www)\.`)
	startsList = regexp.MustCompile(`^(\d*)([-+=]|[.)](?: |$))`)
)

// inline makes text one line that has no markup.
func inline(text string) string {
	text = markup.ReplaceAllString(summary.Printable(strings.Join(strings.Fields(text), " ")), `\$0`)
	return bareLink.ReplaceAllString(text, `$1\.`)
}

func paragraph(text string) string { return startsList.ReplaceAllString(inline(text), `$1\$2`) }

func (d *document) block(prefix, text string) {
	if text != "" {
		d.WriteString(prefix + paragraph(text) + "\n\n")
	}
}

func (d *document) list(title string, items []string) {
	if len(items) == 0 {
		return
	}
	d.block("### ", title)
	for _, item := range items {
		d.WriteString("- " + paragraph(item) + "\n")
	}
	d.WriteString("\n")
}

func (d *document) code(text string) {
	text = strings.TrimSpace(text)
	if text == "" {
		return
	}
	fence := "```"
	for strings.Contains(text, fence) {
		fence += fence
	}
	fmt.Fprintf(d, "%s\n%s\n%[1]s\n\n", fence, text)
}

func (d *document) decision(dn *decision.Decision, conclusion string) {
	d.WriteString("**" + inline(dn.Headline) + "**\n\n")
	d.block("", conclusion)
	for _, part := range dn.Parts {
		if lead := strings.TrimSpace(part.Finding + " " + part.Basis); lead != "" {
			d.block("", part.Scenario+": "+lead)
		}
		d.table(part.Table)
		d.list("", part.Table.Remarks())
	}
	d.list(decision.LimitsTitle, dn.Limits)
}

func (d *document) findings(findings []*summary.Finding) {
	for _, f := range findings {
		d.block("### ", f.Heading())
		d.list("", f.Reasons)
		d.code(evidence(f.Example))
	}
}

func (d *document) table(t summary.Table) {
	if len(t.Lines) == 0 {
		return
	}
	d.block("### ", t.Title)
	var names, rule []string
	for _, c := range t.Columns {
		names, rule = append(names, c.Heading()), append(rule, "---")
		if c.Unit != "" {
			rule[len(rule)-1] = "--:"
		}
	}
	line := func(cells []string) {
		for _, c := range cells {
			d.WriteString("| " + inline(c) + " ")
		}
		d.WriteString("|\n")
	}
	line(names)
	line(rule)
	for _, l := range t.Lines {
		line(l.Cells)
	}
	d.WriteString("\n")
}
