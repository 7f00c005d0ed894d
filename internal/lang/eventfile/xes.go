package eventfile

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
)

const (
	maxXMLDepth = 100

	// maxHeldTrace is how many bytes of a trace's events wait for the trace's end, because
	// its own attributes may stand below them.
	maxHeldTrace = 8 << 20
)

// An xesNode is a trace or an event, with its attributes.
type xesNode struct {
	line, size    int
	names, values []string
}

// An xesReader reads a process log in XES (IEEE 1849). The attributes of a trace become
// fields of each of its events, with "case:" before their names.
type xesReader struct {
	*builder
	decoder *xml.Decoder
	raw     *recorder

	trace      xesNode
	held       []xesNode
	heldSize   int
	wroteTrace bool // some of the trace's events could not wait for its end
}

func (b *builder) readXES(in io.Reader) {
	b.part.typeColumn, b.part.timeColumn, b.part.idColumn = xesType, xesTime, xesID
	b.part.numbers.byMachine = true
	x := &xesReader{builder: b, raw: &recorder{in: in}}
	x.decoder = xml.NewDecoder(x.raw)
	x.decoder.CharsetReader = func(label string, in io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf") { // UTF-16 is UTF-8 by now
			return in, nil
		}
		return charset.NewReaderLabel(label, in)
	}
	err := x.children(func(root xml.StartElement) error {
		if root.Name.Local != "log" {
			return x.errorf("this is XML with the root element <%s>; of XML, only XES logs are read, whose root is <log>", root.Name.Local)
		}
		return x.children(x.inLog)
	})
	line, _ := x.decoder.InputPos()
	switch syntax, isSyntax := errors.AsType[*xml.SyntaxError](err); {
	case b.stopped:
	case isSyntax:
		b.refuse(syntax.Line, "not valid XML: "+syntax.Msg)
	case errors.Is(err, errTooLarge):
		b.refuse(line, err.Error())
	case err != nil:
		b.readFailed(err)
	}
}

var errStopped = errors.New("reading has stopped")

func (x *xesReader) errorf(format string, args ...any) error {
	line, _ := x.decoder.InputPos()
	x.refuse(line, fmt.Sprintf(format, args...))
	return errStopped
}

// children calls visit for each element up to the end of the current one. visit must read
// its element to the end.
func (x *xesReader) children(visit func(xml.StartElement) error) error {
	for !x.stopped {
		token, err := x.decoder.Token()
		x.raw.kept = x.raw.kept[:0]
		switch token := token.(type) {
		case xml.StartElement:
			err = visit(token)
		case xml.EndElement:
			return nil
		}
		if err != nil {
			return err
		}
	}
	return errStopped
}

func (x *xesReader) inLog(e xml.StartElement) (err error) {
	x.trace, x.wroteTrace = xesNode{}, false
	switch e.Name.Local {
	case "trace":
		err = x.children(x.inTrace)
	case "event":
		err = x.inTrace(e)
	default: // extensions, classifiers, defaults and the log's own attributes
		err = x.attribute(nil, e, "", 0)
	}
	if err == nil {
		x.writeHeld()
	}
	return err
}

func (x *xesReader) inTrace(e xml.StartElement) error {
	switch {
	case e.Name.Local != "event" && x.wroteTrace:
		return x.errorf("this trace is large, so its attributes must stand above its events")
	case e.Name.Local != "event":
		return x.attribute(&x.trace, e, "case:", 0)
	}
	var event xesNode
	event.line, _ = x.decoder.InputPos()
	if err := x.children(func(e xml.StartElement) error { return x.attribute(&event, e, "", 0) }); err != nil {
		return err
	}
	x.held, x.heldSize = append(x.held, event), x.heldSize+event.size+attributeCost
	if x.heldSize > maxHeldTrace {
		x.writeHeld()
	}
	return nil
}

// attributeCost is about what an attribute takes in memory beside its text.
const attributeCost = 64

// attribute adds an attribute to a node, or skips it if the node is nil. One inside another
// is named by its dotted path.
func (x *xesReader) attribute(node *xesNode, e xml.StartElement, prefix string, depth int) error {
	var key, value string
	for _, a := range e.Attr {
		switch a.Name.Local {
		case "key":
			key = a.Value
		case "value":
			value = a.Value
		}
	}
	if node != nil && key != "" {
		node.names, node.values = append(node.names, prefix+key), append(node.values, value)
		node.size += len(prefix) + len(key) + len(value) + attributeCost
		prefix += key + "."
	}
	switch {
	case node != nil && node.size > maxEventBytes:
		return errTooLarge
	case depth > maxXMLDepth:
		return x.errorf("elements are nested deeper than the limit of %d", maxXMLDepth)
	}
	return x.children(func(inner xml.StartElement) error { return x.attribute(node, inner, prefix, depth+1) })
}

func (x *xesReader) writeHeld() {
	for _, event := range x.held {
		own := event.names
		for i, name := range x.trace.names {
			if !slices.Contains(own, name) { // some exports repeat them in each event
				event.names, event.values = append(event.names, name), append(event.values, x.trace.values[i])
			}
		}
		if !x.stopped {
			x.addNamedRow(event.line, event.names, event.values, len(event.names))
		}
	}
	x.held, x.heldSize, x.wroteTrace = nil, 0, true
}
