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

// A rowKind says what a row of a timeline holds. From missingRow on, it is a wrong result.
type rowKind int

const (
	eventRow rowKind = iota
	agreedRow
	missingRow
	spuriousRow
	duplicateRow
)

// A moment is one row of a timeline: an event or a result.
type moment struct {
	time  int64 // math.MaxInt64 for a result without one, which comes last
	after int64 // the event's seq, or the last seq behind the result
	kind  rowKind
	text  func() string
}

func (m moment) wrong() bool { return m.kind >= missingRow }

// A timeline lists the events and both sides' results.
type timeline struct {
	rows           []moment
	origin         int64 // the time of the first row, even if that is left out
	earlier, later int   // the numbers of rows left out
}

// layOut returns the timeline. A long one is cut to the rows around the first wrong result.
func (f *finding) layOut(reference, engine string) timeline {
	var rows []moment
	var notes []string // on the events, once the origin is known
	for i, e := range f.events {
		rows = append(rows, moment{e.Time, e.Seq, eventRow, func() string { return f.eventText(&e) + notes[i] }})
	}
	add := func(kind rowKind, results []cepws.Result) {
		for _, r := range results {
			rows = append(rows, f.moment(&r, kind))
		}
	}
	add(agreedRow, f.agreed())
	add(missingRow, f.Missing)
	add(spuriousRow, f.Spurious)
	add(duplicateRow, f.Duplicate)
	slices.SortStableFunc(rows, func(a, b moment) int { return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.after, b.after)) })

	start := max(min(slices.IndexFunc(rows, moment.wrong)-timelineRows*3/4, len(rows)-timelineRows), 0)
	end := min(start+timelineRows, len(rows))
	notes = f.arrivalNotes([2]string{reference, engine}, rows[0].time)
	return timeline{rows[start:end], rows[0].time, start, len(rows) - end}
}

// start is "" if no row has a time, since timers can give results without any event.
func (t timeline) start() string {
	if t.origin == math.MaxInt64 {
		return ""
	}
	return time.UnixMilli(t.origin).UTC().Format(timeLayout)
}

// leftOut is "" if the timeline is whole.
func (t timeline) leftOut() string {
	if t.earlier+t.later == 0 {
		return ""
	}
	return fmt.Sprintf("(%d earlier and %d later rows are left out)", t.earlier, t.later)
}

// timeline writes the timeline for a terminal.
func (f *finding) timeline(reference, engine string) string {
	t := f.layOut(reference, engine)
	var b strings.Builder
	if t.start() != "" {
		fmt.Fprintf(&b, "from %s\n", t.start())
	}
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, m := range t.rows {
		mark := " "
		if m.wrong() {
			mark = "!"
		}
		what := map[rowKind]string{
			eventRow: fmt.Sprint("event ", m.after), agreedRow: "both gave",
			missingRow: "only " + reference + " gave", spuriousRow: "only " + engine + " gave", duplicateRow: engine + " repeated",
		}[m.kind]
		fmt.Fprintf(table, "%s %s\t%s\t%s\n", mark, offset(m.time, t.origin), what, m.text())
	}
	table.Flush()
	if t.leftOut() != "" {
		fmt.Fprintln(&b, t.leftOut())
	}
	return b.String()
}

// agreed returns the expected results that came.
func (f *finding) agreed() []cepws.Result {
	return match.Diff(f.Comparison, f.expected, f.Missing).Missing
}

func (f *finding) moment(r *cepws.Result, kind rowKind) moment {
	m := moment{time: r.Time, kind: kind, text: func() string { return f.resultText(r) }}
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
