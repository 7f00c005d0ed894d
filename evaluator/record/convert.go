package record

import "cepbench/cepws"

// NewResult returns r for reading. It shares r's Events.
func NewResult(r *cepws.Result) Result {
	out := Result{Rule: r.Rule, Output: r.Output, Key: r.Key, Events: r.Events, Fields: fieldMap(r.Fields)}
	if r.Time != cepws.NoTime {
		out.Time = new(r.Time)
	}
	return out
}

// NewEvent returns e for reading.
func NewEvent(e *cepws.Event) Event {
	return Event{Seq: e.Seq, Time: e.Time, Type: e.Type, ID: e.ID, Fields: fieldMap(e.Fields)}
}

func fieldMap(fields []cepws.Field) map[string]string {
	if len(fields) == 0 {
		return nil
	}
	m := make(map[string]string, len(fields))
	for _, f := range fields {
		m[f.Name] = cepws.Lookup(fields, f.Name)
	}
	return m
}
