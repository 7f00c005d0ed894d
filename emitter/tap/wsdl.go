package tap

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"cepbench/emitter/internal/inspect"
	"cepbench/internal/wire/soap"
)

const maxDescription = 16 << 20

// A relocation replaces the service's addresses with the tap's, so that clients do not bypass the
// tap.
type relocation struct {
	upstream *url.URL
	request  *http.Request
}

// canonical returns the origin of u in a normal form, for comparison.
func canonical(u *url.URL) string {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return u.Scheme + "://" + strings.ToLower(u.Hostname()) + ":" + port
}

func (l relocation) redirect(h http.Header) {
	if location := h.Get("Location"); location != "" {
		if u, err := url.Parse(location); err == nil && canonical(u) == canonical(l.upstream) {
			u.Scheme, u.User, u.Host = "", nil, ""
			h.Set("Location", soap.Origin(l.request)+u.String())
		}
	}
}

var descriptionURL = regexp.MustCompile(`(?i)wsdl|xsd`)

func asksForDescription(r *http.Request) bool {
	return r.Method == http.MethodGet && descriptionURL.MatchString(r.URL.RequestURI())
}

// description rewrites a response that is a WSDL or a schema, and leaves any other as it is.
func (l relocation) description(response *http.Response) error {
	isXML := l.request.Method == http.MethodGet && strings.Contains(response.Header.Get("Content-Type"), "xml")
	if response.StatusCode != http.StatusOK || !isXML && !asksForDescription(l.request) {
		return nil
	}
	sent, err := io.ReadAll(io.LimitReader(response.Body, maxDescription+1))
	if err != nil {
		return err
	}
	rest := response.Body
	body := io.MultiReader(bytes.NewReader(sent), rest)
	text, err := inspect.PackingOf(response.Header).Inflate(sent, maxDescription+1)
	if err == nil && max(len(sent), len(text)) <= maxDescription {
		if changed := l.document(text); !bytes.Equal(changed, text) {
			body, response.ContentLength = bytes.NewReader(changed), int64(len(changed))
			response.Header.Set("Content-Length", strconv.Itoa(len(changed)))
			for _, stale := range []string{"Content-Encoding", "Content-MD5", "Content-Digest", "ETag", "Accept-Ranges"} {
				response.Header.Del(stale)
			}
		}
	}
	response.Body = struct {
		io.Reader
		io.Closer
	}{body, rest}
	return nil
}

// document rewrites the addresses in a WSDL or schema, and keeps its encoding. Addresses are ASCII,
// so only UTF-16 needs decoding.
func (l relocation) document(text []byte) []byte {
	charset := encoding.Nop
	if bytes.HasPrefix(text, []byte{0xFF, 0xFE}) {
		charset = unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)
	} else if bytes.HasPrefix(text, []byte{0xFE, 0xFF}) {
		charset = unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM)
	}
	decoded, err := charset.NewDecoder().Bytes(text)
	if err != nil || !descriptionRoot.Match(decoded) {
		return text
	}
	changed, err := charset.NewEncoder().Bytes(l.addresses(decoded))
	if err != nil {
		return text
	}
	return changed
}

// Regular expressions find the addresses, because parsing the document and writing it again would
// change other parts too. Namespaces and actions often look like the service's address, and must not
// be rewritten.
const (
	tag        = `<(?:[\w.-]+:)?`
	attributes = `\s(?:(?:[^>"']|"[^"]*"|'[^']*')*?\s)?`
	address    = `\s*((?i:https?)://[^/?#"'<\s]+)([^?#"'<\s]*)` // the origin and the path
)

var (
	descriptionRoot = regexp.MustCompile(`^(?s:[^<]|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>)*` + tag + `(?:definitions|description|schema)[\s>]`)

	portAddress = regexp.MustCompile(tag + `(?:address` + attributes + `location|endpoint` + attributes + `address)\s*=\s*["']` + address)
	reference   = regexp.MustCompile(tag + `(?:(?:import|include|redefine|override)` + attributes + `(?:schemaL|l)ocation\s*=\s*["']|Address(?:\s[^>]*)?>)` + address)
)

// addresses rewrites the address of every port, because a service often advertises another host name
// than the one in --upstream. An import or endpoint reference may belong to a third party. It is
// rewritten only if it has the origin of the upstream or of a port, or the path of this document or
// of the upstream.
func (l relocation) addresses(text []byte) []byte {
	origins := map[string]bool{canonical(l.upstream): true}
	text = l.replace(portAddress, text, func(u *url.URL) bool {
		origins[canonical(u)] = true
		return true
	})
	return l.replace(reference, text, func(u *url.URL) bool {
		return origins[canonical(u)] || len(u.Path) > 1 && (u.Path == l.request.URL.Path || u.Path == l.upstream.Path)
	})
}

func (l relocation) replace(pattern *regexp.Regexp, text []byte, isOurs func(*url.URL) bool) (out []byte) {
	copied := 0
	for _, m := range pattern.FindAllSubmatchIndex(text, -1) {
		originStart, originEnd, pathEnd := m[2], m[3], m[5]
		if u, err := url.Parse(string(text[originStart:pathEnd])); err == nil && isOurs(u) {
			out, copied = soap.AppendText(append(out, text[copied:originStart]...), soap.Origin(l.request)), originEnd
		}
	}
	return append(out, text[copied:]...)
}
