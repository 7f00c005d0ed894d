package rule

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"cepbench/cepws"
	"cepbench/internal/base/yamlfile"
)

// FromNode reads one rule from a YAML mapping. Its errors are recorded in the
// node's file, and the rule is then nil. A rule without a name takes the file's,
// and files named under `text` are read relative to it.
func FromNode(n *yamlfile.Node) *Rule {
	r, _ := fromNode(n, true)
	return r
}

// fromNode also returns the paths of the files under `text`.
func fromNode(n *yamlfile.Node, mayReadFiles bool) (*Rule, []string) {
	if !n.IsMap() {
		n.Errorf("expected a rule, with keys such as name and from")
		return nil, nil
	}
	before := n.File().ErrorCount()
	y := &yamlReader{file: n.File(), places: map[string]*yamlfile.Node{"": n}, failed: map[string]bool{}, mayReadFiles: mayReadFiles}
	c := y.rule(n)
	c.report = y.report
	c.check()
	if n.File().ErrorCount() > before {
		return nil, y.texts
	}
	return c.Rule, y.texts
}

// A yamlReader remembers where each part of a rule stood, for the checker's messages.
type yamlReader struct {
	file   *yamlfile.File
	places map[string]*yamlfile.Node
	failed map[string]bool // places that already have an error, which the checker would only repeat
	texts  []string        // the files read for `text`

	mayReadFiles bool
}

func (y *yamlReader) report(place, cause string) {
	if y.failed[place] {
		return
	}
	n := y.places[place]
	if n == nil {
		n = y.places[""]
	}
	n.Errorf("%s", cause)
}

// at calls read with n, unless n is absent, and remembers n as the node of that place.
func (y *yamlReader) at(place string, n *yamlfile.Node, read func(*yamlfile.Node)) {
	if n == nil {
		return
	}
	before := y.file.ErrorCount()
	read(n)
	y.places[place], y.failed[place] = n, y.file.ErrorCount() > before
}

func (y *yamlReader) rule(n *yamlfile.Node) *checker {
	m := n.Map("name", "fields", "types", "all", "sequence", "within", "from", "where", "window",
		"by", "emit", "having", "text", "outputs")
	r := &Rule{Name: stem(y.file.Name)}
	c := &checker{Rule: r}
	read := func(key string, read func(*yamlfile.Node)) { y.at(key, m.Get(key), read) }
	read("name", func(n *yamlfile.Node) { r.Name = n.Text() })
	read("fields", func(n *yamlfile.Node) { c.fields = readFields(n) })
	read("types", func(n *yamlfile.Node) { r.Types = readTypes(n) })
	read("all", func(n *yamlfile.Node) { r.All = y.steps("all", n) })
	read("sequence", func(n *yamlfile.Node) { r.Sequence = y.steps("sequence", n) })
	read("within", func(n *yamlfile.Node) { r.Within = readSpan(n) })
	read("from", func(n *yamlfile.Node) { r.From = n.Text() })
	read("where", func(n *yamlfile.Node) { r.Where = readExpr(n) })
	read("window", func(n *yamlfile.Node) { r.Window = readWindow(n) })
	read("by", func(n *yamlfile.Node) { r.By = n.Text() })
	read("emit", func(n *yamlfile.Node) { r.Emit, r.EmitAll = y.emit(n, r.Steps()) })
	read("having", func(n *yamlfile.Node) { r.Having = readExpr(n) })
	read("text", func(n *yamlfile.Node) { r.Text = y.text(n) })
	read("outputs", func(n *yamlfile.Node) { r.Outputs = n.Texts() })
	return c
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

func readFields(n *yamlfile.Node) (fields []cepws.FieldDecl) {
	for _, e := range n.Entries() {
		t := cepws.String
		if !e.Value.IsNull() {
			t = cepws.FieldType(e.Value.Enum("string", "int", "float", "bool"))
		}
		fields = append(fields, cepws.FieldDecl{Name: e.Key, Type: t})
	}
	return fields
}

func readTypes(n *yamlfile.Node) (types []cepws.EventType) {
	for _, e := range n.Entries() {
		types = append(types, cepws.EventType{Name: e.Key, Fields: readFields(e.Value)})
	}
	return types
}

func readSpan(n *yamlfile.Node) int64 {
	d := n.Duration()
	if d%time.Millisecond != 0 {
		n.Errorf("event time counts whole milliseconds, which %s is not", n.Text())
	}
	return d.Milliseconds()
}

func readExpr(n *yamlfile.Node) *Expr {
	text := n.Text()
	if !n.IsScalar() {
		return unchecked
	}
	e, err := parseExpr(text)
	if err != nil {
		n.Errorf("%v", err)
		return unchecked
	}
	return e
}

// steps reads a pattern. A step may be just its type, which is also its default name.
func (y *yamlReader) steps(form string, list *yamlfile.Node) []Step {
	steps := []Step{}
	for i, item := range list.List() {
		var s Step
		place := fmt.Sprintf("%s[%d]", form, i)
		y.at(place, item, func(n *yamlfile.Node) {
			if n.IsScalar() {
				s = Step{As: n.Text(), Type: n.Text()}
				return
			}
			m := n.Map("as", "type", "where", "absent")
			s = Step{As: m.Get("as").Text(), Type: m.Need("type").Text(), Absent: m.Get("absent").Bool()}
			if s.As == "" {
				s.As = s.Type
			}
			y.at(place+".where", m.Get("where"), func(n *yamlfile.Node) { s.Where = readExpr(n) })
		})
		steps = append(steps, s)
	}
	return steps
}

func readWindow(n *yamlfile.Node) *Window {
	if !n.IsMap() {
		n.Errorf("expected a kind and a size, such as {sliding: 2m} or {last: 100}")
		return &Window{}
	}
	m := n.Map("sliding", "last", "tumbling", "hopping", "every")
	w := &Window{Every: readSpan(m.Get("every"))}
	for _, kind := range []WindowKind{Sliding, Last, Tumbling, Hopping} {
		switch size := m.Get(string(kind)); {
		case size == nil:
		case w.Kind != "":
			n.Errorf("a window is either %s or %s", w.Kind, kind)
		case kind == Last:
			w.Kind, w.Size = kind, size.Int(1, maxLast)
		default:
			w.Kind, w.Size = kind, readSpan(size)
		}
	}
	return w
}

// emit reads "*", names with their expressions, or a list of fields.
func (y *yamlReader) emit(n *yamlfile.Node, steps []Step) (outputs []Output, all bool) {
	add := func(name string, value *yamlfile.Node) {
		y.at(fmt.Sprintf("emit[%d]", len(outputs)), value, func(value *yamlfile.Node) {
			e := readExpr(value)
			if !n.IsMap() {
				name = e.Field
				if e.Step != "" && !hasStep(steps, e.Step) {
					name = e.Step + "." + e.Field
				}
				if e.Op != Ref && e != unchecked {
					value.Errorf("this output needs a name, as in emit: {total: %s}", value.Text())
				}
			}
			outputs = append(outputs, Output{name, e})
		})
	}
	switch {
	case n.IsScalar() && n.Text() == "*":
		return nil, true
	case n.IsMap():
		for _, e := range n.Entries() {
			add(e.Key, e.Value)
		}
	default:
		for _, item := range n.List() {
			add("", item)
		}
	}
	return outputs, false
}

func (y *yamlReader) text(n *yamlfile.Node) map[string]string {
	texts := map[string]string{}
	for _, e := range n.Entries() {
		language, text := strings.ToLower(e.Key), e.Value.Text()
		if namesFile(language, text) {
			if !y.mayReadFiles {
				e.Value.Errorf("a deployed rule cannot name a file; give the text itself")
				continue
			}
			path := filepath.FromSlash(text)
			if !filepath.IsAbs(path) {
				path = filepath.Join(filepath.Dir(y.file.Name), path)
			}
			y.texts = append(y.texts, path)
			var err error
			if text, err = yamlfile.ReadText(path); err != nil {
				e.Value.Errorf("%v", err)
				continue
			}
		}
		if e.Value.IsScalar() && strings.TrimSpace(text) == "" {
			e.Value.Errorf("the text is empty")
		}
		texts[language] = text
	}
	return texts
}

// namesFile reports whether a value under `text` is the path of a file, rather than the text itself.
func namesFile(language, value string) bool {
	return value != "" && !strings.Contains(value, "\n") &&
		(!strings.ContainsFunc(value, unicode.IsSpace) || strings.HasSuffix(strings.ToLower(value), "."+language))
}
