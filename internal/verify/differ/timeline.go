package differ

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"cepbench/cepws"
	"cepbench/evaluator/match"
	"cepbench/internal/lang/resultfile"
)

// timelineRows is the most rows of a timeline.
const timelineRows = 40

const timeLayout = "2006-01-02T15:04:05.000Z"

func byTime(a, b cepws.Result) int { return cmp.Compare(a.Time, b.Time) }

// A moment is one row of a timeline: an event or a result.
type moment struct {
	time  int64 // math.MaxInt64 for a result without one, which comes last
	after int64 // the event's seq, or the last seq behind the result
	what  string
	text  func() string
	wrong bool
}

// timeline lists the events and both sides' results, with times from the first
// row's. A long one is cut to the rows around the first wrong result.
func (f *finding) timeline(reference, engine string) string {
	var rows []moment
	var notes []string // on the events, once the origin is known
	for i, e := range f.events {
		rows = append(rows, moment{e.Time, e.Seq, fmt.Sprintf("event %d", e.Seq), func() string { return f.eventText(&e) + notes[i] }, false})
	}
	add := func(what string, wrong bool, results []cepws.Result) {
		for _, r := range results {
			rows = append(rows, f.moment(&r, what, wrong))
		}
	}
	add("both gave", false, f.agreed())
	add("only "+reference+" gave", true, f.Missing)
	add("only "+engine+" gave", true, f.Spurious)
	add(engine+" repeated", true, f.Duplicate)
	slices.SortStableFunc(rows, func(a, b moment) int { return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.after, b.after)) })

	firstWrong := slices.IndexFunc(rows, func(m moment) bool { return m.wrong })
	start := max(min(firstWrong-timelineRows*3/4, len(rows)-timelineRows), 0)
	end := min(start+timelineRows, len(rows))
	var b strings.Builder
	origin := rows[0].time
	notes = f.arrivalNotes([2]string{reference, engine}, origin)
	if origin != math.MaxInt64 { // timers can give results without any event
		fmt.Fprintf(&b, "from %s\n", time.UnixMilli(origin).UTC().Format(timeLayout))
	}
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, m := range rows[start:end] {
		mark := " "
		if m.wrong {
			mark = "!"
		}
		fmt.Fprintf(table, "%s %s\t%s\t%s\n", mark, offset(m.time, origin), m.what, m.text())
	}
	table.Flush()
	if end-start < len(rows) {
		fmt.Fprintf(&b, "(%d earlier and %d later rows are left out)\n", start, len(rows)-end)
	}
	return b.String()
}

// agreed returns the expected results that came.
func (f *finding) agreed() []cepws.Result {
	return match.Diff(f.Comparison, f.expected, f.Missing).Missing
}

func (f *finding) moment(r *cepws.Result, what string, wrong bool) moment {
	m := moment{time: r.Time, what: what, text: func() string { return f.resultText(r) }, wrong: wrong}
	if r.Time == cepws.NoTime {
		m.time = math.MaxInt64
	}
	// A deadline comes before the events of its millisecond. Without seqs a result
	// of the user's text may be either, and is put after them.
	if len(r.Events) > 0 {
		m.after = slices.Max(r.Events)
	} else if f.Rule.TextOnly() {
		m.after = math.MaxInt64
	}
	return m
}

func offset(t, origin int64) string {
	if t == math.MaxInt64 {
		return "(no time)"
	}
	return fmt.Sprintf("%+.3fs", float64(t-origin)/1000)
}

// eventText leaves out the fields that the rule cannot see.
func (f *finding) eventText(e *cepws.Event) string {
	words := []string{word(e.Type)}
	if e.ID != "" {
		words = append(words, "id="+word(e.ID))
	}
	for _, field := range e.Fields {
		if field.Value != "" && declares(f.Rule, e.Type, field.Name) {
			words = append(words, word(field.Name)+"="+word(field.Value))
		}
	}
	return strings.Join(words, " ")
}

// resultText shows only what was compared.
func (f *finding) resultText(r *cepws.Result) string {
	var words, fields []string
	if f.Output {
		words = append(words, "output="+word(r.Output))
	}
	if f.Key && r.Key != "" {
		words = append(words, "key="+word(r.Key))
	}
	if f.Events && len(r.Events) > 0 {
		words = append(words, "events="+strings.ReplaceAll(fmt.Sprint(r.Events), " ", ","))
	}
	for _, field := range resultfile.Fields(r) {
		if f.Fields == nil || slices.Contains(f.Fields, field.Name) {
			fields = append(fields, word(field.Name)+": "+string(resultfile.AppendValue(nil, f.Rule, field)))
		}
	}
	return strings.Join(append(words, "{"+strings.Join(fields, ", ")+"}"), " ")
}

// word quotes text that would not read as one word, or could steer a terminal.
func word(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) || unicode.IsSpace(r) || r == '"' || r == '=' }) {
		return strconv.Quote(text)
	}
	return text
}
