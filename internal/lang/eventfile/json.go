package eventfile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"cepbench/cepws"
)

// jsonStart also takes an array of objects, and a line of text above the first
// object, so that those are refused for what they are.
var jsonStart = regexp.MustCompile(`^(\[\s*)?\{|^(.*\n){1,5}\{\s*"`)

func (b *builder) readJSON(in *bufio.Reader) {
	var (
		o       object
		layouts = map[string]*layout{} // by the keys of an object
	)
	for line := 1; !b.stopped; line++ {
		text, err := in.ReadSlice('\n')
		switch text = bytes.TrimSpace(text); {
		case errors.Is(err, bufio.ErrBufferFull):
			b.refuse(line, "the line is longer than the limit of 1 MiB; JSON Lines has one object on each line")
		case err != nil && !errors.Is(err, io.EOF):
			b.refuse(line, err.Error())
		case len(text) == 0, text[0] == '#', bytes.HasPrefix(text, []byte("//")):
		case b.checkJSON(line, text):
			o.read(string(text))
			l := layouts[string(o.shape)]
			if l == nil {
				l = b.newLayout(line, o.names, o.nested)
				if len(layouts) < maxNames {
					layouts[string(o.shape)] = l
				}
			}
			if l != nil {
				b.addRow(line, l, o.values)
			}
		}
		b.stopped = b.stopped || err != nil
	}
}

func (b *builder) checkJSON(line int, text []byte) bool {
	switch {
	case text[0] == '[' || len(text) == 1 && text[0] == '{':
		b.refuse(line, "JSON Lines has one whole object on each line, and no array around them; jq -c converts other JSON")
	case !utf8.Valid(text):
		b.fail(position{line: line}, "%v", errNotUTF8)
	case text[0] != '{':
		b.fail(position{line: line}, "expected a JSON object, found %s", quote(string(text)))
	case json.Valid(text):
		return true
	default:
		syntax, _ := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(any)))
		b.fail(position{line: line}, "not valid JSON at byte %d: %v", syntax.Offset, syntax)
	}
	return false
}

// An object is one line's members in their order, which encoding/json would lose.
// Those of a nested "fields" object come last.
type object struct {
	names, values []string
	nested        int    // the index of the first of those
	shape         []byte // the same for objects with the same names
}

// read takes a valid JSON object.
func (o *object) read(text string) {
	o.names, o.values, o.shape = o.names[:0], o.values[:0], o.shape[:0]
	fields := o.members(text, true)
	o.nested, o.shape = len(o.names), append(o.shape, '|')
	if fields != "" {
		o.members(fields, false)
	}
}

// members adds those of a valid object. At the top it returns "fields" instead.
func (o *object) members(text string, top bool) (fields string) {
	for text = text[1:]; ; {
		var key, value string
		if key, text = nextValue(text); key == "" {
			return fields
		}
		value, text = nextValue(text)
		if name := valueText(key); top && fields == "" && value[0] == '{' && strings.EqualFold(name, "fields") {
			fields = value
		} else {
			o.names, o.values, o.shape = append(o.names, name), append(o.values, valueText(value)), append(o.shape, key...)
		}
	}
}

// nextValue cuts the next key or value from inside a valid object. It is "" at
// the object's end.
func nextValue(text string) (value, rest string) {
	text = strings.TrimLeft(text, " \t\r\n,:")
	if !strings.ContainsRune(`"{[`, rune(text[0])) {
		end := strings.IndexAny(text, " \t\r\n,}")
		return text[:end], text[end:]
	}
	for i, depth := 0, 0; ; i++ {
		switch text[i] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case '"':
			for i++; text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		}
		if depth == 0 {
			return text[:i+1], text[i+1:]
		}
	}
}

// valueText is a string's content, "" for null, and any other value as written.
func valueText(value string) string {
	switch {
	case value == "null":
		return ""
	case value[0] != '"':
		return value
	case !strings.Contains(value, `\`):
		return value[1 : len(value)-1]
	}
	var text string
	_ = json.Unmarshal([]byte(value), &text) // it is valid
	return text
}

// AppendJSON appends e as a line of JSON Lines. Open, given no Types, reads back
// the same event but for its Seq, its null fields and any repeat of a field.
func AppendJSON(b []byte, e *cepws.Event) []byte {
	b = appendString(append(b, `{"type":`...), e.Type)
	if e.ID != "" {
		b = appendString(append(b, `,"id":`...), e.ID)
	}
	b = strconv.AppendInt(append(b, `,"time":`...), e.Time, 10)
	before, end := `,"fields":{`, "}\n"
	for i, f := range e.Fields {
		if slices.ContainsFunc(e.Fields[:i], func(g cepws.Field) bool { return g.Name == f.Name }) {
			continue
		}
		b = appendString(append(b, before...), f.Name)
		if f.Value == "" {
			b = append(b, ":null"...)
		} else {
			b = appendString(append(b, ':'), f.Value)
		}
		before, end = ",", "}}\n"
	}
	return append(b, end...)
}

func appendString(b []byte, s string) []byte {
	quoted, _ := json.Marshal(s) // a string never fails
	return append(b, quoted...)
}
