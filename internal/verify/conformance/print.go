package conformance

import (
	"fmt"
	"io"
	"strings"
)

// String is the outcome's line, followed by the evidence of a failure.
func (o Outcome) String() string {
	status := string(o.Status)
	if o.Status == Failed {
		status = "FAILED"
	}
	text := fmt.Sprintf("%-12s%s", status, o.Name)
	if o.Reason != "" {
		text += ": " + strings.Join(strings.Fields(o.Reason), " ")
	}
	if o.Status != Failed {
		return text
	}
	for _, part := range [][2]string{
		{"claim", o.Claim}, {"sent", strings.Join(o.Sent, "\n")}, {"expected", o.Expected}, {"received", o.Received}, {"log", o.Log},
	} {
		if part[1] != "" {
			text += fmt.Sprintf("\n  %-10s%s", part[0], strings.ReplaceAll(strings.TrimSpace(part[1]), "\n", "\n            "))
		}
	}
	return text
}

// Summary counts the outcomes in one line.
func (r *Report) Summary() string {
	var counts []string
	for _, status := range []Status{Passed, Failed, Known, Unsupported, Skipped} {
		if n := r.Count(status); n > 0 || status == Passed || status == Failed {
			counts = append(counts, fmt.Sprintf("%d %s", n, status))
		}
	}
	return strings.TrimSpace(r.Engine+" "+r.Version) + ": " + strings.Join(counts, ", ")
}

// WriteMatrix writes a Markdown table of reports on the same cases, with a column for
// each engine and the reasons as numbered notes.
func WriteMatrix(w io.Writer, reports []*Report) {
	head, line := "| Case | What must hold |", "|---|---|"
	for _, r := range reports {
		head, line = head+" "+cell(r.Engine)+" |", line+"---|"
	}
	fmt.Fprintf(w, "%s\n%s\n", head, line)
	var notes strings.Builder
	numbers := map[string]int{}
	for i, first := range reports[0].Outcomes {
		fmt.Fprintf(w, "| `%s` | %s |", first.Name, first.Claim)
		for _, r := range reports {
			o := r.Outcomes[i]
			text := map[Status]string{Passed: "yes", Failed: "**no**", Known: "differs", Unsupported: "unsupported", Skipped: "skipped"}[o.Status]
			if o.Reason != "" {
				note := cell(r.Engine + ": " + o.Reason)
				if numbers[note] == 0 {
					numbers[note] = len(numbers) + 1
					fmt.Fprintf(&notes, "%d. %s\n", numbers[note], note)
				}
				text += fmt.Sprintf(" (%d)", numbers[note])
			}
			fmt.Fprintf(w, " %s |", text)
		}
		fmt.Fprintln(w)
	}
	if notes.Len() > 0 {
		fmt.Fprint(w, "\n", notes.String())
	}
}

var markdown = strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", `\<`, "[", `\[`, "*", `\*`)

// cell keeps an engine's words as text in one line of Markdown.
func cell(text string) string { return markdown.Replace(strings.Join(strings.Fields(text), " ")) }
