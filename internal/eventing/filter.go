package eventing

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/antchfx/xmlquery"
	"github.com/antchfx/xpath"
	"github.com/beevik/etree"

	"cepbench/internal/contract"
)

const (
	dialectXPath    = Namespace + "/Dialects/XPath10"
	dialectSimple   = "http://docs.oasis-open.org/wsn/t-1/TopicExpression/Simple"
	dialectConcrete = "http://docs.oasis-open.org/wsn/t-1/TopicExpression/Concrete"

	maxFilterBytes = 1024

	// Each last() or position() can double the library's copying of an XPath, which takes no steps.
	maxPositional = 4

	// An XPath may take baseSteps on a result, and stepsPerByte more for each of its bytes.
	baseSteps, stepsPerByte = 50_000, 10
)

// A Filter has a topic or an XPath. With neither it passes every result.
type Filter struct {
	Topic      string            `json:"topic,omitempty"` // a rule's name
	XPath      string            `json:"xpath,omitempty"`
	Namespaces map[string]string `json:"namespaces,omitempty"` // of the XPath, by prefix
}

func readFilter(e *etree.Element) (Filter, error) {
	if e == nil {
		return Filter{}, nil
	}
	dialect, expression, namespaces := attribute(e, "Dialect", dialectXPath), text(e), inScope(e)
	switch {
	case dialect != dialectXPath && dialect != dialectSimple && dialect != dialectConcrete:
		return Filter{}, unsupported("FilteringRequestedUnavailable", dialect, "SupportedDialect", dialectXPath, dialectSimple, dialectConcrete)
	case expression == "" || len(e.ChildElements()) > 0:
		return Filter{}, fault("CannotProcessFilter", "a Filter holds an expression, as text alone; for every result, leave it out")
	case len(expression) > maxFilterBytes:
		return Filter{}, fault("CannotProcessFilter", "the filter is longer than the limit of 1,024 bytes")
	case dialect != dialectXPath:
		topic, err := readTopic(expression, dialect == dialectConcrete, namespaces)
		return Filter{Topic: topic}, err
	}
	maps.DeleteFunc(namespaces, func(prefix, _ string) bool { return prefix == "" || !strings.Contains(expression, prefix+":") })
	f := Filter{XPath: expression, Namespaces: namespaces}
	return f, f.try()
}

// A step may start with a digit, which a QName may not and a rule's name may.
var topicPattern = regexp.MustCompile(`^(?:([\pL\pN_.-]+):)?([\pL\pN_][\pL\pM\pN_.-]*)((?:/[\pL\pN_][\pL\pM\pN_.-]*)*)$`)

// readTopic returns the name of the rule that is the topic.
func readTopic(expression string, concrete bool, namespaces map[string]string) (string, error) {
	m := topicPattern.FindStringSubmatch(expression)
	switch {
	case m == nil:
		return "", fault("CannotProcessFilter", "%q is not one topic; for several rules, or a name with spaces or signs, use XPath: rule = 'a' or rule = 'b c'", expression)
	case m[3] != "" && !concrete:
		return "", fault("CannotProcessFilter", "%q is a path, which needs the dialect %s", expression, dialectConcrete)
	case m[1] != "" && namespaces[m[1]] == "":
		return "", fault("CannotProcessFilter", "the prefix of the topic %q is not declared", expression)
	case m[1] != "" && namespaces[m[1]] != contract.Namespace:
		return "", fault("EmptyFilter", "the topic %q can never match: rules are topics in the namespace %s", expression, contract.Namespace)
	}
	return m[2] + m[3], nil
}

const sampleResult = `<result xmlns="` + contract.Namespace + `"><rule>r</rule><version>1</version><time>1</time><key>k</key><events>1</events>` +
	`<field><name>a</name><value>1</value></field><field><name>b</name><value>text</value></field><clock>1</clock></result>`

// try refuses at Subscribe what would fail on nearly any result.
func (f Filter) try() error {
	test, err := f.compile()
	if err == nil {
		_, err = passes(test, sampleResult)
	}
	if err != nil {
		return fault("CannotProcessFilter", "the XPath %q: %v", f.XPath, err)
	}
	return nil
}

var (
	literals = regexp.MustCompile(`"[^"]*"|'[^']*'`)
	calls    = regexp.MustCompile(`([a-z][a-z-]*)\s*\(`)

	// laterFunctions are in the library and not in XPath 1.0. The cost of some, such as
	// replace, has no bound in steps.
	laterFunctions = []string{"ends-with", "lower-case", "matches", "replace", "reverse", "string-join"}
)

func (f Filter) compile() (*xpath.Expr, error) {
	positional := 0
	for _, call := range calls.FindAllStringSubmatch(literals.ReplaceAllString(f.XPath, "''"), -1) {
		if i := slices.IndexFunc(laterFunctions, func(name string) bool { return strings.HasSuffix(call[1], name) }); i >= 0 {
			return nil, fmt.Errorf("%s is not a function of XPath 1.0", laterFunctions[i])
		}
		if strings.HasSuffix(call[1], "last") || strings.HasSuffix(call[1], "position") {
			positional++
		}
	}
	if positional > maxPositional {
		return nil, fmt.Errorf("it calls last and position more than the limit of %d times", maxPositional)
	}
	namespaces := map[string]string{} // nil would let an undeclared prefix through
	maps.Copy(namespaces, f.Namespaces)
	// The library ignores what follows a whole expression. Only an expression with nothing
	// after it fits both in brackets and in parentheses.
	if _, err := xpath.CompileWithNS("*["+f.XPath+"]", namespaces); err != nil {
		return nil, err
	}
	return xpath.CompileWithNS("boolean("+f.XPath+")", namespaces)
}

var errCostly = errors.New("it takes more than its limit of steps on one result")

// passes evaluates a filter with the event's element as the context node.
func passes(test *xpath.Expr, event string) (passed bool, err error) {
	document, err := xmlquery.Parse(strings.NewReader(event))
	if err != nil {
		return false, err
	}
	// The parser adds a declaration, which XPath would see as a node.
	result := document.LastChild
	document.FirstChild, result.PrevSibling = result, nil
	at := &metered{*xmlquery.CreateXPathNavigator(document), new(baseSteps + stepsPerByte*len(event))}
	at.MoveToChild()

	defer func() { // the library panics on an argument of the wrong type, and metered to stop it
		if cause := recover(); cause != nil {
			passed, err = false, fmt.Errorf("%v", cause)
		}
	}()
	return test.Evaluate(at) == true, nil
}

// metered is a navigator that counts the work done through it and its copies.
type metered struct {
	xmlquery.NodeNavigator
	steps *int // that are left
}

func (m *metered) spend(steps int) {
	if *m.steps -= steps; *m.steps < 0 {
		panic(errCostly)
	}
}

func (m *metered) Copy() xpath.NodeNavigator {
	m.spend(1)
	return new(*m)
}

func (m *metered) MoveTo(other xpath.NodeNavigator) bool {
	m.spend(1)
	return m.NodeNavigator.MoveTo(&other.(*metered).NodeNavigator)
}

func (m *metered) NodeType() xpath.NodeType {
	m.spend(1)
	return m.NodeNavigator.NodeType()
}

func (m *metered) MoveToNext() bool {
	m.spend(1)
	return m.NodeNavigator.MoveToNext()
}

func (m *metered) MoveToPrevious() bool {
	m.spend(1)
	return m.NodeNavigator.MoveToPrevious()
}

func (m *metered) Value() string {
	value := m.NodeNavigator.Value()
	m.spend(1 + len(value))
	return value
}
