package eventfile

import (
	"encoding/json"
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// valueEnd returns the length of the JSON value at the start of text, or -1 if text ends
// first. It matches brackets and quotes, and checks nothing else.
func valueEnd[T string | []byte](text T) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '{', '[':
			depth++
			continue
		case '}', ']':
			if depth == 0 {
				return max(i, 1)
			}
			depth--
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case ' ', '\t', '\r', '\n', ',':
			if depth == 0 {
				return max(i, 1)
			}
		default:
			continue
		}
		if depth == 0 && i < len(text) {
			return i + 1
		}
	}
	return -1
}

// members yields the names and values of a valid object, or the indexes and values of a
// valid array.
func members(text string) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		rest := text[1:]
		next := func() string {
			for rest[0] <= ' ' || rest[0] == ',' || rest[0] == ':' {
				rest = rest[1:]
			}
			value := rest[:valueEnd(rest)]
			rest = rest[len(value):]
			return value
		}
		for i := 0; ; i++ {
			var name string
			value := next()
			switch {
			case value == "}" || value == "]":
				return
			case text[0] == '{':
				name, value = valueText(value), next()
			default:
				name = strconv.Itoa(i)
			}
			if !yield(name, value) {
				return
			}
		}
	}
}

// valueText is a string's content, "" for null, and any other value as written.
func valueText(value string) string {
	switch {
	case value == "null" || value == "":
		return ""
	case value[0] != '"':
		return value
	case !strings.Contains(value, `\`), !utf8.ValidString(value): // Unmarshal would hide the bad bytes
		return value[1 : len(value)-1]
	}
	var text string
	_ = json.Unmarshal([]byte(value), &text) // it is valid
	return text
}

var repairable = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity|,\s*[}\]]`)

// repair mends what is often written though JSON forbids it: NaN becomes null, Infinity
// becomes a string, a comma before a closing bracket is dropped, and a control character in
// a string is escaped. A line break is not, since that would join a cut line to the next.
func repair(text []byte) []byte {
	return repairable.ReplaceAllFunc(text, func(token []byte) (mended []byte) {
		switch {
		case token[0] == 'N':
			return []byte("null")
		case token[0] == ',':
			return token[1:]
		case token[0] != '"':
			return fmt.Appendf(nil, `"%s"`, token)
		}
		for _, c := range token {
			if c < ' ' && c != '\n' {
				mended = fmt.Appendf(mended, `\u%04x`, c)
			} else {
				mended = append(mended, c)
			}
		}
		return mended
	})
}

func isContainer(value string) bool { return value != "" && (value[0] == '{' || value[0] == '[') }

// valueAt returns the value at a dotted path in a cell that holds JSON, or "" if there is
// none. Names match as columns do: exactly, or else folded.
func valueAt(cell, path string) string {
	if !isContainer(cell) || !json.Valid([]byte(cell)) {
		return ""
	}
	value := follow(cell, path, func(name string) string { return name })
	if value == "" {
		value = follow(cell, fold(path), fold)
	}
	return valueText(value)
}

// follow allows for names that hold dots themselves.
func follow(container, path string, spell func(string) string) string {
	for name, value := range members(container) {
		rest, found := strings.CutPrefix(path, spell(name))
		if found && rest == "" {
			return value
		}
		if found && rest[0] == '.' && isContainer(value) {
			if inner := follow(value, rest[1:], spell); inner != "" {
				return inner
			}
		}
	}
	return ""
}

// pathTo reports whether a cell is the text want, or holds it in JSON, and at what path
// after the column's name.
func pathTo(cell, want string) (path string, found bool) {
	if !isContainer(cell) {
		return "", cell == want
	}
	if !strings.Contains(cell, want) || !json.Valid([]byte(cell)) {
		return "", false
	}
	var search func(value string, depth int) (string, bool)
	search = func(value string, depth int) (string, bool) {
		if value[0] != '{' || depth == 0 {
			return "", valueText(value) == want
		}
		for name, inner := range members(value) {
			if path, found := search(inner, depth-1); found {
				return "." + name + path, true
			}
		}
		return "", false
	}
	return search(cell, 4)
}
