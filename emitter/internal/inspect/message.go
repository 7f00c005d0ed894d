package inspect

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/xml"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"

	"cepbench/internal/wire/soap"
)

// A Packing says how an envelope lies in an HTTP body.
type Packing struct{ contentType, encoding string }

// PackingOf reads the packing from a request's or response's header.
func PackingOf(h http.Header) Packing {
	return Packing{h.Get("Content-Type"), h.Get("Content-Encoding")}
}

// Inflate undoes the Content-Encoding, up to limit bytes. Beside an error it returns what came
// before it.
func (p Packing) Inflate(body []byte, limit int) ([]byte, error) {
	var r io.Reader
	var err error
	switch strings.ToLower(p.encoding) {
	case "", "identity":
		return body[:min(len(body), limit)], nil
	case "gzip", "x-gzip":
		r, err = gzip.NewReader(bytes.NewReader(body))
	case "deflate":
		r, err = zlib.NewReader(bytes.NewReader(body))
	default:
		err = fmt.Errorf("unknown Content-Encoding %q", p.encoding)
	}
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(r, int64(limit)))
}

// Unpack returns the envelope in UTF-8, from at most limit bytes of the inflated body. A body
// that is cut short or broken gives as much as could be read, because the operation's name comes
// early; so no step's error matters.
func (p Packing) Unpack(body []byte, limit int) []byte {
	body, _ = p.Inflate(body, limit)
	media, params, _ := mime.ParseMediaType(p.contentType)
	if media == "multipart/related" {
		body, params = rootPart(body, params)
	}
	if text, err := soap.ToUTF8(body, params["charset"]); err == nil {
		return text
	}
	return body // a charset that IANA does not list, such as utf8
}

// rootPart returns the part that the parameter start names, or else the first, with the
// parameters of its own Content-Type.
func rootPart(body []byte, params map[string]string) ([]byte, map[string]string) {
	start := strings.Trim(params["start"], "<>")
	parts := multipart.NewReader(bytes.NewReader(body), params["boundary"])
	for {
		part, err := parts.NextPart()
		if err != nil {
			return nil, nil
		}
		if start == "" || start == strings.Trim(part.Header.Get("Content-ID"), "<>") {
			text, _ := io.ReadAll(part)
			_, own, _ := mime.ParseMediaType(part.Header.Get("Content-Type"))
			return text, own
		}
	}
}

// NewDecoder reads what Unpack returned, whose declaration may still name another charset.
func NewDecoder(envelope []byte) *xml.Decoder {
	decoder := xml.NewDecoder(bytes.NewReader(envelope))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	return decoder
}

// A Summary is what the start of an envelope tells. For a message that is not SOAP it is empty.
type Summary struct {
	MessageID string // without urn:uuid:
	Element   string // the first in the body
}

// Summarise reads what Unpack returned, as far as the body's first element.
func Summarise(envelope []byte) (s Summary) {
	decoder := NewDecoder(envelope)
	path := make([]string, 0, 8)
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return s
		}
		switch t := token.(type) {
		case xml.StartElement:
			if path = append(path, t.Name.Local); len(path) == 3 && path[1] == "Body" {
				s.Element = t.Name.Local
				return s
			}
		case xml.EndElement:
			path = path[:max(len(path)-1, 0)]
		case xml.CharData:
			if len(path) == 3 && path[1] == "Header" && path[2] == "MessageID" {
				s.MessageID = strings.TrimPrefix(strings.TrimSpace(string(t)), "urn:uuid:")
			}
		}
	}
}
