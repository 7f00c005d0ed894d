package rule

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"cepbench/cepws"
	"cepbench/internal/base/yamlfile"
)

// Format writes r as a YAML document that Parse reads back as the same rule. Text
// in engines' own languages is written inline, so the document stands alone.
func Format(r *Rule) string {
	var b strings.Builder
	line := func(key, value string) {
		if value != "" {
			fmt.Fprintf(&b, "%s: %s\n", key, value)
		}
	}
	line("name", yamlText(r.Name))
	formatTypes(&b, r)
	formatSteps(&b, "all", r.All)
	formatSteps(&b, "sequence", r.Sequence)
	line("from", yamlText(r.From))
	line("where", yamlExpr(r.Where))
	line("window", formatWindow(r.Window))
	line("by", yamlText(r.By))
	if r.Within != 0 {
		line("within", formatSpan(r.Within))
	}
	if r.EmitAll {
		line("emit", `"*"`)
	} else if len(r.Emit) > 0 {
		b.WriteString("emit:\n")
	}
	for _, out := range r.Emit {
		line("  "+yamlText(out.Name), yamlExpr(out.Expr))
	}
	line("having", yamlExpr(withOutputNames(r.Having, r.Emit)))
	if len(r.Text) > 0 {
		b.WriteString("text:\n")
	}
	for _, language := range slices.Sorted(maps.Keys(r.Text)) {
		text := r.Text[language]
		if namesFile(language, text) {
			text += "\n"
		}
		line("  "+yamlText(language), strconv.Quote(text))
	}
	if len(r.Outputs) > 0 {
		b.WriteString("outputs:\n")
	}
	for _, name := range r.Outputs {
		fmt.Fprintf(&b, "  - %s\n", yamlText(name))
	}
	return b.String()
}

// withOutputNames undoes the expansion of names in having. Without that, a field
// hidden by an output of its name would be expanded twice.
func withOutputNames(e *Expr, outputs []Output) *Expr {
	if e == nil || e.Op == Literal {
		return e
	}
	for _, out := range outputs {
		if reflect.DeepEqual(e, out.Expr) {
			return &Expr{Op: Ref, Field: out.Name}
		}
	}
	if e.Op.IsAggregate() {
		return e
	}
	named := *e
	named.Args = nil
	for _, arg := range e.Args {
		named.Args = append(named.Args, withOutputNames(arg, outputs))
	}
	return &named
}

func formatTypes(b *strings.Builder, r *Rule) {
	if len(r.Types) == 0 {
		return
	}
	first := r.Types[0].Fields
	if r.Text == nil && !slices.ContainsFunc(r.Types, func(t cepws.EventType) bool { return !slices.Equal(t.Fields, first) }) {
		if len(first) > 0 {
			fmt.Fprintf(b, "fields: %s\n", formatFields(first))
		}
		return
	}
	b.WriteString("types:\n")
	for _, t := range r.Types {
		// A caller may have cut steps from the rule, and Parse refuses unread types.
		if r.Text != nil || r.reads(t.Name) {
			fmt.Fprintf(b, "  %s: %s\n", yamlText(t.Name), formatFields(t.Fields))
		}
	}
}

func formatFields(fields []cepws.FieldDecl) string {
	var pairs []string
	for _, f := range fields {
		pairs = append(pairs, yamlText(f.Name)+": "+string(f.Type))
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}

func formatSteps(b *strings.Builder, key string, steps []Step) {
	if steps != nil {
		fmt.Fprintf(b, "%s:\n", key)
	}
	for _, s := range steps {
		fmt.Fprintf(b, "  - as: %s\n    type: %s\n", yamlText(s.As), yamlText(s.Type))
		if s.Where != nil {
			fmt.Fprintf(b, "    where: %s\n", yamlExpr(s.Where))
		}
		if s.Absent {
			b.WriteString("    absent: true\n")
		}
	}
}

func formatWindow(w *Window) string {
	switch {
	case w == nil:
		return ""
	case w.Kind == Last:
		return fmt.Sprintf("{last: %d}", w.Size)
	case w.Kind == Hopping:
		return fmt.Sprintf("{hopping: %s, every: %s}", formatSpan(w.Size), formatSpan(w.Every))
	}
	return fmt.Sprintf("{%s: %s}", w.Kind, formatSpan(w.Size))
}

func formatSpan(ms int64) string {
	return yamlfile.FormatDuration(time.Duration(ms) * time.Millisecond)
}

var (
	plainText = regexp.MustCompile(`^\pL[\pL\pN_.-]*$`)
	plainExpr = regexp.MustCompile(`^[\pL(][\pL\pN_ .()"<>=!+*/-]*$`)
)

// yamlText writes a name as a YAML value or key. "" stays "".
func yamlText(text string) string {
	if text == "" || plainText.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}

// yamlExpr writes an expression as the last thing on a line. nil is "".
func yamlExpr(e *Expr) string {
	if e == nil {
		return ""
	}
	text := e.String()
	if plainExpr.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// String writes e in the rule language, with only the brackets that it needs.
func (e *Expr) String() string {
	switch {
	case e.Op == Literal && e.Type == cepws.String:
		return `"` + strings.ReplaceAll(e.Value, `"`, `""`) + `"`
	case e.Op == Literal:
		return e.Value
	case e.Op == Ref && e.Step != "":
		return quoteName(e.Step) + "." + quoteName(e.Field)
	case e.Op == Ref:
		return quoteName(e.Field)
	case e.Op == Count:
		return "count()"
	case e.Op.IsAggregate():
		return fmt.Sprintf("%s(%s)", e.Op, e.Args[0])
	case e.Op == Neg && e.Args[0].Op == Literal:
		return fmt.Sprintf("-(%s)", e.Args[0])
	case e.Op == Neg:
		return "-" + e.Args[0].atLevel(leafLevel)
	case e.Op == Not:
		return "not " + e.Args[0].atLevel(notLevel)
	case e.Op == IsNull:
		return e.Args[0].atLevel(sumLevel) + " is null"
	}
	level := e.level()
	left := level
	if level == compareLevel {
		left++
	}
	return fmt.Sprintf("%s %s %s", e.Args[0].atLevel(left), e.Op, e.Args[1].atLevel(level+1))
}

func (e *Expr) level() int {
	switch e.Op {
	case Not:
		return notLevel
	case IsNull:
		return compareLevel
	case Neg:
		return negLevel
	}
	if level, ok := binaryLevels[e.Op]; ok {
		return level
	}
	return leafLevel
}

func (e *Expr) atLevel(level int) string {
	if e.level() < level {
		return "(" + e.String() + ")"
	}
	return e.String()
}

func quoteName(name string) string {
	if name != "" && wordPattern.FindString(name) == name && !keywords[strings.ToLower(name)] {
		return name
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}
