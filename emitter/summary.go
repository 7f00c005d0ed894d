package emitter

import (
	"bytes"
	"encoding/xml"
	"io"
	"strings"

	"golang.org/x/net/html/charset"
)

// headSize is how much of a message is looked at. What the inspectors need stands
// before the body's content.
const headSize = 64 << 10

// A head is the start of a message that is passing by.
type head []byte

func (h *head) keep(p []byte) { *h = append(*h, p[:min(len(p), headSize-len(*h))]...) }

// A summary is what the head of a message tells. For one that is not SOAP it is empty.
type summary struct {
	messageID string // without urn:uuid:
	element   string // the first in the body
}

// peek returns the summary, and a body that gives the same bytes and error as the
// original.
func peek(body io.ReadCloser) (summary, io.ReadCloser) {
	start, err := io.ReadAll(io.LimitReader(body, headSize))
	rest := io.Reader(body)
	if err != nil {
		rest = failingReader{err}
	}
	return summarise(start), struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), rest), body}
}

type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }

func summarise(message []byte) (s summary) {
	decoder := xml.NewDecoder(bytes.NewReader(message))
	decoder.CharsetReader = charset.NewReaderLabel
	var path []string
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return s
		}
		switch t := token.(type) {
		case xml.StartElement:
			if path = append(path, t.Name.Local); len(path) == 3 && path[1] == "Body" {
				s.element = t.Name.Local
				return s
			}
		case xml.EndElement:
			path = path[:max(len(path)-1, 0)]
		case xml.CharData:
			if len(path) == 3 && path[1] == "Header" && path[2] == "MessageID" {
				s.messageID = strings.TrimPrefix(strings.TrimSpace(string(t)), "urn:uuid:")
			}
		}
	}
}
