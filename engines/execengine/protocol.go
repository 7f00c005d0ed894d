package execengine

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cepbench/cepws"
)

// A request is one line to the program. A list that belongs to its Op is written even
// when it is empty, so that a program needs no special case.
type request struct {
	Op string `json:"op"`

	Name     string                                `json:"name,omitzero"`
	Language string                                `json:"language,omitzero"`
	Text     *string                               `json:"text,omitzero"`
	Types    map[string]map[string]cepws.FieldType `json:"types,omitzero"`
	Outputs  []string                              `json:"outputs,omitzero"`

	Events          []event `json:"events,omitzero"`
	CompleteThrough *int64  `json:"complete_through,omitzero"`
}

type event struct {
	Type   string            `json:"type"`
	ID     *string           `json:"id"`
	Time   int64             `json:"time"`
	Seq    int64             `json:"seq"`
	Fields map[string]string `json:"fields"`
}

func deployRequest(rule cepws.Rule) request {
	r := request{
		Op: "deploy", Name: rule.Name, Language: rule.Language, Text: &rule.Text,
		Types: map[string]map[string]cepws.FieldType{}, Outputs: append([]string{}, rule.Outputs...),
	}
	for _, t := range rule.Types {
		r.Types[t.Name] = map[string]cepws.FieldType{}
		for _, f := range t.Fields {
			r.Types[t.Name][f.Name] = f.Type
		}
	}
	return r
}

func eventsRequest(batch cepws.Batch) request {
	r := request{Op: "events", Events: make([]event, len(batch.Events)), CompleteThrough: new(max(batch.CompleteThrough, -1))}
	for i := range batch.Events {
		e := &batch.Events[i]
		r.Events[i] = event{Type: e.Type, Time: e.Time, Seq: e.Seq, Fields: make(map[string]string, len(e.Fields))}
		if e.ID != "" {
			r.Events[i].ID = &e.ID
		}
		for _, f := range slices.Backward(e.Fields) { // so that the first of a name counts
			r.Events[i].Fields[f.Name] = f.Value
			if f.Value == "" {
				delete(r.Events[i].Fields, f.Name)
			}
		}
	}
	return r
}

// A reply is one line from the program: a result, or the end of an answer.
type reply struct {
	Rule   string            `json:"rule"`
	Output string            `json:"output"`
	Time   *int64            `json:"time"`
	Key    scalar            `json:"key"`
	Events []int64           `json:"events"`
	Fields map[string]scalar `json:"fields"`

	Done  bool    `json:"done"`
	Error *string `json:"error"`

	Name      string            `json:"name"`
	Version   scalar            `json:"version"`
	Languages []string          `json:"languages"`
	Features  []string          `json:"features"`
	Settings  map[string]scalar `json:"settings"`
}

// A scalar is a JSON string, number or boolean as text, and null as "".
type scalar string

func (s *scalar) UnmarshalJSON(text []byte) error {
	switch text[0] {
	case '{', '[':
		return errors.New("a key or a field's value is a string, a number, a boolean or null")
	case '"', 'n':
		return json.Unmarshal(text, (*string)(s))
	}
	*s = scalar(text)
	return nil
}

// readReply refuses an unknown member, because a misspelt one would lose data silently.
func readReply(line []byte) (*reply, error) {
	if line[0] != '{' || !json.Valid(line) {
		return nil, errors.New("stdout is for one JSON object a line; write anything else to stderr")
	}
	r, decoder := new(reply), json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	var mistyped *json.UnmarshalTypeError
	err := decoder.Decode(r)
	_, unnamed := r.Fields[""]
	ends := r.Done || r.Error != nil
	switch {
	case errors.As(err, &mistyped):
		return nil, fmt.Errorf("%s cannot be a JSON %s; time is a whole number, events a list of them, and fields an object", mistyped.Field, mistyped.Value)
	case err != nil:
		return nil, fmt.Errorf("%s; a result has rule, time, key, events, fields and output", strings.TrimPrefix(err.Error(), "json: "))
	case ends == (r.Rule != ""):
		return nil, errors.New(`a line is either a result, which names its "rule", or the end of an answer: {"done": true} or {"error": "why"}`)
	case unnamed:
		return nil, errors.New("a field's name is empty")
	}
	return r, nil
}

func (r *reply) result() cepws.Result {
	result := cepws.Result{Rule: r.Rule, Output: r.Output, Time: cepws.NoTime, Key: string(r.Key), Events: r.Events, Fields: sortedFields(r.Fields)}
	if r.Time != nil {
		result.Time = *r.Time
	}
	return result
}

// sortedFields leaves out nulls.
func sortedFields(values map[string]scalar) (fields []cepws.Field) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if values[name] != "" {
			fields = append(fields, cepws.Field{Name: name, Value: string(values[name])})
		}
	}
	return fields
}
