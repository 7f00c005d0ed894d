package eventfile

import (
	"encoding/binary"

	"cepbench/cepws"
)

// A record is a packed event, or its unread rest: a stamp, the type's index, the ID,
// and for each field a tag and the value. What only the whole file can settle stays open
// in it, and a codec settles that each time the record is read.
type record string

// A tag is the index of a field's name, above two bits that say how to finish
// reading an unsettled number.
const (
	unsettledFloat = 1 << iota
	unsettledInt
	tagBits = iota
)

func appendHead(b []byte, s stamp, typ int, id string) []byte {
	b = appendInstant(append(b, byte(s.kind)), s.time)
	if s.kind == eitherOrder {
		b = appendInstant(b, s.monthFirst)
	}
	return appendText(binary.AppendUvarint(b, uint64(typ)), id)
}

func appendField(b []byte, tag int, value string) []byte {
	return appendText(binary.AppendUvarint(b, uint64(tag)), value)
}

func appendInstant(b []byte, t instant) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(b, uint64(t.whole)), uint64(t.fraction))
}

func appendText(b []byte, text string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(text))), text...)
}

func (r *record) int() int64 {
	n, size := binary.Uvarint([]byte((*r)[:min(len(*r), binary.MaxVarintLen64)]))
	*r = (*r)[size:]
	return int64(n)
}

func (r *record) text() string {
	size := r.int()
	text := (*r)[:size]
	*r = (*r)[size:]
	return string(text)
}

func (r *record) stamp() stamp {
	s := stamp{kind: stampKind(r.int()), time: instant{r.int(), r.int()}}
	if s.kind == eitherOrder {
		s.monthFirst = instant{r.int(), r.int()}
	}
	return s
}

// A codec holds what the records of a file share.
type codec struct {
	types, names []string
	clock        clock
	decimalMark  byte
}

func (c *codec) time(r record) instant { return c.clock.resolve(r.stamp()) }

// unpack sets all of e but its Seq. It reuses e.Fields.
func (c *codec) unpack(r record, e *cepws.Event) {
	e.Time = c.clock.resolve(r.stamp()).whole
	e.Type, e.ID, e.Fields = c.types[r.int()], r.text(), e.Fields[:0]
	for r != "" {
		tag, value := r.int(), r.text()
		if tag&(unsettledFloat|unsettledInt) != 0 {
			value = settle(value, c.decimalMark, tag&unsettledInt != 0)
		}
		e.Fields = append(e.Fields, cepws.Field{Name: c.names[tag>>tagBits], Value: value})
	}
}
