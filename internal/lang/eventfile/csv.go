package eventfile

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
)

const separators = ",;\t|"

func newCSV(in io.Reader, separator rune) *csv.Reader {
	r := csv.NewReader(in)
	r.Comma, r.FieldsPerRecord, r.ReuseRecord = separator, -1, true
	r.TrimLeadingSpace = separator != '\t' // it would swallow empty cells
	return r
}

// readCells reads a row without the spaces around its cells, or the empty cells
// at its end.
func readCells(r *csv.Reader) ([]string, error) {
	cells, err := r.Read()
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells, err
}

// A header is where a table starts.
type header struct {
	offset, linesAbove int
	separator          rune
}

// findHeader returns the first line that names the type and time columns. Failing
// that it returns the widest, as the one to complain about.
func (o Options) findHeader(head []byte) header {
	var at header
	best, width := header{separator: ','}, 0
	for line := range bytes.Lines(head) {
		for _, at.separator = range separators {
			cells, err := readCells(newCSV(bytes.NewReader(head[at.offset:]), at.separator))
			if err != nil {
				continue
			}
			if _, missing := o.keyColumns(cells); missing == nil {
				return at
			}
			if len(cells) > width {
				best, width = at, len(cells)
			}
		}
		if at.offset, at.linesAbove = at.offset+len(line), at.linesAbove+1; at.linesAbove > maxTitleLines {
			break
		}
	}
	return best
}

// readCSV reads a table from in, which starts with head.
func (b *builder) readCSV(in *bufio.Reader, head []byte) {
	h := b.options.findHeader(head)
	_, _ = in.Discard(h.offset) // it is in the buffer
	b.isTable, b.numbers.semicolons = true, h.separator == ';'
	r := newCSV(in, h.separator)
	var l *layout
	for !b.stopped {
		cells, err := readCells(r)
		if err != nil {
			if b.failCSV(err, h.linesAbove); l == nil {
				return
			}
			continue
		}
		line, _ := r.FieldPos(0)
		switch line += h.linesAbove; {
		case len(cells) == 0, len(cells) == 1 && strings.HasPrefix(cells[0], "#"):
		case l == nil:
			if l = b.newLayout(line, cells, len(cells)); l == nil {
				return
			}
		case len(cells) > len(l.names):
			b.fail(position{line: line}, "the row has %d cells but the header %d; put a value that holds %q in double quotes", len(cells), len(l.names), h.separator)
		case !slices.Equal(cells, l.names): // joined files repeat their header
			b.addRow(line, l, cells)
		}
	}
}

// failCSV records a fault in the quoting, or stops at the end of the input.
func (b *builder) failCSV(err error, linesAbove int) {
	if bad, ok := errors.AsType[*csv.ParseError](err); ok {
		b.fail(position{line: linesAbove + bad.StartLine}, `a double quote is out of place or never closed; put the whole value in double quotes, and write each one inside it as ""`)
		return
	}
	if b.stopped = true; !errors.Is(err, io.EOF) {
		b.fail(position{}, "%v", err)
	}
}
