package rule

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"cepbench/cepws"
)

// A checker turns a rule as it was written, in YAML or JSON, into a checked one.
type checker struct {
	*Rule

	// fields are declared for every event type that does not declare them itself.
	fields []cepws.FieldDecl

	// report records an error. Its place is a path such as "sequence[1].where", or ""
	// for the whole rule.
	report func(place, cause string)
}

func (c *checker) failf(place, format string, args ...any) {
	c.report(place, fmt.Sprintf(format, args...))
}

// nameProblem says what is wrong with a name, or "".
func nameProblem(name string) string {
	switch {
	case name == "":
		return "a name is missing or empty"
	case len(name) > maxNameBytes:
		return fmt.Sprintf("the name %.20q… is longer than the limit of %d bytes", name, maxNameBytes)
	case !printable(name):
		return fmt.Sprintf("the name %q has a control character", name)
	}
	return ""
}

// printable reports whether XML carries text unchanged, in any place.
func printable(text string) bool {
	return utf8.ValidString(text) &&
		!strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) || r == 0xFFFE || r == 0xFFFF })
}

func (c *checker) name(place, name string) {
	if problem := nameProblem(name); problem != "" {
		c.report(place, problem)
	}
}

func (c *checker) fieldName(place, name string) {
	c.name(place, name)
	if reserved(name) {
		c.failf(place, "the name %s is reserved; so are _seq, _time, _id, _key, _seq1, _seq2 and so on", name)
	}
}

func (c *checker) check() {
	c.name("name", c.Name)
	if !c.form() {
		return
	}
	c.types()
	c.key()
	if c.Steps() != nil {
		c.pattern()
	} else if c.From != "" {
		c.window()
		c.Where = c.condition(c.Where, scope{place: "where"})
	}
	c.outputs()
	for _, t := range c.Types {
		if len(t.Fields) > maxFields {
			c.failf("", "event type %q passes the limit of 1,000 fields", t.Name)
		}
	}
}

// form checks that the keys belong together, and reports whether the rest can be checked.
func (c *checker) form() bool {
	pattern, from := c.Steps() != nil, c.From != ""
	switch {
	case c.All != nil && c.Sequence != nil || pattern && from:
		c.failf("", "a rule takes only one of all, sequence and from")
		return false
	case !pattern && !from && len(c.Text) == 0:
		c.failf("", "a rule needs one of all, sequence and from")
		return false
	case len(c.Steps()) > maxSteps || len(c.Types) > maxFields || len(c.Emit) > maxFields:
		c.failf("", "the rule passes the limit of %d steps, 1,000 event types or 1,000 outputs", maxSteps)
		return false
	}
	for _, key := range []struct {
		name        string
		given, fits bool
		needs       string
	}{
		{"by", c.By != "", pattern || from, "all, sequence or from"},
		{"emit", c.Emit != nil || c.EmitAll, pattern || from, "all, sequence or from"},
		{"within", c.Within != 0, pattern, "all or sequence; from takes a window"},
		{"where", c.Where != nil, from, "from; in a pattern each step has its own where"},
		{"window", c.Window != nil, from, "from; a pattern takes within"},
		{"having", c.Having != nil, from && c.Window != nil, "a window; use where to filter events"},
		{"outputs", c.Outputs != nil, len(c.Text) > 0, "text; use emit for a result's fields"},
		{"fields", c.fields != nil, pattern || from || c.Types != nil, "event types; declare them under types"},
	} {
		if key.given && !key.fits {
			c.failf(key.name, "this key needs %s", key.needs)
		}
	}
	return true
}

// types orders Types by first use, and gives each its declared fields.
func (c *checker) types() {
	var names []string
	if c.From != "" {
		c.name("from", c.From)
		names = append(names, c.From)
	}
	for _, s := range c.Steps() {
		if !slices.Contains(names, s.Type) {
			names = append(names, s.Type)
		}
	}
	declared := map[string][]cepws.FieldDecl{}
	for _, t := range c.Types {
		c.name("types", t.Name)
		if _, repeated := declared[t.Name]; repeated {
			c.failf("types", "event type %q is declared twice", t.Name)
		} else if !slices.Contains(names, t.Name) {
			if len(c.Text) == 0 {
				c.failf("types", "the rule reads no event of type %q", t.Name)
			}
			names = append(names, t.Name)
		}
		declared[t.Name] = c.declarations("types", t.Fields)
	}
	common := c.declarations("fields", c.fields)
	c.Types = nil
	for _, name := range names {
		fields := declared[name]
		for _, f := range common {
			if fieldIndex(fields, f.Name) < 0 {
				fields = append(fields, f)
			}
		}
		c.Types = append(c.Types, cepws.EventType{Name: name, Fields: fields})
	}
}

var fieldTypes = []cepws.FieldType{cepws.String, cepws.Int, cepws.Float, cepws.Bool}

// declarations checks fields, and returns the valid ones other than the ID.
func (c *checker) declarations(place string, fields []cepws.FieldDecl) (valid []cepws.FieldDecl) {
	if len(fields) > maxFields {
		c.failf(place, "more than the limit of 1,000 fields are declared")
		return nil
	}
	for _, f := range fields {
		c.fieldName(place, f.Name)
		switch {
		case !slices.Contains(fieldTypes, f.Type):
			c.failf(place, "field %q has the type %q; the types are string, int, float and bool", f.Name, f.Type)
		case fieldIndex(valid, f.Name) >= 0:
			c.failf(place, "field %q is declared twice", f.Name)
		case f.Name != IDField:
			valid = append(valid, f)
		case f.Type != cepws.String:
			c.failf(place, "id is the correlation ID, which is always a string")
		}
	}
	return valid
}

// use notes that the rule reads a field, and returns its type.
func (c *checker) use(place, eventType, field string) cepws.FieldType {
	c.fieldName(place, field)
	for i := range c.Types {
		t := &c.Types[i]
		if t.Name == eventType && field != IDField && len(t.Fields) <= maxFields && fieldIndex(t.Fields, field) < 0 {
			t.Fields = append(t.Fields, cepws.FieldDecl{Name: field, Type: cepws.String})
		}
	}
	return c.FieldType(eventType, field)
}

// canonicalField returns IDField for "ID" or "Id", as a file's header may spell it, unless
// the rule declares a field with exactly that name. Any other name is unchanged.
func (c *checker) canonicalField(field string) string {
	declares := func(t cepws.EventType) bool { return fieldIndex(t.Fields, field) >= 0 }
	if strings.EqualFold(field, IDField) && !slices.ContainsFunc(c.Types, declares) {
		return IDField
	}
	return field
}

func (c *checker) key() {
	if c.By == "" || c.TextOnly() {
		return
	}
	c.By = c.canonicalField(c.By)
	t := c.use("by", c.Types[0].Name, c.By)
	if t == cepws.Float {
		c.failf("by", "a float cannot be a key; leave %q a string, or make it an int", c.By)
	}
	for _, s := range c.Steps() {
		if other := c.use("by", s.Type, c.By); other != t {
			c.failf("by", "%q is %s in one event type and %s in another", c.By, t, other)
		}
	}
}

func (c *checker) span(place string, ms int64) {
	if ms < 1 || ms > maxSpan {
		c.failf(place, "the length of time must be from 1ms to 36500d")
	}
}

func (c *checker) pattern() {
	steps, form := c.Steps(), "all"
	if c.All == nil {
		form = "sequence"
	}
	if len(steps) < 2 {
		c.failf(form, "a pattern needs at least two steps; use from for single events")
	}
	if c.Within == 0 {
		c.failf("within", "a pattern needs a time bound above zero, such as within: 30s")
	} else {
		c.span("within", c.Within)
	}
	for i := range steps {
		s, place := &steps[i], fmt.Sprintf("%s[%d]", form, i)
		c.name(place, s.Type)
		c.name(place, s.As)
		if slices.ContainsFunc(steps[:i], func(earlier Step) bool { return earlier.As == s.As }) {
			c.failf(place, "two steps are called %q; give each its own name with as", s.As)
		}
		if s.Absent && (c.All != nil || i < len(steps)-1) {
			c.failf(place, "only the last step of a sequence may be absent")
		}
		s.Where = c.condition(s.Where, scope{place: place + ".where", own: s, steps: steps[:i+1]})
	}
}

func (c *checker) window() {
	w := c.Window
	if w == nil {
		return
	}
	switch w.Kind {
	case Last:
		if w.Size < 1 || w.Size > maxLast {
			c.failf("window", "last takes from 1 to 10,000,000 events")
		}
	case Sliding, Tumbling, Hopping:
		c.span("window", w.Size)
	default:
		c.failf("window", "a window takes one of sliding, last, tumbling and hopping")
		return
	}
	switch {
	case w.Kind == Tumbling && (w.Every == 0 || w.Every == w.Size):
		w.Every = w.Size
	case w.Kind != Hopping:
		if w.Every != 0 {
			c.failf("window", "only a hopping window takes every")
		}
	case w.Every < 1 || w.Every > w.Size:
		c.failf("window", "a hopping window needs every, from 1ms to its own length")
	case (w.Size-1)/w.Every >= maxOverlap:
		c.failf("window", "an event would be in more than the limit of 10,000 windows; lengthen every")
	}
}

func (c *checker) outputs() {
	if c.TextOnly() {
		return
	}
	if c.EmitAll && (c.From == "" || c.Window != nil || c.Emit != nil) {
		c.failf("emit", `"*" copies the event of a filter; here, name the fields`)
	}
	s := scope{steps: c.Steps(), window: c.Window}
	named := map[string]*Expr{}
	for i := range c.Emit {
		out := &c.Emit[i]
		s.place = fmt.Sprintf("emit[%d]", i)
		c.fieldName(s.place, out.Name)
		if named[out.Name] != nil {
			c.failf(s.place, "two outputs are called %q", out.Name)
		}
		out.Expr = c.root(out.Expr, s)
		named[out.Name] = out.Expr
	}
	if c.Window != nil {
		s.place, s.outputs = "having", named
		c.Having = c.condition(c.Having, s)
	}
}
