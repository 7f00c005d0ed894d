package emitter

import (
	"bytes"
	"io"
	"net/http"

	"cepbench/emitter/internal/inspect"
)

// headSize is how much of a message the inspectors read. They need only the SOAP header and the name
// of the body's first element.
const headSize = 64 << 10

// A head is a copy of the first headSize bytes of a message.
type head []byte

func (h *head) keep(p []byte) { *h = append(*h, p[:min(len(p), headSize-len(*h))]...) }

func (h head) summarise(header http.Header) inspect.Summary {
	return inspect.Summarise(inspect.PackingOf(header).Unpack(h, headSize))
}

// peek returns the head, and a body that gives the same bytes and error as the
// original.
func peek(body io.ReadCloser) (head, io.ReadCloser) {
	start, err := io.ReadAll(io.LimitReader(body, headSize))
	rest := io.Reader(body)
	if err != nil {
		rest = failingReader{err}
	}
	return start, struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), rest), body}
}

type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }
