package scratch

import (
	"encoding/binary"

	"cepbench/cepws"
)

// AppendEvent appends an event for a Decoder.
func AppendEvent(b []byte, e *cepws.Event) []byte {
	b = binary.AppendVarint(binary.AppendVarint(b, e.Time), e.Seq)
	return appendFields(appendText(appendText(b, e.Type), e.ID), e.Fields)
}

// AppendResult appends a result for a Decoder, without the name of its rule.
func AppendResult(b []byte, r *cepws.Result) []byte {
	b = binary.AppendVarint(binary.AppendVarint(b, r.Time), int64(len(r.Events)))
	for _, seq := range r.Events {
		b = binary.AppendVarint(b, seq)
	}
	return appendFields(appendText(appendText(b, r.Output), r.Key), r.Fields)
}

func appendText(b []byte, text string) []byte {
	return append(binary.AppendVarint(b, int64(len(text))), text...)
}

func appendFields(b []byte, fields []cepws.Field) []byte {
	b = binary.AppendVarint(b, int64(len(fields)))
	for _, f := range fields {
		b = appendText(appendText(b, f.Name), f.Value)
	}
	return b
}

// A Decoder reads the parts of one record, in the order in which they were appended. The
// strings that it returns share one copy of the record, and never change.
type Decoder struct {
	rest []byte
	text string // a copy of the record, made when the first string is read
}

// NewDecoder returns a decoder at the start of the record.
func NewDecoder(record []byte) Decoder { return Decoder{rest: record} }

// Int reads what binary.AppendVarint wrote.
func (d *Decoder) Int() int64 {
	n, size := binary.Varint(d.rest)
	d.rest = d.rest[size:]
	return n
}

// Event sets e, and reuses e.Fields.
func (d *Decoder) Event(e *cepws.Event) {
	*e = cepws.Event{Time: d.Int(), Seq: d.Int(), Type: d.string(), ID: d.string(), Fields: d.fields(e.Fields)}
}

// Result sets all of r but its rule, and reuses its slices.
func (d *Decoder) Result(r *cepws.Result) {
	r.Time, r.Events = d.Int(), r.Events[:0]
	for range d.Int() {
		r.Events = append(r.Events, d.Int())
	}
	r.Output, r.Key, r.Fields = d.string(), d.string(), d.fields(r.Fields)
}

func (d *Decoder) string() string {
	size := int(d.Int())
	if d.text == "" {
		d.text = string(d.rest)
	}
	start := len(d.text) - len(d.rest)
	d.rest = d.rest[size:]
	return d.text[start : start+size]
}

func (d *Decoder) fields(reuse []cepws.Field) []cepws.Field {
	fields := reuse[:0]
	for range d.Int() {
		fields = append(fields, cepws.Field{Name: d.string(), Value: d.string()})
	}
	return fields
}
