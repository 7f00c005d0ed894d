package yamlfile

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

type kind int

const (
	null kind = iota
	scalar
	list
	mapping
)

func (k kind) String() string {
	return [...]string{"nothing", "a single value", "a list", "keys with values"}[k]
}

// A Node is one value. A method that finds another kind of value than it reads
// records a problem and returns zero.
type Node struct {
	file *File
	name string // the key whose value it is; its error messages start with that
	line int
	kind kind
	size size // of the value with its aliases expanded; set only on anchors

	text    string
	items   []*Node
	entries []Entry
}

// An Entry is a key that the user chose, exactly as written, and its value.
type Entry struct {
	Key   string
	Value *Node // never nil
}

// File returns the file that holds n, which must not be nil.
func (n *Node) File() *File { return n.file }

// Line is the line of n's key or, without one, of n.
func (n *Node) Line() int {
	if n == nil {
		return 0
	}
	return n.line
}

// Errorf records a problem at n, as `file:line: key: cause`.
func (n *Node) Errorf(format string, args ...any) {
	if n == nil {
		return
	}
	cause := fmt.Sprintf(format, args...)
	if n.name != "" {
		cause = n.name + ": " + cause
	}
	n.file.Errorf(n.line, "%s", cause)
}

// IsScalar reports whether n is a single value.
func (n *Node) IsScalar() bool { return n != nil && n.kind == scalar }

// IsList reports whether n is a list.
func (n *Node) IsList() bool { return n != nil && n.kind == list }

// IsMap reports whether n has keys.
func (n *Node) IsMap() bool { return n != nil && n.kind == mapping }

// IsNull reports whether n is absent, or a key without a value.
func (n *Node) IsNull() bool { return n == nil || n.kind == null }

func (n *Node) is(k kind) bool {
	if n != nil && n.kind != k {
		n.Errorf("expected %s, found %s", k, n.kind)
	}
	return n != nil && n.kind == k
}

// List returns the items of a list. Any other value is a list of one.
func (n *Node) List() []*Node {
	switch {
	case n.IsNull():
		return nil
	case n.kind == list:
		return n.items
	}
	return []*Node{n}
}

// Entries returns a mapping whose keys are the user's own, in the file's order.
func (n *Node) Entries() []Entry {
	if n.IsNull() || !n.is(mapping) {
		return nil
	}
	return n.entries
}

// Text returns a single value as it was written, whatever type YAML would give it.
func (n *Node) Text() string {
	if !n.is(scalar) {
		return ""
	}
	return n.text
}

// Texts returns a list of single values.
func (n *Node) Texts() []string {
	var texts []string
	for _, item := range n.List() {
		texts = append(texts, item.Text())
	}
	return texts
}

// Int returns a whole number from least to most, such as 15000, 15_000 or 1.5e4.
func (n *Node) Int(least, most int64) int64 {
	if !n.is(scalar) {
		return 0
	}
	v, err := strconv.ParseInt(n.digits(), 10, 64)
	if err != nil {
		// A fraction without an exponent is refused, since 1.000 may mean a thousand.
		f, err := strconv.ParseFloat(n.digits(), 64)
		if err != nil || f != math.Trunc(f) || math.Abs(f) > 1<<53 || !strings.ContainsAny(n.text, "eE") {
			n.Errorf("%q is not a whole number, such as 15000", n.text)
			return 0
		}
		v = int64(f)
	}
	if v < least || v > most {
		n.Errorf("%d is out of range; it must be from %d to %d", v, least, most)
		return 0
	}
	return v
}

// Float returns a finite number.
func (n *Node) Float() float64 {
	if !n.is(scalar) {
		return 0
	}
	v, err := strconv.ParseFloat(n.digits(), 64)
	if err != nil || math.IsInf(v, 0) || math.IsNaN(v) {
		n.Errorf("%q is not a number, such as 1500 or 0.5", n.text)
		return 0
	}
	return v
}

func (n *Node) digits() string { return strings.ReplaceAll(strings.TrimSpace(n.text), "_", "") }

// Bool returns true for true, yes or on, and false for false, no or off.
func (n *Node) Bool() bool {
	if !n.is(scalar) {
		return false
	}
	switch fold(n.text) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
	default:
		n.Errorf("%q is neither true nor false", n.text)
	}
	return false
}

// Duration returns a length of time that is not negative: see ParseDuration.
func (n *Node) Duration() time.Duration {
	if !n.is(scalar) {
		return 0
	}
	d, err := ParseDuration(n.text)
	if err != nil {
		n.Errorf("%v", err)
	}
	return d
}

// Enum returns the word that n matches. Letter case, spaces, - and _ are ignored.
func (n *Node) Enum(words ...string) string {
	if !n.is(scalar) {
		return ""
	}
	word, ok := match(n.text, words)
	if !ok {
		n.Errorf("unknown value %q; %s", n.text, Suggest(n.text, words))
	}
	return word
}

// A Map is a mapping whose keys are fixed.
type Map struct {
	node   *Node // nil if it is absent or no mapping
	values map[string]*Node
}

// Map reads n as a mapping with only the given keys, which are matched like the
// words of Enum. A key without a value counts as absent.
func (n *Node) Map(keys ...string) Map {
	if n == nil || n.kind != null && !n.is(mapping) {
		return Map{}
	}
	m := Map{n, map[string]*Node{}}
	for _, e := range n.entries {
		key, known := match(e.Key, keys)
		first := m.values[key]
		switch {
		case !known:
			n.file.Errorf(e.Value.line, "unknown key %q; %s", e.Key, Suggest(e.Key, keys))
		case first != nil:
			n.file.Errorf(e.Value.line, "key %q is repeated; it is also on line %d", e.Key, first.line)
		case e.Value.kind != null:
			m.values[key] = e.Value
		}
	}
	return m
}

// Get returns the value of key, spelled as it was given to Node.Map, or nil.
func (m Map) Get(key string) *Node { return m.values[key] }

// Need is like Get, but records a problem if the key is absent.
func (m Map) Need(key string) *Node {
	n := m.values[key]
	if n == nil {
		m.node.Errorf("missing key %q", key)
	}
	return n
}
