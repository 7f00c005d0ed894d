package tap

import (
	"encoding/xml"
	"regexp"
	"slices"
	"strings"

	"github.com/antchfx/xmlquery"
	"github.com/antchfx/xpath"

	"cepbench/emitter/internal/inspect"
	"cepbench/internal/wire/soap"
)

// The names of elements and attributes that hold credentials, in lower case and without _ and -.
var (
	secretParts = []string{"password", "passwd", "passphrase", "credential", "apikey", "accesskey", "privatekey", "secretkey", "sessionid"}
	secretEnds  = []string{"pwd", "secret", "token", "authorization", "assertion"}
	separators  = strings.NewReplacer("_", "", "-", "")
)

func namesSecret(name string) bool {
	name = separators.Replace(strings.ToLower(name))
	return slices.ContainsFunc(secretParts, func(s string) bool { return strings.Contains(name, s) }) ||
		slices.ContainsFunc(secretEnds, func(s string) bool { return strings.HasSuffix(name, s) })
}

// An openElement is one whose end tag has not come yet.
type openElement struct {
	node *xmlquery.Node
	text []byte // since its last child

	// secret hides the element's own text. secretBelow also hides its attributes and descendants.
	secret, secretBelow bool
}

// parse builds the tree that XPaths see, and reports whether the document was complete. Credentials
// are left out of the tree, so that no expression can reach one. Prefixes are left out too, because
// each sender chooses its own; a name without a prefix then matches in any namespace.
func parse(envelope []byte) (document navigator, whole bool) {
	root := &xmlquery.Node{Type: xmlquery.DocumentNode}
	open := append(make([]openElement, 0, 8), openElement{node: root, secret: true})
	for decoder := inspect.NewDecoder(envelope); len(open) <= soap.MaxDepth+1; {
		token, err := decoder.Token()
		if err != nil {
			break
		}
		top := &open[len(open)-1]
		switch t := token.(type) {
		case xml.CharData:
			if !top.secret {
				top.text = append(top.text, t...)
			}
		case xml.StartElement:
			top.endText()
			open = append(open, top.child(t, len(open)))
		case xml.EndElement:
			top.endText()
			open = open[:len(open)-1]
			if len(open) == 1 {
				return navigator{xmlquery.CreateXPathNavigator(root)}, true
			}
		}
	}
	return navigator{}, false
}

// child adds an element at the given depth, where the envelope's is 1.
func (e *openElement) child(tag xml.StartElement, depth int) openElement {
	name := tag.Name.Local
	secret := e.secretBelow || namesSecret(name) || e.labelsSecret(tag) || depth == 3 && e.node.Data == "Header" && name == "Security"
	isOperation := depth == 3 && e.node.Data == "Body" // an operation such as ChangePassword must not hide all its parts
	child := openElement{
		node:   &xmlquery.Node{Type: xmlquery.ElementNode, Data: name, NamespaceURI: tag.Name.Space},
		secret: secret, secretBelow: secret && !isOperation,
	}
	for _, a := range tag.Attr {
		if !child.secretBelow && a.Name.Space != "xmlns" && a.Name.Local != "xmlns" && !namesSecret(a.Name.Local) {
			child.node.Attr = append(child.node.Attr, xmlquery.Attr{Name: xml.Name{Local: a.Name.Local}, NamespaceURI: a.Name.Space, Value: redact(a.Value)})
		}
	}
	xmlquery.AddChild(e.node, child.node)
	return child
}

// labelsSecret reports whether a new child is the value of a pair that names a credential, as in
// <param name="password">, or after <name>password</name>.
func (e *openElement) labelsSecret(tag xml.StartElement) bool {
	isLabel := func(name string) bool { return strings.EqualFold(name, "name") || strings.EqualFold(name, "key") }
	if before := e.node.LastChild; before != nil && isLabel(before.Data) && before.FirstChild != nil && namesSecret(strings.TrimSpace(before.FirstChild.Data)) {
		return true
	}
	return slices.ContainsFunc(tag.Attr, func(a xml.Attr) bool { return isLabel(a.Name.Local) && namesSecret(a.Value) })
}

// endText makes one node of the text so far, however CDATA and comments have split it.
func (e *openElement) endText() {
	if text := redact(string(e.text)); strings.TrimSpace(text) != "" {
		xmlquery.AddChild(e.node, &xmlquery.Node{Type: xmlquery.TextNode, Data: text})
	}
	e.text = e.text[:0]
}

var (
	userinfo = regexp.MustCompile(`://[^/?#\s]*@`)
	setting  = regexp.MustCompile(`([\w-]+)\s*=`)
)

// redact removes the user and password from URLs in text. It returns "" for text that is itself XML,
// since some services pass a whole document as one string. It also returns "" for a query or a
// connection string that sets a credential.
func redact(text string) string {
	if strings.HasPrefix(strings.TrimSpace(text), "<") && (strings.Contains(text, "</") || strings.Contains(text, "/>")) {
		return ""
	}
	if strings.Contains(text, "=") && slices.ContainsFunc(setting.FindAllStringSubmatch(text, -1), func(m []string) bool { return namesSecret(m[1]) }) {
		return ""
	}
	if strings.Contains(text, "@") {
		return userinfo.ReplaceAllLiteralString(text, "://")
	}
	return text
}

// A navigator returns no text for an element that has child elements, so that not even string(/*)
// can extract a whole body.
type navigator struct{ *xmlquery.NodeNavigator }

func (n navigator) isLeaf() bool {
	first := n.Current().FirstChild
	return n.NodeType() == xpath.AttributeNode || first == nil || first.Type == xmlquery.TextNode && first.NextSibling == nil
}

func (n navigator) Value() string {
	if !n.isLeaf() {
		return ""
	}
	return n.NodeNavigator.Value()
}

func (n navigator) Copy() xpath.NodeNavigator { return navigator{new(*n.NodeNavigator)} }

// MoveToRoot also works from an attribute, unlike xmlquery's own.
func (n navigator) MoveToRoot() {
	for n.MoveToParent() {
	}
}

func (n navigator) MoveTo(other xpath.NodeNavigator) bool {
	o, ok := other.(navigator)
	return ok && n.NodeNavigator.MoveTo(o.NodeNavigator)
}
