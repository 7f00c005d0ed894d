package eventing

import (
	"slices"
	"strings"

	"github.com/beevik/etree"

	"cepbench/internal/wire/contract"
	"cepbench/internal/wire/soap"
)

// children returns the named children of e, which may be nil. Children in other namespaces are
// extensions, and are ignored. But a known name in the wrong namespace is refused: otherwise a
// misplaced Filter would silently mean no filter.
func children(e *etree.Element, names ...string) (map[string]*etree.Element, error) {
	found := map[string]*etree.Element{}
	if e == nil {
		return found, nil
	}
	for _, child := range e.ChildElements() {
		switch ns, known := child.NamespaceURI(), slices.Contains(names, child.Tag); {
		case ns != Namespace && known:
			return nil, soap.Refuse("%s: the element %s is in the namespace %q, not %q", e.Tag, child.Tag, ns, Namespace)
		case ns != Namespace && ns != "":
		case !known:
			return nil, soap.Refuse("%s: unknown element %s; it takes [%s]", e.Tag, child.Tag, strings.Join(names, ", "))
		case found[child.Tag] != nil:
			return nil, soap.Refuse("%s/%s: may occur only once", e.Tag, child.Tag)
		default:
			found[child.Tag] = child
		}
	}
	return found, nil
}

func find(elements []*etree.Element, namespace, name string) *etree.Element {
	for _, e := range elements {
		if e.Tag == name && e.NamespaceURI() == namespace {
			return e
		}
	}
	return nil
}

// text and attribute accept nil, which stands for an absent element.
func text(e *etree.Element) string {
	if e == nil {
		return ""
	}
	return strings.TrimSpace(soap.OwnText(e))
}

func attribute(e *etree.Element, name, otherwise string) string {
	if e == nil {
		return otherwise
	}
	return strings.TrimSpace(e.SelectAttrValue(name, otherwise))
}

// inScope returns the namespaces that are in scope at e, by prefix. The default namespace has the
// prefix "".
func inScope(e *etree.Element) map[string]string {
	if e == nil {
		return map[string]string{}
	}
	namespaces := inScope(e.Parent())
	for _, a := range e.Attr {
		if a.Space == "xmlns" {
			namespaces[a.Key] = a.Value
		} else if a.FullKey() == "xmlns" {
			namespaces[""] = a.Value
		}
	}
	return namespaces
}

// contractElement returns the XML of an element in the contract's namespace, with the given text.
func contractElement(name, value string) string {
	return `<cep:` + name + ` xmlns:cep="` + contract.Namespace + `">` + soap.Text(value) + `</cep:` + name + `>`
}
