package soap

import (
	"encoding/xml"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/beevik/etree"
)

// Marshal returns the envelope whose body is the struct v as the named element.
func Marshal(version Version, namespace, name string, v any) ([]byte, error) {
	body, err := marshalBody(namespace, name, v)
	if err != nil {
		return nil, err
	}
	return version.AppendEnvelope(nil, "", body), nil
}

// XML is a body that is written as it stands, for a message that no struct describes.
type XML string

func marshalBody(namespace, name string, v any) (string, error) {
	if body, ok := v.(XML); ok {
		return string(body), nil
	}
	var body strings.Builder
	start := xml.StartElement{Name: xml.Name{Space: namespace, Local: name}}
	err := xml.NewEncoder(&body).EncodeElement(v, start)
	return body.String(), err
}

// Unmarshal fills the struct that v points to from e's children, by the `xml`
// tags that Marshal uses. Unlike encoding/xml it is strict, so that a misspelt
// element is never silently ignored: a field is required unless it is a slice or
// its tag has a comma, and an unknown or repeated element is a Client fault.
func Unmarshal(e *etree.Element, v any) error {
	if err := bindStruct(e, e.NamespaceURI(), reflect.ValueOf(v).Elem()); err != nil {
		return Refuse("%s%v", e.Tag, err)
	}
	return nil
}

type member struct {
	name     string
	required bool
}

var memberCache sync.Map // reflect.Type to []member

func membersOf(t reflect.Type) []member {
	if cached, ok := memberCache.Load(t); ok {
		return cached.([]member)
	}
	members := make([]member, t.NumField())
	for i := range members {
		name, _, optional := strings.Cut(t.Field(i).Tag.Get("xml"), ",")
		members[i] = member{name, !optional && t.Field(i).Type.Kind() != reflect.Slice}
	}
	memberCache.Store(t, members)
	return members
}

// bindStruct fills v from the children of e. Its errors start with the path below e, so that each
// caller can prefix its own part of the path.
func bindStruct(e *etree.Element, namespace string, v reflect.Value) error {
	if text := strings.TrimSpace(OwnText(e)); text != "" {
		return fmt.Errorf(": holds the text %.40q where only elements belong", text)
	}
	members := membersOf(v.Type())
	seen := make([]int, len(members))
	for _, child := range e.ChildElements() {
		i, err := findMember(members, child, namespace)
		if err != nil {
			return err
		}
		if isNil(child) {
			continue
		}
		seen[i]++
		if err := bindMember(child, namespace, v.Field(i), seen[i]); err != nil {
			return fmt.Errorf("/%s%w", child.Tag, err)
		}
	}
	for i, m := range members {
		if m.required && seen[i] == 0 {
			return fmt.Errorf(": the element %s is missing", m.name)
		}
	}
	return nil
}

func findMember(members []member, e *etree.Element, namespace string) (int, error) {
	for i, m := range members {
		if m.name != e.Tag {
			continue
		}
		if ns := e.NamespaceURI(); ns != namespace {
			return 0, fmt.Errorf(": the element %s is in the namespace %q, not %q", e.Tag, ns, namespace)
		}
		return i, nil
	}
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = m.name
	}
	return 0, fmt.Errorf(": unknown element %s; it takes [%s]", e.Tag, strings.Join(names, ", "))
}

func isNil(e *etree.Element) bool {
	for _, a := range e.Attr {
		if a.Key == "nil" && a.NamespaceURI() == "http://www.w3.org/2001/XMLSchema-instance" {
			return a.Value == "true" || a.Value == "1"
		}
	}
	return false
}

func bindMember(e *etree.Element, namespace string, field reflect.Value, occurrence int) error {
	if field.Kind() != reflect.Slice {
		if occurrence > 1 {
			return errors.New(": may occur only once")
		}
		return bindValue(e, namespace, field)
	}
	field.Set(reflect.Append(field, reflect.Zero(field.Type().Elem())))
	if err := bindValue(e, namespace, field.Index(field.Len()-1)); err != nil {
		return fmt.Errorf("[%d]%w", occurrence, err)
	}
	return nil
}

func bindValue(e *etree.Element, namespace string, v reflect.Value) error {
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	if v.Kind() == reflect.Struct {
		return bindStruct(e, namespace, v)
	}
	if len(e.ChildElements()) > 0 {
		return errors.New(": holds elements where only text belongs; escape markup, or wrap it in CDATA")
	}
	text := OwnText(e)
	word := strings.TrimSpace(text)
	switch v.Kind() {
	case reflect.String:
		v.SetString(text)
	case reflect.Bool:
		if word != "true" && word != "false" && word != "1" && word != "0" {
			return fmt.Errorf(": %.40q is not true or false", word)
		}
		v.SetBool(word == "true" || word == "1")
	default:
		n, err := strconv.ParseInt(word, 10, 64)
		if err != nil {
			return fmt.Errorf(": %.40q is not a whole number of 64 bits", word)
		}
		v.SetInt(n)
	}
	return nil
}
