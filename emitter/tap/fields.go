package tap

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/antchfx/xpath"

	"cepbench/cepws"
	"cepbench/emitter/internal/inspect"
	"cepbench/internal/lang/eventfile"
	"cepbench/internal/wire/xpaths"
)

const (
	maxFields = 32
	maxValue  = 256 // bytes
)

// A field is picked from each message by an XPath, which only one goroutine may evaluate.
type field struct {
	name string
	path *xpath.Expr
}

type fields struct{ request, response []field }

var (
	fieldName = regexp.MustCompile(`^\pL[\pL\pN_.-]{0,63}$`)
	lastName  = regexp.MustCompile(`[\pL\pN_.-]+$`)
)

func compileFields(o Options) (fields, error) {
	var problems []error
	namespaces := map[string]string{}
	for _, pair := range o.Namespaces {
		prefix, uri, _ := strings.Cut(pair, "=")
		if !fieldName.MatchString(prefix) || uri == "" || namespaces[prefix] != "" {
			problems = append(problems, fmt.Errorf("--namespace %s: write PREFIX=URI, once for each prefix", pair))
		}
		namespaces[prefix] = uri
	}
	taken := append([]string{"id", "sender_time"}, inspect.OwnFields...)
	compile := func(flag string, pairs []string) (list []field) {
		for _, pair := range pairs {
			f, err := compileField(pair, namespaces)
			if err == nil && slices.Contains(taken, f.name) {
				err = fmt.Errorf("the events already have a field called %s", f.name)
			}
			if err != nil {
				problems = append(problems, fmt.Errorf("%s %s: %w", flag, pair, err))
			}
			list, taken = append(list, f), append(taken, f.name)
		}
		return list
	}
	all := fields{compile("--field", o.Fields), compile("--response-field", o.ResponseFields)}
	if len(all.request)+len(all.response) > maxFields {
		problems = append(problems, fmt.Errorf("there are more fields than the limit of %d", maxFields))
	}
	return all, errors.Join(problems...)
}

func compileField(pair string, namespaces map[string]string) (f field, err error) {
	name, text, _ := strings.Cut(pair, "=")
	f.name, text = strings.TrimSpace(name), strings.TrimSpace(text)
	if !fieldName.MatchString(f.name) || text == "" {
		return f, errors.New("write NAME=XPATH, where the name starts with a letter and has up to 64 letters, digits, _, - and dots")
	}
	if f.path, err = xpaths.Compile(text, namespaces); err != nil {
		return f, fmt.Errorf("bad XPath: %w", err)
	}
	if name := lastName.FindString(strings.TrimSuffix(text, "/text()")); namesSecret(name) {
		return f, fmt.Errorf("%s is taken for a credential, and those are never picked", name)
	}
	return f, f.validate()
}

// skeleton is the smallest SOAP message. Its inner elements have a name that no real XPath uses.
var skeleton = []byte(`<Envelope><Header><_/></Header><Body><_/></Body></Envelope>`)

// validate runs the XPath on the skeleton, and refuses one that could never give a value.
func (f field) validate() error {
	document, _ := parse(skeleton)
	result, _, err := xpaths.Evaluate(f.path, document, len(skeleton))
	if err != nil {
		return fmt.Errorf("bad XPath: %w", err)
	}
	if node, ok := result.(navigator); ok && !node.isLeaf() {
		return errors.New("this selects a whole envelope, header or body; select an attribute, or an element that holds only text")
	}
	return nil
}

func valueText(result any) string {
	switch v := result.(type) {
	case navigator:
		return v.Value()
	case string:
		return v
	case bool:
		return strconv.FormatBool(v)
	case float64:
		if !math.IsNaN(v) && !math.IsInf(v, 0) {
			return strconv.FormatFloat(v, 'f', -1, 64)
		}
	}
	return ""
}

// pick returns the fields that are not null, and the work that it did, counted in bytes of XML. An
// error says why some fields could not be picked. A truncated document gives no fields, because
// functions such as count() would be wrong.
func pick(list []field, envelope []byte) (picked []cepws.Field, work int, err error) {
	if len(list) == 0 {
		return nil, len(envelope), nil
	}
	document, whole := parse(envelope)
	if !whole {
		return nil, len(envelope), errors.New("the body is not well-formed XML, or is past the limit of 1 MiB or 64 levels")
	}
	steps := 0
	for _, f := range list {
		result, took, evalErr := xpaths.Evaluate(f.path, document, len(envelope))
		steps += took
		if evalErr != nil {
			err = fmt.Errorf("the XPath of %s: %w", f.name, evalErr)
		}
		if value := shorten(strings.TrimSpace(valueText(result))); value != "" && eventfile.CheckText(value) == nil {
			picked = append(picked, cepws.Field{Name: f.name, Value: value})
		}
	}
	return picked, len(envelope) + steps/xpaths.StepsPerByte, err
}

// shorten cuts text to maxValue bytes at a character boundary. It returns a copy, so that the long
// text can be freed.
func shorten(text string) string {
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), maxValue)], ""))
}
