package oracle

import (
	"cepbench/cepws"
	"cepbench/internal/lang/rule"
)

// A filter is `from` without a window.
type filter struct{ *Oracle }

func (filter) advance(int64) {}

func (f filter) add(e *event, key string, raw *cepws.Event) {
	s := scope{events: []*event{e}}
	if e.eventType.Name != f.rule.From || !s.holds(f.rule.Where) {
		return
	}
	result := f.result(e.time, key, s)
	if f.rule.EmitAll {
		result.Fields = f.copyFields(raw)
	}
	f.emit(result)
}

func (f filter) copyFields(e *cepws.Event) (fields []cepws.Field) {
	seen := map[string]bool{}
	for _, field := range e.Fields {
		v := rule.ParseValue(f.rule.OutputType(field.Name), field.Value)
		if v != nil && !seen[field.Name] && rule.Copied(field.Name) {
			fields = append(fields, cepws.Field{Name: field.Name, Value: rule.FormatValue(v)})
		}
		seen[field.Name] = true
	}
	return fields
}
