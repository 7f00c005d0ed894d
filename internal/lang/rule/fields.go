package rule

import (
	"slices"
	"strings"

	"cepbench/cepws"
)

// FieldType returns the type of a field in events of one type. A field that is
// not declared is a string.
func (r *Rule) FieldType(eventType, field string) cepws.FieldType {
	for _, t := range r.Types {
		if t.Name == eventType {
			if i := fieldIndex(t.Fields, field); i >= 0 {
				return t.Fields[i].Type
			}
		}
	}
	return cepws.String
}

func fieldIndex(fields []cepws.FieldDecl, name string) int {
	return slices.IndexFunc(fields, func(f cepws.FieldDecl) bool { return f.Name == name })
}

// OutputType returns the type of a field in the rule's results. It is String for a
// name that the rule does not emit, and so for every field of a TextOnly rule.
func (r *Rule) OutputType(name string) cepws.FieldType {
	if r.EmitAll {
		return r.FieldType(r.From, name)
	}
	for _, out := range r.Emit {
		if out.Name == name {
			return out.Expr.Type
		}
	}
	return cepws.String
}

// Copied reports whether `emit: "*"` copies a field of this name.
func Copied(field string) bool { return field != IDField && !reserved(field) }

// reserved reports whether name is a column that rules in engines' own languages
// see or output beside the fields.
func reserved(name string) bool {
	if digits, ok := strings.CutPrefix(name, "_seq"); ok {
		return strings.Trim(digits, "0123456789") == ""
	}
	return name == "_time" || name == "_id" || name == "_key"
}

// WithFields returns a copy of an EmitAll rule that also declares the named fields,
// as strings, since an engine with its own language sees only declared fields. Any
// other rule is returned as it is.
func (r *Rule) WithFields(names []string) *Rule {
	if !r.EmitAll {
		return r
	}
	wider := *r
	wider.Types = slices.Clone(r.Types)
	t := &wider.Types[0]
	t.Fields = slices.Clone(t.Fields)
	for _, name := range names {
		if Copied(name) && nameProblem(name) == "" && fieldIndex(t.Fields, name) < 0 {
			t.Fields = append(t.Fields, cepws.FieldDecl{Name: name, Type: cepws.String})
		}
	}
	return &wider
}

// reads reports whether From or a step takes events of this type. Types may list
// more, for the rule's Text.
func (r *Rule) reads(eventType string) bool {
	return eventType == r.From || slices.ContainsFunc(r.Steps(), func(s Step) bool { return s.Type == eventType })
}

// ReadTypes returns Types without the fields that are declared but never read. Those are
// common, because `fields` declares a field for every type. A rule with a Text keeps
// all its fields, since we cannot tell which ones the text reads.
func (r *Rule) ReadTypes() []cepws.EventType {
	if r.EmitAll || r.Text != nil {
		return r.Types
	}
	typeOf := map[string]string{"": r.From} // by step
	for _, s := range r.Steps() {
		typeOf[s.As] = s.Type
	}
	read := map[[2]string]bool{}
	for _, root := range r.Exprs() {
		root.Walk(func(e *Expr) { read[[2]string{typeOf[e.Step], e.Field}] = true })
	}
	types := slices.Clone(r.Types)
	for i, t := range types {
		types[i].Fields = slices.DeleteFunc(slices.Clone(t.Fields), func(f cepws.FieldDecl) bool {
			return f.Name != r.By && !read[[2]string{t.Name, f.Name}]
		})
	}
	return types
}
