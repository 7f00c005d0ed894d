// Package xpaths evaluates users' XPath 1.0 in a time that is linear in the document. The
// library alone is quadratic or worse on some ordinary expressions.
package xpaths

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/antchfx/xmlquery"
	"github.com/antchfx/xpath"
)

// maxPositional limits the calls of last() and position(). Each can double the work that the library
// spends on copying the expression, and the step limit does not count that work.
const maxPositional = 4

var (
	literals = regexp.MustCompile(`"[^"]*"|'[^']*'`)
	calls    = regexp.MustCompile(`([a-z][a-z-]*)\s*\(`)

	// laterFunctions are in the library but not in XPath 1.0. They are refused because the step
	// limit cannot bound the cost of some, such as replace.
	laterFunctions = []string{"ends-with", "lower-case", "matches", "replace", "reverse", "string-join"}
)

// Compile compiles an XPath, given its namespaces by prefix. The result is not safe for concurrent
// use.
func Compile(text string, namespaces map[string]string) (*xpath.Expr, error) {
	positional := 0
	for _, call := range calls.FindAllStringSubmatch(literals.ReplaceAllString(text, "''"), -1) {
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
	declared := map[string]string{} // nil would let an undeclared prefix through
	maps.Copy(declared, namespaces)
	expr, err := xpath.CompileWithNS(text, declared)
	if err != nil {
		return nil, err
	}
	// The library ignores any text after a complete expression. To detect such text, compile the
	// expression inside parentheses and inside brackets: trailing text breaks at least one of the
	// two.
	for _, bracketed := range []string{"(" + text + ")", "*[" + text + "]"} {
		if _, err := xpath.CompileWithNS(bracketed, declared); err != nil {
			return nil, errors.New("something is left over after the expression")
		}
	}
	return expr, nil
}

// StepsPerByte is how many steps an XPath may take for each byte of its document, beyond 50,000.
const StepsPerByte = 10

// ErrCostly ends an evaluation that has used up its steps.
var ErrCostly = errors.New("it takes more than its limit of steps on one document")

// A Navigator is xmlquery's navigator, or a wrapper around it.
type Navigator interface {
	xpath.NodeNavigator
	Current() *xmlquery.Node
	NamespaceURL() string
}

// Evaluate returns the XPath's value and the number of steps that it took. The value is a string, a
// float64, a bool, a navigator at the first selected node, or nil. size is the size of the document
// in bytes.
func Evaluate(expr *xpath.Expr, context Navigator, size int) (result any, steps int, err error) {
	m := &meter{limit: 50_000 + StepsPerByte*size, ids: map[place]uint64{}}
	defer func() { // the library panics on an argument of the wrong type, and the meter panics at the limit
		cause := recover()
		if m.steps > m.limit {
			result, err = nil, ErrCostly
		} else if cause != nil {
			result, err = nil, fmt.Errorf("%v", cause)
		}
		steps = m.steps
	}()
	result = expr.Evaluate(&metered{context.Copy().(Navigator), m})
	if nodes, ok := result.(*xpath.NodeIterator); ok {
		result = nil
		if nodes.MoveNext() {
			result = nodes.Current().(*metered).Navigator
		}
	}
	return result, 0, nil
}

type meter struct {
	steps, limit int
	ids          map[place]uint64
}

func (m *meter) spend(steps int) {
	m.steps += steps
	if m.steps > m.limit {
		panic(ErrCostly)
	}
}

// metered is a navigator that counts the work done through it and its copies.
type metered struct {
	Navigator
	*meter
}

func (m *metered) Copy() xpath.NodeNavigator {
	m.spend(1)
	return &metered{m.Navigator.Copy().(Navigator), m.meter}
}

func (m *metered) MoveTo(other xpath.NodeNavigator) bool {
	m.spend(1)
	return m.Navigator.MoveTo(other.(*metered).Navigator)
}

func (m *metered) NodeType() xpath.NodeType {
	m.spend(1)
	return m.Navigator.NodeType()
}

func (m *metered) MoveToNext() bool {
	m.spend(1)
	return m.Navigator.MoveToNext()
}

func (m *metered) MoveToPrevious() bool {
	m.spend(1)
	return m.Navigator.MoveToPrevious()
}

func (m *metered) Value() string {
	value := m.Navigator.Value()
	m.spend(1 + len(value))
	return value
}

// Identity spares the library a walk over all earlier siblings for each node that it finds,
// which would make even count(//line) quadratic.
func (m *metered) Identity() uint64 {
	at := place{node: m.Current()}
	if m.NodeType() == xpath.AttributeNode {
		at.namespace, at.attribute = m.NamespaceURL(), m.LocalName()
	}
	if _, seen := m.ids[at]; !seen {
		m.ids[at] = uint64(len(m.ids))
	}
	return m.ids[at]
}

type place struct {
	node                 *xmlquery.Node
	namespace, attribute string
}
