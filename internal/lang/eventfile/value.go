package eventfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"cepbench/cepws"
	"cepbench/internal/lang/rule"
)

var errNotUTF8 = errors.New("this is not UTF-8 text; save the file as UTF-8")

// CheckText reports why text cannot be part of an event, which travels as XML 1.0.
func CheckText(text string) error {
	for i, r := range text {
		switch {
		case r >= ' ' && r < utf8.RuneError, r == '\t', r == '\n', r == '\r', r > 0xFFFF:
		case r != utf8.RuneError:
			return fmt.Errorf("the character %U cannot be sent, because XML cannot carry it", r)
		case !strings.HasPrefix(text[i:], string(utf8.RuneError)):
			return errNotUTF8
		}
	}
	return nil
}

// A typeSet holds the types that every value so far fits.
type typeSet struct{ isInt, isFloat, isBool bool }

var anyType = typeSet{true, true, true}

func (s typeSet) narrow(text string) typeSet {
	if s.isInt {
		_, s.isInt = rule.ParseInt(text)
	}
	if s.isFloat {
		// Leading zeros, or more digits than an int has, make a code and not a number.
		_, ok := rule.ParseFloat(text)
		isCode := ok && !strings.ContainsAny(text, ".eE") && (len(text) > 1 && text[0] == '0' || len(text) > 18 && !s.isInt)
		s.isFloat = ok && !isCode
	}
	s.isInt = s.isInt && s.isFloat
	s.isBool = s.isBool && (strings.EqualFold(text, "true") || strings.EqualFold(text, "false"))
	return s
}

func (s typeSet) narrowest() cepws.FieldType {
	switch {
	case s.isInt:
		return cepws.Int
	case s.isFloat:
		return cepws.Float
	case s.isBool:
		return cepws.Bool
	}
	return cepws.String
}

// Infer returns the narrowest type that all the values fit. Nulls fit any.
func Infer(values ...string) cepws.FieldType {
	s := anyType
	for _, v := range values {
		if v != "" {
			s = s.narrow(v)
		}
	}
	return s.narrowest()
}

func misfit(text string, t cepws.FieldType) string {
	what := map[cepws.FieldType]string{cepws.Int: "a whole number of 64 bits", cepws.Float: "a number", cepws.Bool: "true or false"}
	return fmt.Sprintf("%s is not %s, but a rule declares the field as %s", quote(text), what[t], t)
}

// nullWords are how programs write a missing number.
var nullWords = []string{"na", "n/a", "#n/a", "nan", "null", "none", `\n`, "-"}

var boolWords = map[string]string{"yes": "true", "y": "true", "t": "true", "no": "false", "n": "false", "f": "false"}

// A numberReader reads declared fields. 1.234 and 1,234 can each be a fraction or
// a thousand, so they stay unsettled until the file's other numbers have shown
// its decimal mark.
type numberReader struct {
	semicolons   bool
	point, comma bool // a number was seen that can only have this decimal mark
	unsettled    map[doubt]sighting
}

// A doubt is a kind of unsettled number.
type doubt struct {
	mark            byte
	isInt, fraction bool // the field's type, and whether the digits after mark are not 000
}

type sighting struct {
	position
	text string
}

// typed returns text as the contract spells a value of type t, or "" for null. An
// unsettled number is returned as it is, with its flag for the store.
func (n *numberReader) typed(t cepws.FieldType, text string, at position) (value string, flag int, ok bool) {
	text = strings.TrimSpace(text)
	if t != cepws.Bool && isUnsettled(text) {
		d := doubt{text[len(text)-4], t == cepws.Int, !strings.HasSuffix(text, "000")}
		if _, seen := n.unsettled[d]; !seen {
			if n.unsettled == nil {
				n.unsettled = map[doubt]sighting{}
			}
			n.unsettled[d] = sighting{at, text}
		}
		if d.isInt {
			return text, unsettledInt, true
		}
		return text, unsettledFloat, true
	}
	if rule.ParseValue(t, text) != nil {
		n.point = n.point || strings.Contains(text, ".")
		return text, 0, true
	}
	word := strings.ToLower(text)
	if word == "" || slices.Contains(nullWords, word) {
		return "", 0, true
	}
	if t == cepws.Bool {
		value, ok = boolWords[word]
		return value, 0, ok
	}
	text = strings.Replace(text, "−", "-", 1)
	switch {
	case withPoint.MatchString(text):
		n.point, value = n.point || strings.ContainsAny(text, ".,"), settle(text, '.', t == cepws.Int)
	case withComma.MatchString(text):
		n.comma, value = true, settle(text, ',', t == cepws.Int)
	}
	return value, 0, rule.ParseValue(t, value) != nil
}

var (
	withPoint = regexp.MustCompile(`^[+-]?(\d+|[1-9]\d{0,2}([,'’\pZ]\d{3})+)(\.\d+)?([eE][+-]?\d+)?$`)
	withComma = regexp.MustCompile(`^[+-]?(\d*|[1-9]\d{0,2}([.'’\pZ]\d{3})+)(,\d+)?([eE][+-]?\d+)?$`)
)

// isUnsettled reports whether text is one to three digits, a mark, and three digits.
func isUnsettled(text string) bool {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		text = text[1:]
	}
	mark := len(text) - 4
	return mark >= 1 && mark <= 3 && text[0] != '0' && (text[mark] == '.' || text[mark] == ',') &&
		isDigits(text[:mark]) && isDigits(text[mark+1:])
}

func isDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

// settle drops a number's thousands marks, makes its decimal mark a point, and for
// an int drops a fraction of zeros.
func settle(text string, decimalMark byte, isInt bool) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case r == rune(decimalMark):
			return '.'
		case r >= '0' && r <= '9', r == '-', r == '+', r == 'e', r == 'E':
			return r
		}
		return -1
	}, text)
	if whole, fraction, _ := strings.Cut(text, "."); isInt && strings.Trim(fraction, "0") == "" {
		return whole
	}
	return text
}

// settle returns the file's decimal mark, and reports the unsettled numbers that
// it does not explain. Where no number shows the mark the separator suggests one,
// which is too weak a sign to read a float a thousand times larger.
func (n *numberReader) settle(fail func(position, string, ...any)) byte {
	mark, shown := byte('.'), n.point != n.comma
	if shown && n.comma || !shown && n.semicolons {
		mark = ','
	}
	for d, first := range n.unsettled {
		switch {
		case n.point && n.comma, !shown && !d.isInt && d.mark != mark:
			fail(first.position, "%s is ambiguous: %q may mark decimals or thousands; write %s or %s0", quote(first.text), d.mark,
				strings.Replace(first.text, string(d.mark), "", 1), first.text)
		case d.isInt && d.fraction && d.mark == mark:
			fail(first.position, "%s", misfit(first.text, cepws.Int))
		}
	}
	return mark
}
