package contract

import (
	"cmp"
	"slices"

	"cepbench/cepws"
	"cepbench/internal/wire/soap"
)

// Deploy is a request.
type Deploy struct {
	Name     string      `xml:"name"`
	Language string      `xml:"language"`
	Text     string      `xml:"text"`
	Types    []eventType `xml:"eventType"`
	Outputs  []string    `xml:"output"`
}

type eventType struct {
	Name   string      `xml:"name"`
	Fields []fieldDecl `xml:"field"`
}

type fieldDecl struct {
	Name string          `xml:"name"`
	Type cepws.FieldType `xml:"type,omitempty"`
}

// NewDeploy returns the request for a rule.
func NewDeploy(r cepws.Rule) *Deploy {
	d := &Deploy{Name: r.Name, Language: r.Language, Text: r.Text, Outputs: r.Outputs}
	for _, t := range r.Types {
		wire := eventType{Name: t.Name}
		for _, f := range t.Fields {
			wire.Fields = append(wire.Fields, fieldDecl(f))
		}
		d.Types = append(d.Types, wire)
	}
	return d
}

// Rule checks the request and returns its rule.
func (d *Deploy) Rule() (cepws.Rule, error) {
	r := cepws.Rule{Name: d.Name, Language: d.Language, Text: d.Text, Outputs: d.Outputs}
	if d.Name == "" {
		return r, soap.Refuse("Deploy: the rule's name is empty")
	}
	seen := map[string]bool{"": true}
	for _, wire := range d.Types {
		if seen[wire.Name] {
			return r, soap.Refuse("Deploy: the event type's name %q is empty or repeated", wire.Name)
		}
		seen[wire.Name] = true
		t, err := wire.checked()
		if err != nil {
			return r, err
		}
		r.Types = append(r.Types, t)
	}
	return r, nil
}

func (wire eventType) checked() (cepws.EventType, error) {
	t := cepws.EventType{Name: wire.Name}
	seen := map[string]bool{"": true}
	for _, f := range wire.Fields {
		if seen[f.Name] {
			return t, soap.Refuse("Deploy: the field name %q of %q is empty or repeated", f.Name, t.Name)
		}
		seen[f.Name] = true
		f.Type = cmp.Or(f.Type, cepws.String)
		if !slices.Contains([]cepws.FieldType{cepws.String, cepws.Int, cepws.Float, cepws.Bool}, f.Type) {
			return t, soap.Refuse("Deploy: the field %q has the type %q; the types are string, int, float and bool", f.Name, f.Type)
		}
		t.Fields = append(t.Fields, cepws.FieldDecl(f))
	}
	return t, nil
}
