package rule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cepbench/cepws"
	"cepbench/internal/base/yamlfile"
)

// A scope says what the names in an expression mean.
type scope struct {
	place   string
	steps   []Step           // the steps that it may name
	own     *Step            // the step of a bare name
	window  *Window          // set where aggregates are allowed
	outputs map[string]*Expr // checked; they hide fields of the same name
}

// unchecked replaces an expression whose error has been reported. It has no type, and
// its parents report no further error because of it.
var unchecked = &Expr{}

func (c *checker) condition(e *Expr, s scope) *Expr {
	if e == nil {
		return nil
	}
	e = c.root(e, s)
	if e.Type != "" && e.Type != cepws.Bool {
		c.failf(s.place, "expected a condition, but %s%s", describe(e), declareHint(cepws.Bool, e))
	}
	return e
}

func (c *checker) root(e *Expr, s scope) *Expr {
	if e == nil {
		c.failf(s.place, "an expression is missing")
		return unchecked
	}
	if withinLimits(e) {
		// The limits are checked again, because expr expands the names of outputs.
		e = c.expr(e, s)
		if withinLimits(e) {
			return e
		}
	}
	c.report(s.place, errTooLarge.Error())
	return unchecked
}

func withinLimits(root *Expr) bool {
	nodes := 0
	var fits func(e *Expr, depth int) bool
	fits = func(e *Expr, depth int) bool {
		nodes++
		return nodes <= maxNodes && depth <= maxDepth &&
			!slices.ContainsFunc(e.Args, func(arg *Expr) bool { return !fits(arg, depth+1) })
	}
	return fits(root, 1)
}

// expr returns e with its names resolved and its type set.
func (c *checker) expr(e *Expr, s scope) *Expr {
	if e == unchecked {
		return e
	}
	checked, err := c.node(e, s)
	if err == nil && e.Type != "" && checked.Type != "" && e.Type != checked.Type {
		err = fmt.Errorf("%s, not %s", describe(checked), e.Type)
	}
	if err != nil {
		c.report(s.place, err.Error())
		return unchecked
	}
	return checked
}

func (c *checker) node(e *Expr, s scope) (*Expr, error) {
	switch arity := e.Op.arity(); {
	case arity < 0:
		return nil, fmt.Errorf("unknown op %q", e.Op)
	case arity != len(e.Args):
		return nil, fmt.Errorf("op %q takes %d args, not %d", e.Op, arity, len(e.Args))
	case e.Op != Ref && (e.Step != "" || e.Field != ""):
		return nil, fmt.Errorf("op %q takes no step or field", e.Op)
	case e.Op != Literal && e.Value != "":
		return nil, fmt.Errorf("op %q takes no value", e.Op)
	case e.Op == Literal:
		return literal(e)
	case e.Op == Ref && c.Steps() != nil:
		return c.stepRef(c.asPath(e, s), s)
	case e.Op == Ref:
		return c.eventRef(c.asPath(e, s), s)
	case e.Op.IsAggregate() && s.window == nil:
		return nil, fmt.Errorf("%s() belongs in the emit or having of a rule with a window, outside other functions", e.Op)
	case e.Op.IsAggregate():
		s = scope{place: s.place}
	}
	checked := &Expr{Op: e.Op}
	for _, arg := range e.Args {
		checked.Args = append(checked.Args, c.expr(arg, s))
	}
	if slices.Contains(checked.Args, unchecked) {
		return unchecked, nil
	}
	var err error
	checked.Type, err = resultType(e.Op, checked.Args)
	return checked, err
}

// literal returns a literal with its value in canonical form.
// A float keeps a point or an exponent, so that any language reads it as a float.
func literal(e *Expr) (*Expr, error) {
	v := ParseValue(e.Type, e.Value)
	switch {
	case !slices.Contains(fieldTypes, e.Type):
		return nil, fmt.Errorf("a literal needs a value, and one of the types string, int, float and bool")
	case e.Value == "":
		return nil, fmt.Errorf("empty text is null, which equals nothing; write `is null` or `is not null`")
	case v == nil:
		return nil, fmt.Errorf("%.40s is no 64-bit %s", e.Value, e.Type)
	case !printable(e.Value):
		return nil, fmt.Errorf("the text %.40q has a control character", e.Value)
	}
	text := FormatValue(v)
	if e.Type == cepws.Float && !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return &Expr{Op: Literal, Type: e.Type, Value: text}, nil
}

// asPath turns a parsed a.b into the field "a.b" unless a is a step. In a pattern, a name that
// looks like a misspelt step stays one, and so an error, unless the rule declares the path.
func (c *checker) asPath(e *Expr, s scope) *Expr {
	if e.Step == "" || e.Type != "" || hasStep(c.Steps(), e.Step) {
		return e
	}
	path := &Expr{Op: Ref, Field: e.Step + "." + e.Field}
	declares := func(t cepws.EventType) bool { return fieldIndex(t.Fields, path.Field) >= 0 }
	resembles := func(step Step) bool { return yamlfile.Nearest(e.Step, []string{step.As, step.Type}) != "" }
	if c.Steps() == nil || slices.ContainsFunc(c.Types, declares) || s.own != nil && !slices.ContainsFunc(c.Steps(), resembles) {
		return path
	}
	return e
}

func hasStep(steps []Step, name string) bool {
	return slices.ContainsFunc(steps, func(step Step) bool { return step.As == name })
}

func (c *checker) eventRef(e *Expr, s scope) (*Expr, error) {
	field := c.canonicalField(e.Field)
	switch {
	case e.Step != "":
		return nil, fmt.Errorf("only a pattern has steps, but %s names one", e)
	case e.Type == "" && s.outputs[e.Field] != nil: // a typed Ref has been resolved to a field before
		return s.outputs[e.Field], nil
	case s.window != nil && s.window.Every > 0 && field != c.By:
		return nil, fmt.Errorf("a %s window has no single %s; outside a function, only the by field has a value", s.window.Kind, e)
	}
	return &Expr{Op: Ref, Type: c.use(s.place, c.From, field), Field: field}, nil
}

func (c *checker) stepRef(e *Expr, s scope) (*Expr, error) {
	step, field := s.own, c.canonicalField(e.Field)
	named := func(step Step) bool { return step.As == e.Step }
	i := slices.IndexFunc(s.steps, named)
	switch {
	case e.Step == "" && step != nil:
	case len(s.steps) == 0:
		return unchecked, nil
	case e.Step == "" && field == c.By:
		step = &s.steps[0]
	case e.Step == "":
		return nil, fmt.Errorf("say which step's %s, as in %s.%[1]s", e, quoteName(s.steps[0].As))
	case i >= 0:
		step = &s.steps[i]
	case slices.ContainsFunc(c.Steps(), named):
		return nil, fmt.Errorf("step %q is listed later; move this condition to its where", e.Step)
	default:
		var names []string
		for _, step := range s.steps {
			names = append(names, step.As)
		}
		return nil, fmt.Errorf("unknown step %q; %s (a path into an event may follow its step, as in %s.%s)",
			e.Step, yamlfile.Suggest(e.Step, names), quoteName(cmp.Or(s.own, &s.steps[0]).As), e)
	}
	if step.Absent && s.own == nil {
		return nil, fmt.Errorf("step %q is absent, so it has no fields", step.As)
	}
	return &Expr{Op: Ref, Type: c.use(s.place, step.Type, field), Step: step.As, Field: field}, nil
}

func numeric(e *Expr) bool { return e.Type == cepws.Int || e.Type == cepws.Float }

func resultType(op Op, args []*Expr) (cepws.FieldType, error) {
	switch op {
	case Count, CountDistinct:
		return cepws.Int, nil
	case IsNull:
		return cepws.Bool, nil
	case Eq, Ne, Lt, Le, Gt, Ge:
		return cepws.Bool, canCompare(op, args[0], args[1])
	case Min, Max:
		return args[0].Type, canCompare(op, args[0], args[0])
	case And, Or, Not:
		for _, arg := range args {
			if arg.Type != cepws.Bool {
				return "", fmt.Errorf("%q takes conditions, but %s%s", op, describe(arg), declareHint(cepws.Bool, arg))
			}
		}
		return cepws.Bool, nil
	}
	result := cepws.Int
	for _, arg := range args {
		if !numeric(arg) {
			return "", fmt.Errorf("%q takes numbers, but %s%s", op, describe(arg), declareHint(cepws.Float, arg))
		}
		if arg.Type == cepws.Float || op == Div || op == Avg {
			result = cepws.Float
		}
	}
	return result, nil
}

func canCompare(op Op, a, b *Expr) error {
	if a.Type != b.Type && (!numeric(a) || !numeric(b)) {
		return fmt.Errorf("cannot compare: %s and %s%s%s", describe(a), describe(b), declareHint(b.Type, a), declareHint(a.Type, b))
	}
	if a.Type == cepws.Bool && op != Eq && op != Ne {
		return fmt.Errorf("%q needs an order, but %s", op, describe(a))
	}
	return nil
}

func describe(e *Expr) string {
	if e.Type == cepws.Int {
		return fmt.Sprintf("%.80s is an int", e)
	}
	return fmt.Sprintf("%.80s is a %s", e, e.Type)
}

// declareHint helps with the usual cause of a type error, which is an undeclared field.
func declareHint(want cepws.FieldType, e *Expr) string {
	if e.Op != Ref || e.Type != cepws.String || e.Field == IDField {
		return ""
	}
	return fmt.Sprintf("; declare its type, as in fields: {%s: %s}", yamlText(e.Field), want)
}
