package match

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"slices"

	"cepbench/cepws"
	"cepbench/internal/base/activity"
	"cepbench/internal/base/scratch"
)

// A Tally is Diff for lists of any length, and for several rules at once. It sorts the results
// on disk so that equal ones meet, and gives only counts. It must be closed.
type Tally struct {
	comparisons []Comparison
	records     scratch.Sorter

	fingerprint fingerprint
	record      []byte
}

// A Side says which list a result is from.
type Side byte

// The sides.
const (
	Expected Side = iota
	Received
)

// Counts say how one rule's received results depart from the expected ones.
type Counts struct {
	// A repeat whose floats differ from the expected ones within the tolerance may count as spurious.
	Correct, Missing, Duplicate, Spurious int

	// FirstWrong is the earliest of the wrong results, or nil if there is none.
	FirstWrong *Witness
}

// A Witness says where to look for the cause of a result.
type Witness struct {
	Time int64
	Key  string
}

// NewTally returns a tally with one comparison for each rule.
func NewTally(comparisons []Comparison) *Tally { return &Tally{comparisons: comparisons} }

// Close frees the temporary file.
func (t *Tally) Close() { t.records.Close() }

// A record starts with the rule's index and a hash of the fingerprint's text, which together
// are its group. Then come the count of numbers, and the cell of each. Records that agree so
// far are equal results, and form a class. The side, the time, the numbers themselves and the
// key follow.
const (
	groupBytes  = 4 + 16
	cellBytes   = 16
	numberBytes = 17
)

// Add takes a result of the rule at an index. time stands for it in a Witness, and may be an
// estimate for a result that has none.
func (t *Tally) Add(rule int, side Side, r *cepws.Result, time int64) error {
	f := &t.fingerprint
	f.set(&t.comparisons[rule], r)
	hash := sha256.Sum256(f.text)
	b := append(binary.BigEndian.AppendUint32(t.record[:0], uint32(rule)), hash[:16]...)
	b = binary.BigEndian.AppendUint32(b, uint32(len(f.numbers)))
	for _, n := range f.numbers {
		b = n.appendCell(b)
	}
	b = scratch.AppendSortable(append(b, byte(side)), time)
	for _, n := range f.numbers {
		b = n.appendTo(b)
	}
	t.record = append(b, r.Key...)
	return t.records.Add(t.record)
}

// appendCell appends the number's place on a grid whose cells are just narrower than the
// tolerance. Numbers in one cell are equal. Equal numbers are in one cell or close by.
func (n number) appendCell(b []byte) []byte {
	const (
		one    = 1 << 52
		offset = 0x155555 // keeps round numbers away from the edges of cells
	)
	size := math.Abs(n.value)
	place := int64(math.Float64bits(size)-math.Float64bits(1)) + one
	if size < 1 {
		place = int64(size * one)
	}
	if n.value < 0 {
		place = -place
	}
	var whole int64 // where a cell holds several whole numbers, which have no tolerance
	switch {
	case size < 1<<29:
	case n.exact:
		whole = n.whole
	case size < 1<<63:
		whole = int64(n.value)
	}
	return scratch.AppendSortable(scratch.AppendSortable(b, (place+offset)>>22), whole)
}

func (n number) appendTo(b []byte) []byte {
	b = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(b, math.Float64bits(n.value)), uint64(n.whole))
	if n.exact {
		return append(b, 1)
	}
	return append(b, 0)
}

func readNumber(b []byte) number {
	return number{math.Float64frombits(binary.BigEndian.Uint64(b)), int64(binary.BigEndian.Uint64(b[8:])), b[16] == 1}
}

func numberCount(record []byte) int { return int(binary.BigEndian.Uint32(record[groupBytes:])) }

func classBytes(record []byte) int { return groupBytes + 4 + cellBytes*numberCount(record) }

// Count returns the counts of each rule. It is called once, after the last Add.
func (t *Tally) Count(ctx context.Context) ([]Counts, error) {
	m := merger{counts: make([]Counts, len(t.comparisons))}
	var (
		first []byte // the first record of the class that is being read
		sides [2]int
		done  int64
	)
	for record, err := range t.records.All(ctx) {
		done++
		if err == nil && done%4096 == 0 {
			err = activity.Report(ctx, "comparing results", done, t.records.Len())
		}
		if err != nil {
			return nil, err
		}
		size := classBytes(record)
		if !bytes.HasPrefix(first, record[:size]) {
			m.add(first, sides)
			first, sides = append(first[:0], record...), [2]int{}
		}
		sides[record[size]]++
	}
	m.add(first, sides)
	m.settle(len(m.open))
	return m.counts, nil
}

// A class is equal results of which one side has more than the other.
type class struct {
	group    [groupBytes]byte
	numbers  []number
	witness  Witness
	surplus  int  // received less expected
	expected bool // at least once
}

// maxOpen bounds the search for a class that is equal although it lies in other cells. Only
// hundreds of different results that share their text and their first number can hide one.
// Both then count as wrong, so the bound never makes different lists pass.
const maxOpen = 256

// A merger counts classes as they come in order, and pairs up those that are equal within the
// tolerance.
type merger struct {
	counts []Counts
	open   []class // those that a later class could still equal
}

func (m *merger) of(group []byte) *Counts { return &m.counts[binary.BigEndian.Uint32(group)] }

func (m *merger) add(record []byte, sides [2]int) {
	if len(record) == 0 {
		return
	}
	counts := m.of(record)
	counts.Correct += min(sides[Expected], sides[Received])
	if sides[Expected] == sides[Received] {
		return
	}
	c := readClass(record, sides)
	passed := max(len(m.open)-maxOpen, 0)
	for passed < len(m.open) && !m.open[passed].near(&c) {
		passed++
	}
	m.settle(passed)
	for i := range m.open {
		other := &m.open[i]
		if !slices.EqualFunc(other.numbers, c.numbers, number.equal) {
			continue
		}
		pairs := max(min(other.surplus, -c.surplus), 0) - max(min(-other.surplus, c.surplus), 0)
		other.surplus, c.surplus = other.surplus-pairs, c.surplus+pairs
		other.expected, c.expected = other.expected || c.expected, other.expected || c.expected
		counts.Correct += max(pairs, -pairs)
	}
	m.open = append(m.open, c)
}

func readClass(record []byte, sides [2]int) class {
	c := class{group: [groupBytes]byte(record), surplus: sides[Received] - sides[Expected], expected: sides[Expected] > 0}
	rest := record[classBytes(record)+1:]
	c.witness.Time, rest = scratch.Sortable(rest), rest[8:]
	for range numberCount(record) {
		c.numbers, rest = append(c.numbers, readNumber(rest)), rest[numberBytes:]
	}
	c.witness.Key = string(rest)
	return c
}

// near reports whether c could equal next, or a class that comes after it.
func (c *class) near(next *class) bool {
	return c.group == next.group && len(c.numbers) > 0 && number{value: c.numbers[0].value}.equal(number{value: next.numbers[0].value})
}

// settle counts what is left of the n oldest open classes as wrong.
func (m *merger) settle(n int) {
	for _, c := range m.open[:n] {
		counts := m.of(c.group[:])
		switch {
		case c.surplus == 0:
			continue
		case c.surplus < 0:
			counts.Missing -= c.surplus
		case c.expected:
			counts.Duplicate += c.surplus
		default:
			counts.Spurious += c.surplus
		}
		if counts.FirstWrong == nil || c.witness.Time < counts.FirstWrong.Time {
			counts.FirstWrong = new(c.witness)
		}
	}
	m.open = slices.Delete(m.open, 0, n)
}
