package eventing

import (
	"strconv"

	"github.com/antchfx/xmlquery"

	"cepbench/cepws"
	"cepbench/internal/wire/contract"
	"cepbench/internal/wire/soap"
)

// resultTree returns the document that an XPath filter sees: the result's element, with the same
// children as in the notification.
func resultTree(r *contract.Result) *xmlquery.Node {
	document := &xmlquery.Node{Type: xmlquery.DocumentNode}
	result := addElement(document, "result", "")
	addNumber := func(name string, n int64) { addElement(result, name, strconv.FormatInt(n, 10)) }
	addElement(result, "rule", r.Rule)
	addNumber("version", r.Version)
	if r.Output != "" {
		addElement(result, "output", r.Output)
	}
	if r.Time != cepws.NoTime {
		addNumber("time", r.Time)
	}
	if r.Key != "" {
		addElement(result, "key", r.Key)
	}
	for _, seq := range r.Events {
		addNumber("events", seq)
	}
	for _, f := range r.Fields {
		field := addElement(result, "field", "")
		addElement(field, "name", f.Name)
		if f.Value != "" {
			addElement(field, "value", f.Value)
		}
	}
	if r.Clock != 0 {
		addNumber("clock", r.Clock)
	}
	return document
}

func addElement(parent *xmlquery.Node, name, text string) *xmlquery.Node {
	element := &xmlquery.Node{Type: xmlquery.ElementNode, Data: name, NamespaceURI: contract.Namespace}
	xmlquery.AddChild(parent, element)
	if text != "" {
		xmlquery.AddChild(element, &xmlquery.Node{Type: xmlquery.TextNode, Data: soap.ValidText(text)})
	}
	return element
}
