package conformance

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"

	"cepbench/internal/wire/contract"
	"cepbench/internal/wire/soap"
)

const (
	envelope11 = "http://schemas.xmlsoap.org/soap/envelope/"
	envelope12 = "http://www.w3.org/2003/05/soap-envelope"
	soap12Type = "application/soap+xml; charset=utf-8"
)

// A request is a message written by hand. What it leaves empty is as our client
// would send it.
type request struct {
	method, path string
	body         string
	header       map[string]string // an empty value removes the header
	chunked      bool
}

// An answer is an HTTP response.
type answer struct {
	status      int
	contentType string
	body        []byte
}

func (a answer) String() string {
	return fmt.Sprintf("HTTP %d, %s: %s", a.status, a.contentType, a.body)
}

// element writes an operation's element around its content.
func element(operation, content string) string {
	return fmt.Sprintf(`<%[1]s xmlns="%s">%s</%[1]s>`, operation, contract.Namespace, content)
}

// message is an operation in the canonical envelope.
func message(operation, content string) string {
	return soap.Open + element(operation, content) + soap.Close
}

func (t *trial) address(path string) string { return strings.TrimSuffix(t.engine.URL, "/cep") + path }

func (t *trial) build(r request) *http.Request {
	method, path := cmp.Or(r.method, http.MethodPost), cmp.Or(r.path, "/cep")
	out, err := http.NewRequestWithContext(t.ctx, method, t.address(path), strings.NewReader(r.body))
	t.must(err)
	out.Header.Set("Content-Type", soap.V11.ContentType())
	if token := t.engine.Token(); token != "" {
		out.Header.Set("Authorization", "Bearer "+token)
	}
	var shown string
	for name, value := range r.header {
		out.Header.Set(name, value)
		if value == "" {
			out.Header.Del(name)
			value = "(none)"
		} else if name == "Authorization" {
			value = strings.Fields(value)[0] + " …"
		}
		shown += fmt.Sprintf(" [%s: %s]", name, value)
	}
	out.Host = cmp.Or(r.header["Host"], out.Host)
	if r.chunked {
		out.ContentLength, shown = -1, shown+" [chunked]"
	}
	t.note("%s %s%s %s", method, path, shown, r.body)
	return out
}

func (t *trial) do(r request) answer {
	// A server that never says "100 Continue" runs into the case's deadline.
	transport := &http.Transport{ExpectContinueTimeout: 2 * DefaultTimeout}
	defer transport.CloseIdleConnections()
	response, err := transport.RoundTrip(t.build(r))
	t.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, soap.MaxBytes))
	t.must(err)
	return answer{response.StatusCode, response.Header.Get("Content-Type"), body}
}

// envelope checks an answer's status, and that it is a message in the version.
func (t *trial) envelope(a answer, status int, version soap.Version, expected string) *soap.Envelope {
	mediaVersion, charset, isSOAP := soap.MediaType(a.contentType)
	env, err := soap.Parse(a.body, charset)
	t.require(a.status == status && isSOAP && mediaVersion == version && err == nil && env.Version == version,
		fmt.Sprintf("HTTP %d, %s: %s", status, version.ContentType(), expected), a)
	return env
}

// faults sends a request that must be refused, and checks that it changed nothing.
func (t *trial) faults(r request, status int, version soap.Version, code soap.Code, words ...string) {
	t.changesNothing(func() {
		a, expected := t.do(r), fmt.Sprintf("a %s fault", code)
		if len(words) > 0 {
			expected += fmt.Sprintf(" that names %q", words)
		}
		fault := t.envelope(a, status, version, expected).Fault()
		t.require(fault != nil && fault.Code == code, expected, a)
		for _, word := range words {
			t.require(strings.Contains(fault.Reason, word), expected, a)
		}
		// Fault has translated the code, and a SOAP 1.2 client would not.
		t.require(version == soap.V11 || code != soap.ClientFault || bytes.Contains(a.body, []byte("Sender<")), "the code Sender", a)
	})
}

func (t *trial) refuses(body string, words ...string) {
	t.faults(request{body: body}, http.StatusInternalServerError, soap.V11, soap.ClientFault, words...)
}

func (t *trial) rejects(r request, status int) {
	t.changesNothing(func() {
		a := t.do(r)
		t.require(a.status == status, fmt.Sprint("HTTP ", status), a)
	})
}

// changesNothing checks that no event, seq or time got in through bad input, which
// holds a valid event from poison wherever it can.
func (t *trial) changesNothing(badInput func()) {
	before := t.stats()
	badInput()
	out, after := t.publish(t.noise(1)), t.stats()
	want(t, "after the refusal, the next event's accepted and lastSeq", []int64{out.Accepted, out.LastSeq}, []int64{1, t.seq})
	want(t, "events counted since the refusal, the next one included", after.EventsIn+after.EventsLate-before.EventsIn-before.EventsLate, 1)
}

// poison is a valid event that, once accepted, makes the next ones late.
func (t *trial) poison() string {
	return fmt.Sprintf("<event><type>noise</type><time>%d</time><seq>%d</seq></event>", t.now+1000, t.seq+1000)
}
