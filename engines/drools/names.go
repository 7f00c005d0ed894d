package drools

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// reserved holds the lower-case words that mean something to Java, DRL or MVEL,
// where a field's name can stand.
var reserved = strings.Fields(`
	abstract assert boolean break byte case catch char class const continue default do double else enum extends
	false final finally float for goto if implements import instanceof int interface long native new null package
	private protected public record return short static strictfp super switch synchronized this throw throws
	transient true try var void volatile while yield
	acc accumulate action agenda and attributes calendars collect declare dialect direct drools duration enabled end
	entry eval exists forall from function global groupby init kcontext not or over query result reverse rule
	salience then timer trait unit when window
	after before coincides contains during excludes finishedby finishes in includes matches meets memberOf metby
	overlappedby overlaps soundslike startedby starts str
	def empty foreach is isdef nil proto stacklang strsim until with
	cepbench com java org hashCode toString`)

var (
	wordPattern = regexp.MustCompile(`[A-Za-z0-9]+`)

	// Bean properties that start with one lower-case letter and a capital have
	// accessors that Drools and MVEL spell differently.
	propertyPattern = regexp.MustCompile(`^[a-z]([a-z0-9][A-Za-z0-9]*)?$`)
)

// A namespace hands out identifiers that differ from each other, even by case.
type namespace map[string]bool

func newNamespace(taken ...string) namespace {
	n := namespace{}
	for _, name := range taken {
		n[strings.ToLower(name)] = true
	}
	return n
}

func (n namespace) claim(want string) string {
	name := want
	for i := 2; n[strings.ToLower(name)]; i++ {
		name = want + strconv.Itoa(i)
	}
	n[strings.ToLower(name)] = true
	return name
}

// camel keeps the ASCII letters and digits of a user's name, in camel case.
func camel(name string) string {
	const longest = 40
	var b strings.Builder
	for i, word := range wordPattern.FindAllString(name, -1) {
		if i == 0 {
			b.WriteString(strings.ToLower(word[:1]) + word[1:])
		} else {
			b.WriteString(capital(word))
		}
	}
	return b.String()[:min(b.Len(), longest)]
}

func capital(word string) string {
	if word == "" {
		return ""
	}
	return strings.ToUpper(word[:1]) + word[1:]
}

// property makes a field's identifier of a user's name.
func property(name string) string {
	if id := camel(name); propertyPattern.MatchString(id) {
		return id
	}
	return "field" + capital(camel(name))
}

// className makes the identifier of an event type. The suffix keeps it apart from
// Java's classes and from the generated ones.
func className(name string) string {
	id := capital(camel(name))
	if id != "" && id[0] <= '9' {
		id = "Type" + id
	}
	return strings.TrimSuffix(id, "Event") + "Event"
}

// escapes has the characters whose \u form Java would turn back into syntax.
var escapes = map[rune]string{'"': `\"`, '\\': `\\`, '\n': `\n`, '\r': `\r`}

// quote writes a string literal that DRL, MVEL and Java read alike. Drools also
// scans the text of rules for keywords, brackets and operators without always
// minding quotes, so nearly all punctuation is escaped.
func quote(s string) string {
	var b strings.Builder
	b.WriteByte('"')
	escaped := false
	for _, unit := range utf16.Encode([]rune(s)) {
		c := rune(unit)
		plain := unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune(" _-:.", c)
		// MVEL reads hexadecimal digits in capitals only, and does not stop after four.
		escaped = escapes[c] == "" && (!plain || escaped && strings.ContainsRune("0123456789ABCDEF", c))
		if escaped {
			fmt.Fprintf(&b, `\u%04X`, c)
		} else {
			b.WriteString(cmp.Or(escapes[c], string(c)))
		}
	}
	b.WriteByte('"')
	return b.String()
}

// duration writes milliseconds in Drools' units, each of which must fit 32 bits.
func duration(ms int64) string {
	if ms == 0 {
		return "0ms"
	}
	var b strings.Builder
	for _, unit := range []struct {
		name string
		ms   int64
	}{{"d", 86_400_000}, {"h", 3_600_000}, {"m", 60_000}, {"s", 1000}, {"ms", 1}} {
		if ms >= unit.ms {
			fmt.Fprintf(&b, "%d%s", ms/unit.ms, unit.name)
			ms %= unit.ms
		}
	}
	return b.String()
}
