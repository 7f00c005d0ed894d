package rule

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"cepbench/cepws"
	"cepbench/internal/base/yamlfile"
)

// The neutral language. It is public: docs/rules.md describes it.
type (
	neutralRule struct {
		Name     string          `json:"name"`
		Types    []neutralType   `json:"types"`
		By       string          `json:"by,omitempty"`
		All      []neutralStep   `json:"all,omitempty"`
		Sequence []neutralStep   `json:"sequence,omitempty"`
		Within   int64           `json:"within_ms,omitempty"`
		From     string          `json:"from,omitempty"`
		Where    *neutralExpr    `json:"where,omitempty"`
		Window   *neutralWindow  `json:"window,omitempty"`
		Having   *neutralExpr    `json:"having,omitempty"`
		Emit     []neutralOutput `json:"emit,omitempty"`
		EmitAll  bool            `json:"emit_all,omitempty"`
	}
	neutralType struct {
		Name   string         `json:"name"`
		Fields []neutralField `json:"fields"`
	}
	neutralField struct {
		Name string          `json:"name"`
		Type cepws.FieldType `json:"type"`
	}
	neutralStep struct {
		As     string       `json:"as"`
		Type   string       `json:"type"`
		Where  *neutralExpr `json:"where,omitempty"`
		Absent bool         `json:"absent,omitempty"`
	}
	neutralWindow struct {
		Kind  WindowKind `json:"kind"`
		Size  int64      `json:"size"`
		Every int64      `json:"every,omitempty"`
	}
	neutralOutput struct {
		Name string       `json:"name"`
		Expr *neutralExpr `json:"expr"`
	}
	neutralExpr struct {
		Op    Op              `json:"op"`
		Type  cepws.FieldType `json:"type"`
		Args  []neutralExpr   `json:"args,omitempty"`
		Step  string          `json:"step,omitempty"`
		Field string          `json:"field,omitempty"`
		Value any             `json:"value,omitempty"` // string, json.Number or bool
	}
)

const maxNeutralBytes = 4 << 20

// MarshalNeutral writes r in the neutral language, without its Text and Outputs.
func MarshalNeutral(r *Rule) string {
	n := neutralRule{
		Name: r.Name, By: r.By, All: marshalSteps(r.All), Sequence: marshalSteps(r.Sequence), Within: r.Within,
		From: r.From, Where: marshalExpr(r.Where), Window: (*neutralWindow)(r.Window), Having: marshalExpr(r.Having),
		EmitAll: r.EmitAll,
	}
	for _, t := range r.Types {
		if !r.reads(t.Name) {
			continue
		}
		fields := []neutralField{}
		for _, f := range t.Fields {
			fields = append(fields, neutralField(f))
		}
		n.Types = append(n.Types, neutralType{t.Name, fields})
	}
	for _, out := range r.Emit {
		n.Emit = append(n.Emit, neutralOutput{out.Name, marshalExpr(out.Expr)})
	}
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(n); err != nil {
		panic(err) // a checked rule's numbers are all JSON numbers
	}
	return strings.TrimSpace(b.String())
}

func marshalSteps(steps []Step) (out []neutralStep) {
	for _, s := range steps {
		out = append(out, neutralStep{s.As, s.Type, marshalExpr(s.Where), s.Absent})
	}
	return out
}

func marshalExpr(e *Expr) *neutralExpr {
	if e == nil {
		return nil
	}
	n := &neutralExpr{Op: e.Op, Type: e.Type, Step: e.Step, Field: e.Field}
	for _, arg := range e.Args {
		n.Args = append(n.Args, *marshalExpr(arg))
	}
	if e.Op == Literal && numeric(e) {
		n.Value = json.Number(e.Value)
	} else if e.Op == Literal {
		n.Value = ParseValue(e.Type, e.Value)
	}
	return n
}

// ParseNeutral reads a rule in the neutral language, and checks it as fully as one
// in YAML. It reads no file.
func ParseNeutral(text string) (*Rule, error) {
	n, err := decodeNeutral(text)
	if err != nil {
		return nil, fmt.Errorf("not a rule in the neutral language (docs/rules.md): %w", err)
	}
	r := &Rule{
		Name: n.Name, By: n.By, All: unmarshalSteps(n.All), Sequence: unmarshalSteps(n.Sequence), Within: n.Within,
		From: n.From, Where: n.Where.expr(), Window: (*Window)(n.Window), Having: n.Having.expr(), EmitAll: n.EmitAll,
	}
	for _, t := range n.Types {
		var fields []cepws.FieldDecl
		for _, f := range t.Fields {
			fields = append(fields, cepws.FieldDecl(f))
		}
		r.Types = append(r.Types, cepws.EventType{Name: t.Name, Fields: fields})
	}
	for _, out := range n.Emit {
		r.Emit = append(r.Emit, Output{out.Name, out.Expr.expr()})
	}
	file := &yamlfile.File{Name: "neutral rule"}
	c := checker{Rule: r, report: func(place, cause string) {
		file.Errorf(0, "%s", strings.TrimPrefix(place+": "+cause, ": "))
	}}
	c.check()
	if file.ErrorCount() > 0 {
		return nil, file.Err()
	}
	return r, nil
}

func decodeNeutral(text string) (n neutralRule, err error) {
	if len(text) > maxNeutralBytes {
		return n, errors.New("it is larger than the limit of 4 MiB")
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	decoder.UseNumber()
	if err := decoder.Decode(&n); err != nil {
		return n, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return n, errors.New("text follows the JSON object")
	}
	return n, nil
}

func unmarshalSteps(steps []neutralStep) (out []Step) {
	for _, s := range steps {
		out = append(out, Step{s.As, s.Type, s.Where.expr(), s.Absent})
	}
	return out
}

func (n *neutralExpr) expr() *Expr {
	if n == nil {
		return nil
	}
	e := &Expr{Op: n.Op, Type: n.Type, Step: n.Step, Field: n.Field}
	for i := range n.Args {
		e.Args = append(e.Args, n.Args[i].expr())
	}
	var spelled cepws.FieldType
	switch v := n.Value.(type) {
	case string:
		e.Value, spelled = v, cepws.String
	case bool:
		e.Value, spelled = FormatValue(v), cepws.Bool
	case json.Number:
		e.Value, spelled = v.String(), number(v.String()).Type
	}
	if e.Op == Literal && (e.Type == "" || spelled == "") {
		e.Type = spelled
	}
	return e
}
