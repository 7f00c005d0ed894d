package eventfile

import (
	"fmt"
	"slices"
	"time"
)

func (b *builder) note(format string, args ...any) {
	if note := b.name + ": " + fmt.Sprintf(format, args...); !slices.Contains(b.file.Notes, note) {
		b.file.Notes = append(b.file.Notes, note)
	}
}

// noteOrder counts the rows that are earlier than one above them, before sorting.
func (b *builder) noteOrder() {
	late, worst, least, latest := b.file.Disorder.Rows, b.file.Disorder.Max, b.file.First, b.file.Last
	if late > 0 {
		b.note("%d of %d rows are out of order, by up to %s; they were sorted by time", late, b.file.Len(), span(worst))
	}
	// Seconds since 2001 read as milliseconds all fall in January 1970.
	if b.times.format == "" && least >= 1e9 && latest < 2.6e9 && b.file.Len() > 0 {
		b.note("the times were read as milliseconds, and all fall in January 1970; if they are seconds, use --time-format seconds")
	}
}

func span(ms int64) string {
	const day = 24 * 60 * 60 * 1000
	if ms >= 2*day {
		return fmt.Sprintf("%.1f days", float64(ms)/day)
	}
	return (time.Duration(ms) * time.Millisecond).String()
}

// noteAbsences points out what would silently leave a rule without results.
func (b *builder) noteAbsences() {
	if b.file.Len() == 0 {
		b.note("the file has no events")
		return
	}
	if !b.hasID {
		b.note(`no event has an ID; if a column other than "id" holds it, name that with --id-column`)
	}
	b.noteLookalikes()
	for _, declared := range b.options.Types {
		t := b.types[declared.Name]
		if t == nil {
			b.note("no event has the type %q; the file has %s", declared.Name, quoteSome(b.file.types))
			continue
		}
		for _, d := range declared.Fields {
			if !slices.ContainsFunc(t.order, func(f *seenField) bool { return f.name == d.Name && f.hasValue }) {
				b.note("no event of type %q has a value for %q, so it is always null; the file's fields are %s", t.name, d.Name, quoteSome(b.file.names))
			}
		}
	}
}

// noteLookalikes points out types that no rule reads but for their spelling.
func (b *builder) noteLookalikes() {
	read, alike := map[string]bool{}, map[string]string{}
	for _, t := range b.options.Types {
		read[t.Name], alike[fold(t.Name)] = true, t.Name
	}
	for _, name := range b.file.types {
		if other, ok := alike[fold(name)]; ok && !read[name] {
			b.note("the type %q is not the rules' %q, so no rule reads its events", name, other)
		}
	}
}
