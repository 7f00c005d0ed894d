package eventfile

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"cepbench/cepws"
)

// A store packs events into large strings, so that they take about as much memory
// as the file, and reading one allocates nothing. A record is the type's index,
// the ID, the number of fields, and for each a tag and the value.
type store struct {
	rows   []row
	blocks []string
	open   strings.Builder // the last block

	types, names []string
	decimalMark  byte // for the numbers that only the whole file could settle
}

type row struct {
	time          int64
	block, offset uint32
}

// A tag is the index of a field's name, above two bits that say how to finish
// reading an unsettled number.
const (
	unsettledFloat = 1 << iota
	unsettledInt
	tagBits = iota
)

type packedField struct {
	tag   int
	value string
}

func (s *store) add(time int64, typ int, id string, fields []packedField) {
	size := len(id) + 3*binary.MaxVarintLen32
	for _, f := range fields {
		size += len(f.value) + 2*binary.MaxVarintLen32
	}
	if s.open.Cap()-s.open.Len() < size {
		s.open.Reset()
		s.open.Grow(max(size, 256<<10))
		s.blocks = append(s.blocks, "")
	}
	last := len(s.blocks) - 1
	s.rows = append(s.rows, row{time, uint32(last), uint32(s.open.Len())})
	s.putInt(typ)
	s.putText(id)
	s.putInt(len(fields))
	for _, f := range fields {
		s.putInt(f.tag)
		s.putText(f.value)
	}
	s.blocks[last] = s.open.String()
}

func (s *store) putInt(n int) {
	var buf [binary.MaxVarintLen32]byte
	s.open.Write(binary.AppendUvarint(buf[:0], uint64(n)))
}

func (s *store) putText(text string) {
	s.putInt(len(text))
	s.open.WriteString(text)
}

// A record is the unread rest of a block.
type record string

func (r *record) int() int {
	n, size := binary.Uvarint([]byte((*r)[:min(len(*r), binary.MaxVarintLen32)]))
	*r = (*r)[size:]
	return int(n)
}

func (r *record) text() string {
	size := r.int()
	text := (*r)[:size]
	*r = (*r)[size:]
	return string(text)
}

// sort orders the rows by time and then by their place in the file.
func (s *store) sort() {
	slices.SortFunc(s.rows, func(a, b row) int {
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		return cmp.Or(cmp.Compare(a.block, b.block), cmp.Compare(a.offset, b.offset))
	})
}

// Len is the number of events.
func (s *store) Len() int { return len(s.rows) }

// Time is the time of event i, counted from 0.
func (s *store) Time(i int) int64 { return s.rows[i].time }

// Event sets e to event i, whose Seq is i+1. It reuses e.Fields, and leaves out nulls.
func (s *store) Event(i int, e *cepws.Event) {
	at := s.rows[i]
	r := record(s.blocks[at.block][at.offset:])
	e.Time, e.Seq, e.Type, e.ID, e.Fields = at.time, int64(i)+1, s.types[r.int()], r.text(), e.Fields[:0]
	for range r.int() {
		tag, value := r.int(), r.text()
		if tag&(unsettledFloat|unsettledInt) != 0 {
			value = settle(value, s.decimalMark, tag&unsettledInt != 0)
		}
		e.Fields = append(e.Fields, cepws.Field{Name: s.names[tag>>tagBits], Value: value})
	}
}
