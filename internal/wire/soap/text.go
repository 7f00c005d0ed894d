package soap

import (
	"bytes"
	"encoding/xml"
	"strings"
)

// Plain marks the bytes that stand for themselves in canonical XML text.
var Plain = func() (table [256]bool) {
	for c := ' '; c <= '~'; c++ {
		table[c] = c != '<' && c != '>' && c != '&'
	}
	return table
}()

// AppendText appends s as XML text. A character that XML cannot carry becomes
// U+FFFD.
func AppendText(b []byte, s string) []byte {
	for i := range len(s) {
		if !Plain[s[i]] {
			escaped := bytes.NewBuffer(b)
			_ = xml.EscapeText(escaped, []byte(s)) // a Buffer never fails
			return escaped.Bytes()
		}
	}
	return append(b, s...)
}

// ValidText returns s as the reader of AppendText's output gets it: with U+FFFD for each character
// that XML cannot carry.
func ValidText(s string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF {
			return 0xFFFD
		}
		return r
	}, s)
}

// Text returns s as XML text.
func Text(s string) string { return string(AppendText(nil, s)) }
