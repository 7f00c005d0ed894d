package eventfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cepbench/internal/base/errkind"
)

// A position is a line, from 1, and a column's index and name. Zero values stand
// for the whole file or line.
type position struct {
	line, column int
	name         string
	element      int // the event's place in a JSON array, from 1, since that may be one line
}

// A sighting is a value that is kept for a message. Its line is zero until one is seen.
type sighting struct {
	position
	text string
}

func (s *sighting) keepFirst(next sighting) {
	if s.line == 0 {
		*s = next
	}
}

type problem struct {
	part *part
	position
	cause string
}

// A failFunc records a problem.
type failFunc func(at position, format string, args ...any)

func (b *builder) fail(at position, format string, args ...any) {
	if len(b.problems) > maxProblems {
		return
	}
	b.problems = append(b.problems, problem{b.part, at, fmt.Sprintf(format, args...)})
	if len(b.problems) == maxProblems {
		b.refuse(at.line, fmt.Sprintf("stopped reading after %d errors", maxProblems))
	}
}

// refuse records a problem after which reading on in this file makes no sense.
func (b *builder) refuse(line int, cause string) {
	b.fail(position{line: line}, "%s", cause)
	b.stopped = true
}

func (b *builder) err() error {
	slices.SortStableFunc(b.problems, func(x, y problem) int {
		return cmp.Or(cmp.Compare(x.part.index, y.part.index), cmp.Compare(x.line, y.line))
	})
	var errs []error
	for _, p := range b.problems {
		where := p.part.name
		if p.line > 0 {
			where += fmt.Sprintf(":%d", p.line)
		}
		if p.element > 0 {
			where += fmt.Sprintf(": event %d", p.element)
		}
		if p.name != "" && p.part.isTable {
			where += fmt.Sprintf(": column %d (%s)", p.column+1, quote(p.name))
		} else if p.name != "" {
			where += ": key " + quote(p.name)
		}
		errs = append(errs, fmt.Errorf("%s: %s", where, p.cause))
	}
	return errkind.BadInput(errors.Join(errs...))
}

// quoteSome lists the first names, for a message.
func quoteSome(names []string) string {
	var quoted []string
	for _, name := range names[:min(len(names), 20)] {
		quoted = append(quoted, quote(name))
	}
	if len(names) > len(quoted) {
		quoted = append(quoted, "…")
	}
	return cmp.Or(strings.Join(quoted, ", "), "nothing")
}

func quote(text string) string {
	if short := fmt.Sprintf("%.60s", text); len(short) < len(text) {
		return fmt.Sprintf("%q…", short)
	}
	return fmt.Sprintf("%q", text)
}
