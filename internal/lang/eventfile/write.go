package eventfile

import (
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"cepbench/cepws"
)

// AppendJSON appends e as a line of JSON Lines. Open, given no Types, reads back
// the same event but for its Seq, its null fields and any repeat of a field.
func AppendJSON(b []byte, e *cepws.Event) []byte {
	b = appendString(append(b, `{"type":`...), e.Type)
	if e.ID != "" {
		b = appendString(append(b, `,"id":`...), e.ID)
	}
	b = append(b, `,"time":`...)
	if isPlainMilliseconds(e.Time) {
		b = strconv.AppendInt(b, e.Time, 10)
	} else {
		b = appendString(b, time.UnixMilli(e.Time).UTC().Format(time.RFC3339Nano))
	}
	before, end := `,"fields":{`, "}\n"
	for i, f := range e.Fields {
		if slices.ContainsFunc(e.Fields[:i], func(g cepws.Field) bool { return g.Name == f.Name }) {
			continue
		}
		b = appendString(append(b, before...), f.Name)
		if f.Value == "" {
			b = append(b, ":null"...)
		} else {
			b = appendString(append(b, ':'), f.Value)
		}
		before, end = ",", "}}\n"
	}
	return append(b, end...)
}

func appendString(b []byte, s string) []byte {
	quoted, _ := json.Marshal(s) // a string never fails
	return append(b, quoted...)
}
