package yamlfile

import (
	"errors"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// parse reads each document on its own, so that a syntax error in one does not
// hide the problems of the others.
func (f *File) parse(text string) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	b := builder{file: f, anchors: map[string]*Node{}}
	for _, tokens := range splitDocuments(rejoinColons(lexer.Tokenize(text))) {
		if !f.parsable(tokens) {
			continue
		}
		parsed, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
		if err != nil {
			f.syntaxError(err, text)
			continue
		}
		for _, doc := range parsed.Docs {
			if n := b.node(doc.Body, "", 0); n.kind != null {
				f.Docs = append(f.Docs, n)
			}
		}
	}
	if b.total.values > maxValues || b.total.text > maxText {
		f.Errorf(0, "with its aliases expanded, the file passes the limit of 200,000 values or 16 MiB")
		f.Docs = nil
	}
}

func (f *File) syntaxError(err error, text string) {
	yamlErr, ok := errors.AsType[yaml.Error](err)
	if !ok || yamlErr.GetToken() == nil {
		f.Errorf(0, "not valid YAML: %v", err)
		return
	}
	hint := "check the indentation, and put quotes around text with YAML's own signs"
	if strings.Contains(text, "\u00a0") {
		hint = "the file has no-break spaces, which YAML does not take as spaces"
	}
	f.Errorf(yamlErr.GetToken().Position.Line, "not valid YAML: %s; %s", yamlErr.GetMessage(), hint)
}

func splitDocuments(tokens token.Tokens) []token.Tokens {
	docs := []token.Tokens{nil}
	directiveLine := 0
	for _, t := range tokens {
		switch {
		case t.Type == token.DirectiveType:
			directiveLine = t.Position.Line
		case t.Type == token.DocumentHeaderType || t.Type == token.DocumentEndType:
			docs = append(docs, nil)
		case t.Type != token.CommentType && t.Position.Line != directiveLine:
			docs[len(docs)-1] = append(docs[len(docs)-1], t)
		}
	}
	return docs
}

// parsable checks the limits on a document's shape. It runs before the parser, whose
// time and memory grow with the square of the depth and of the number of keys.
func (f *File) parsable(tokens token.Tokens) bool {
	brackets, dashes, keys := 0, 0, 0
	for i, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		case token.SequenceEntryType, token.MappingKeyType:
			dashes++
		case token.MappingValueType:
			keys++
			if keys > maxKeys || i > 0 && len(tokens[i-1].Value) > maxKeyBytes {
				f.Errorf(t.Position.Line, "the document passes the limit of 10,000 keys, or of 1,024 bytes a key")
				return false
			}
		default:
			dashes = 0
		}
		if brackets+dashes > maxDepth {
			f.Errorf(t.Position.Line, "values are nested deeper than the limit of %d levels", maxDepth)
			return false
		}
	}
	return true
}

// A builder turns the library's tree into Nodes. An alias shares its anchor's
// children, so the work is linear. total is the size of the file with every alias
// expanded, which is what the code that reads the Nodes has to walk.
type builder struct {
	file    *File
	anchors map[string]*Node
	total   size
}

type size struct{ values, text int }

// add saturates past the limits, since aliases of aliases grow exponentially.
func (s *size) add(t size) {
	s.values = min(s.values+t.values, maxValues+1)
	s.text = min(s.text+t.text, maxText+1)
}

// node converts the library's node a. name and line are those of the key whose value it is.
func (b *builder) node(a ast.Node, name string, line int) *Node {
	n := &Node{file: b.file, name: name, line: line}
	if a == nil {
		return n
	}
	if line == 0 {
		n.line = a.GetToken().Position.Line
	}
	switch a := a.(type) {
	case *ast.AnchorNode:
		before := b.total
		n = b.node(a.Value, name, n.line)
		n.size = size{b.total.values - before.values, b.total.text - before.text}
		b.anchors[a.Name.GetToken().Value] = n
		return n
	case *ast.AliasNode:
		return b.alias(a.Value.GetToken().Value, n)
	case *ast.TagNode:
		if !strings.HasPrefix(a.Start.Value, "!!") {
			n.Errorf("YAML reads %s as a tag; put quotes around the value", a.Start.Value)
		}
		return b.node(a.Value, name, n.line)
	case *ast.MappingKeyNode:
		return b.node(a.Value, name, n.line)
	case *ast.MappingNode:
		b.mapping(n, a.Values)
	case *ast.MappingValueNode:
		b.mapping(n, []*ast.MappingValueNode{a})
	case *ast.SequenceNode:
		n.kind = list
		for _, item := range a.Values {
			n.items = append(n.items, b.node(item, name, 0))
		}
	case *ast.LiteralNode:
		n.kind, n.text = scalar, a.Value.Value
	case *ast.StringNode:
		n.kind, n.text = scalar, a.Value
	case *ast.NullNode:
	default:
		// Numbers and booleans keep their spelling: 007 may be a name.
		n.kind, n.text = scalar, a.GetToken().Value
	}
	b.total.add(size{1, len(n.text)})
	return n
}

func (b *builder) alias(anchor string, at *Node) *Node {
	target := b.anchors[anchor]
	if target == nil {
		at.Errorf("no anchor &%s comes before this alias; put quotes around text that starts with *", anchor)
		return at
	}
	b.total.add(target.size)
	n := *target
	n.name, n.line = at.name, at.line
	return &n
}

// mapping fills n. Its own keys override those that are merged in with `<<`.
func (b *builder) mapping(n *Node, pairs []*ast.MappingValueNode) {
	n.kind = mapping
	lines := map[string]int{}
	var merged []*Node
	for _, pair := range pairs {
		key := b.node(pair.Key, "", 0)
		if key.kind == null {
			key.text = pair.Key.GetToken().Value
		}
		value := b.node(pair.Value, key.text, key.line)
		if pair.Key.IsMergeKey() {
			merged = append(merged, value.List()...)
		} else if first, repeated := lines[key.text]; repeated {
			b.file.Errorf(key.line, "key %q is repeated; it is also on line %d", key.text, first)
		} else {
			lines[key.text] = key.line
			n.entries = append(n.entries, Entry{key.text, value})
		}
	}
	if b.total.values > maxValues {
		return
	}
	for _, source := range merged {
		for _, e := range source.Entries() {
			if _, own := lines[e.Key]; !own {
				lines[e.Key] = e.Value.line
				n.entries = append(n.entries, e)
			}
		}
	}
}

// rejoinColons works around the lexer, which splits `{flags: [-XX:+UseZGC]}` at the second colon as
// if it ended a key. In a list, a colon with no space on either side is part of the text.
func rejoinColons(tokens token.Tokens) (joined token.Tokens) {
	var open []token.Type // the brackets around the token
	for i := 0; i < len(tokens); i++ {
		switch t := tokens[i]; t.Type {
		case token.SequenceStartType, token.MappingStartType:
			open = append(open, t.Type)
		case token.SequenceEndType, token.MappingEndType:
			open = open[:max(len(open)-1, 0)]
		case token.MappingValueType:
			inList := len(open) > 0 && open[len(open)-1] == token.SequenceStartType
			if !inList || i+1 == len(tokens) {
				break
			}
			before, after := joined[len(joined)-1], tokens[i+1]
			if isPlain(before) && isPlain(after) && strings.HasSuffix(before.Origin, before.Value) && strings.HasPrefix(after.Origin, after.Value) {
				before.Type, before.Value, before.Origin = token.StringType, before.Value+":"+after.Value, before.Origin+":"+after.Origin
				i++
				continue
			}
		}
		joined.Add(tokens[i])
	}
	return joined
}

func isPlain(t *token.Token) bool { return t.Indicator == token.NotIndicator }
