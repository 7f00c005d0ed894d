package resultfile

import (
	"bufio"
	"bytes"
	"container/heap"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"cepbench/cepws"
	"cepbench/internal/lang/rule"
)

// heldBytes is how much a Sorter keeps in memory.
const heldBytes = 16 << 20

// A Sorter orders results by time, rule, key and events, and then by their text.
// What passes 16 MiB waits in a temporary file, in sorted runs. It cannot print as
// it goes: a user's own text may give its results any time, in any order.
type Sorter struct {
	// LastEvent is the time of the stream's last event. Later results are marked past_end.
	LastEvent int64
	pastEnd   map[string]int64 // their number, by rule

	rules map[string]*rule.Rule
	limit int

	held    []byte   // backs records
	records []record // not yet in a run

	file *os.File
	runs []*io.SectionReader
	size int64 // of the file
	err  error
}

// A record is the time, rule, key and events in a form that sorts as bytes, then the
// line, then four bytes that say where the line starts.
type record []byte

const timeBytes = 8

func (r record) rule() []byte { return r[timeBytes : timeBytes+bytes.IndexByte(r[timeBytes:], 0)] }
func (r record) line() []byte { return r[binary.BigEndian.Uint32(r[len(r)-4:]) : len(r)-4] }

// NewSorter returns a sorter for results of the rules. The caller must Close it.
func NewSorter(rules []*rule.Rule) *Sorter {
	s := &Sorter{LastEvent: math.MaxInt64, pastEnd: map[string]int64{}, rules: map[string]*rule.Rule{}, limit: heldBytes}
	for _, r := range rules {
		s.rules[r.Name] = r
	}
	return s
}

// Add takes a result. If that fails, Write says so.
func (s *Sorter) Add(result cepws.Result) {
	if s.err != nil {
		return
	}
	start := len(s.held)
	b := binary.BigEndian.AppendUint64(s.held, uint64(result.Time)^1<<63)
	b = append(append(b, result.Rule...), 0)
	b = append(append(b, result.Key...), 0)
	for _, seq := range result.Events {
		b = binary.BigEndian.AppendUint64(append(b, 1), uint64(seq))
	}
	b = append(b, 0)
	line := len(b) - start
	b = Append(b, s.rules[result.Rule], &result)
	if result.Time > s.LastEvent {
		b = markPastEnd(b)
		s.pastEnd[result.Rule]++
	}
	b = append(b, '\n')
	s.held = binary.BigEndian.AppendUint32(b, uint32(line))
	s.records = append(s.records, s.held[start:])
	if len(s.held) >= s.limit {
		s.err = s.spill()
	}
}

// PastEnd counts the results after LastEvent, except those of the rules in without.
func (s *Sorter) PastEnd(without map[string]bool) (n int64) {
	for name, results := range s.pastEnd {
		if !without[name] {
			n += results
		}
	}
	return n
}

func (s *Sorter) sort() {
	slices.SortFunc(s.records, func(a, b record) int { return bytes.Compare(a, b) })
}

// spill moves the held records to a new run.
func (s *Sorter) spill() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "cepbench-results-"); err != nil {
			return err
		}
		os.Remove(s.file.Name()) // where that works, not even a broken pipe leaves the file behind
	}
	s.sort()
	w := bufio.NewWriter(s.file)
	size := int64(len(s.held) + 4*len(s.records))
	for _, r := range s.records {
		_, _ = w.Write(binary.BigEndian.AppendUint32(w.AvailableBuffer(), uint32(len(r)))) // Flush reports it
		_, _ = w.Write(r)
	}
	s.runs = append(s.runs, io.NewSectionReader(s.file, s.size, size))
	s.held, s.records, s.size = s.held[:0], s.records[:0], s.size+size
	return w.Flush()
}

// Write writes one line for each result, except those of the rules in without.
func (s *Sorter) Write(out io.Writer, without map[string]bool) error {
	w := bufio.NewWriterSize(out, 64<<10)
	write := func(r record) (err error) {
		if !without[string(r.rule())] {
			_, err = w.Write(r.line())
		}
		return err
	}
	if s.err == nil && s.file != nil {
		s.err = s.spill()
	}
	if s.err != nil {
		return fmt.Errorf("sorting the results in a temporary file: %w", s.err)
	}
	s.sort()
	for _, r := range s.records {
		if err := write(r); err != nil {
			return err
		}
	}
	if err := merge(s.runs, write); err != nil {
		return err
	}
	return w.Flush()
}

// Close removes the temporary file.
func (s *Sorter) Close() {
	if s.file != nil {
		s.file.Close()
		os.Remove(s.file.Name())
	}
}

// A cursor reads one run.
type cursor struct {
	*bufio.Reader
	head record
}

func (c *cursor) next() error {
	var size [4]byte
	if _, err := io.ReadFull(c, size[:]); err != nil {
		return err
	}
	n := int(binary.BigEndian.Uint32(size[:]))
	c.head = slices.Grow(c.head[:0], n)[:n]
	_, err := io.ReadFull(c, c.head)
	return err
}

type cursors []*cursor

func (c cursors) Len() int           { return len(c) }
func (c cursors) Less(i, j int) bool { return bytes.Compare(c[i].head, c[j].head) < 0 }
func (c cursors) Swap(i, j int)      { c[i], c[j] = c[j], c[i] }
func (c *cursors) Push(x any)        { *c = append(*c, x.(*cursor)) }
func (c *cursors) Pop() any          { *c = (*c)[:len(*c)-1]; return nil }

func merge(runs []*io.SectionReader, write func(record) error) error {
	var open cursors
	for _, run := range runs {
		c := &cursor{Reader: bufio.NewReaderSize(run, 16<<10)}
		if err := c.next(); err == nil {
			heap.Push(&open, c)
		} else if !errors.Is(err, io.EOF) {
			return err
		}
	}
	for len(open) > 0 {
		if err := write(open[0].head); err != nil {
			return err
		}
		switch err := open[0].next(); {
		case err == nil:
			heap.Fix(&open, 0)
		case errors.Is(err, io.EOF):
			heap.Pop(&open)
		default:
			return err
		}
	}
	return nil
}
