package contract

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"cepbench/cepws"
	"cepbench/internal/wire/soap"
)

// A scanner reads the canonical form, and fails on anything else, even valid XML. It gives no
// reason, because the general parser then reads the message and reports any error. Its strings are
// slices of the message, so most messages cost one allocation.
type scanner struct {
	rest   string
	failed bool
}

// take consumes literal if it comes next.
func (s *scanner) take(literal string) bool {
	if !strings.HasPrefix(s.rest, literal) {
		return false
	}
	s.rest = s.rest[len(literal):]
	return true
}

func (s *scanner) need(literal string) {
	if !s.take(literal) {
		s.fail()
	}
}

// fail also empties the input, which ends the caller's loops.
func (s *scanner) fail() { s.rest, s.failed = "", true }

func (s *scanner) done() bool { return !s.failed && s.rest == "" }

// text reads up to the next tag.
func (s *scanner) text() string {
	rest, i := s.rest, 0
	for i < len(rest) && soap.Plain[rest[i]] {
		i++
	}
	if i < len(rest) && rest[i] != '<' {
		return s.escapedText()
	}
	s.rest = rest[i:]
	return rest[:i]
}

// nonEmptyText is like text, but fails on empty text.
func (s *scanner) nonEmptyText() string {
	text := s.text()
	if text == "" {
		s.fail()
	}
	return text
}

// references are the character references that the Go and Java servers write.
var references = map[string]byte{
	"&lt;": '<', "&gt;": '>', "&amp;": '&', "&quot;": '"', "&apos;": '\'', "&#34;": '"', "&#39;": '\'',
	"&#x9;": '\t', "&#xA;": '\n', "&#xD;": '\r', "&#9;": '\t', "&#10;": '\n', "&#13;": '\r',
}

func (s *scanner) escapedText() string {
	var text []byte
	for s.rest != "" && s.rest[0] != '<' {
		r, size := utf8.DecodeRuneInString(s.rest)
		switch {
		case r == '&':
			size = strings.IndexByte(s.rest[:min(len(s.rest), len("&quot;"))], ';') + 1
			c, known := references[s.rest[:size]]
			if !known {
				s.fail()
				return ""
			}
			text = append(text, c)
		case r < ' ' && r != '\t' && r != '\n', r == '>', r == 0xFFFE, r == 0xFFFF, r == utf8.RuneError && size == 1:
			s.fail()
			return ""
		default:
			text = append(text, s.rest[:size]...)
		}
		s.rest = s.rest[size:]
	}
	return string(text)
}

// number reads a plain decimal between low and high.
func (s *scanner) number(low, high int64) int64 {
	const maxDigits = 18 // cannot overflow
	rest, n, i := s.rest, int64(0), 0
	for ; i < len(rest) && i < maxDigits && rest[i]-'0' <= 9; i++ {
		n = n*10 + int64(rest[i]-'0')
	}
	s.rest = rest[i:]
	if i == 0 || n < low || n > high {
		s.fail()
	}
	return n
}

// fields reads the next field elements and appends them to all. It returns the new fields, and the
// extended slice.
func (s *scanner) fields(all []cepws.Field) (these, grown []cepws.Field) {
	start := len(all)
	for s.take("<field><name>") {
		f := cepws.Field{Name: s.nonEmptyText()}
		if s.take("</name><value>") {
			f.Value = s.text()
			s.need("</value></field>")
		} else {
			s.need("</name></field>")
		}
		all = append(all, f)
	}
	if len(all) == start {
		return nil, all
	}
	return all[start:len(all):len(all)], all
}

func appendText(b []byte, open, text, closing string) []byte {
	return append(soap.AppendText(append(b, open...), text), closing...)
}

func appendNumber(b []byte, open string, n int64, closing string) []byte {
	return append(strconv.AppendInt(append(b, open...), n, 10), closing...)
}

func appendFields(b []byte, fields []cepws.Field) []byte {
	for i := range fields {
		b = appendText(b, "<field><name>", fields[i].Name, "</name>")
		if fields[i].Value != "" {
			b = appendText(b, "<value>", fields[i].Value, "</value>")
		}
		b = append(b, "</field>"...)
	}
	return b
}
