package conformance

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"cepbench/internal/wire/contract"
	"cepbench/internal/wire/soap"
)

func serverCases() []Case {
	return append(spellingCases(), []Case{
		{"server/wsdl", "?wsdl gives each WSDL without a token, with the address that was asked", servesWSDL},
		{"server/soap-1.2-fault", "a SOAP 1.2 request gets a Sender fault with status 400", func(t *trial) {
			t.faults(inSOAP12(message("Publish", t.poison()+"<extra/>")), http.StatusBadRequest, soap.V12, soap.ClientFault)
		}},
		{"server/ill-formed", "ill-formed XML gets 400", func(t *trial) {
			for _, ending := range []string{"", "</Publish></s:Body></s:Wrong>", "&unknown;</Publish>" + soap.Close, "</Publish>" + soap.Close + "<more/>"} {
				start := strings.TrimSuffix(message("Publish", t.poison()), "</Publish>"+soap.Close)
				t.rejects(request{body: start + ending}, http.StatusBadRequest)
			}
			t.rejects(request{}, http.StatusBadRequest)
		}},
		{"server/method", "anything but POST gets 405", func(t *trial) {
			t.rejects(request{method: http.MethodPut, body: message("Publish", t.poison())}, http.StatusMethodNotAllowed)
			t.rejects(request{method: http.MethodGet, path: "/results"}, http.StatusMethodNotAllowed)
		}},
		{"server/media-type", "another media type gets 415", func(t *trial) {
			t.rejects(request{body: message("Publish", t.poison()), header: map[string]string{"Content-Type": "text/plain"}}, http.StatusUnsupportedMediaType)
		}},
		{"server/must-understand", "an unknown header that must be understood is a MustUnderstand fault", func(t *trial) {
			for _, must := range []string{"1", "true"} {
				body := withHeader(message("Publish", t.poison()), must)
				t.faults(request{body: body}, http.StatusInternalServerError, soap.V11, soap.MustUnderstand)
				t.faults(inSOAP12(withHeader(message("Publish", t.poison()), must)), http.StatusInternalServerError, soap.V12, soap.MustUnderstand)
			}
		}},
		{"server/version-mismatch", "an unknown envelope namespace is a VersionMismatch fault", func(t *trial) {
			body := strings.Replace(message("Publish", t.poison()), envelope11, "urn:example:envelope", 1)
			t.faults(request{body: body}, http.StatusInternalServerError, soap.V11, soap.VersionMismatch)
		}},
		{"server/dtd", "a DTD or a processing instruction is a Client fault", func(t *trial) {
			t.refuses(`<!DOCTYPE s:Envelope [<!ENTITY e "text">]>` + message("Publish", t.poison()+"<event><type>&e;</type></event>"))
			t.refuses(`<!DOCTYPE s:Envelope>` + message("Publish", t.poison()))
			t.refuses(message("Publish", t.poison()+"<?do this?>"))
		}},
		{"server/unknown-operation", "an unknown operation is a Client fault that names it", func(t *trial) {
			t.refuses(message("Dance", t.poison()), "Dance")
			t.refuses(strings.Replace(message("Publish", t.poison()), contract.Namespace, "urn:example:other", 1), "Publish")
		}},
		{"server/bad-element", "an unknown, repeated or missing element, or a bad number, is a Client fault that names it", func(t *trial) {
			t.refuses(message("Publish", t.poison()+"<event><type>a</type><colour>red</colour></event>"), "colour")
			t.refuses(message("Publish", t.poison()+"<event><type>a</type><seq>7</seq><seq>8</seq></event>"), "seq")
			t.refuses(message("Publish", t.poison()+"<event><id>x</id></event>"), "type")
			t.refuses(message("Publish", t.poison()+"<event><type>a</type><time>noon</time></event>"), "time")
			t.refuses(message("Undeploy", ""), "name")
		}},
	}...)
}

// A spelling rewrites a canonical Publish without changing its meaning.
type spelling func(canonical string) request

func spellingCases() (cases []Case) {
	typed := func(contentType, body string) request {
		return request{body: body, header: map[string]string{"Content-Type": contentType}}
	}
	headed := func(name, value string) spelling {
		return func(m string) request { return request{body: m, header: map[string]string{name: value}} }
	}
	replaced := func(pairs ...string) spelling {
		return func(m string) request { return request{body: strings.NewReplacer(pairs...).Replace(m)} }
	}
	for _, s := range []struct {
		name, claim string
		spell       spelling
	}{
		{"soap-1.1", "SOAP 1.1 without a SOAPAction is answered in SOAP 1.1", replaced()},
		{"soap-1.2", "SOAP 1.2 is answered in SOAP 1.2", inSOAP12},
		{"utf-8-bom", "UTF-8 may have a BOM", func(m string) request { return request{body: "\uFEFF" + m} }},
		{"utf-16", "UTF-16 with a BOM is read", func(m string) request {
			return typed("text/xml; charset=utf-16", encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), m))
		}},
		{"iso-8859-1", "a declared ISO-8859-1 is read", func(m string) request {
			return typed("text/xml", `<?xml version="1.0" encoding="ISO-8859-1"?>`+encode(charmap.ISO8859_1, m))
		}},
		{"default-namespace", "the envelope may use a default namespace", replaced("<s:", "<", "</s:", "</", "xmlns:s", "xmlns")},
		{"prefixes", "the operation may use a prefix", func(m string) request {
			m = regexp.MustCompile(`<(/?)(\w\w+[ >])`).ReplaceAllString(m, "<${1}c:$2")
			return request{body: strings.Replace(m, "xmlns=", "xmlns:c=", 1)}
		}},
		{"layout", "space between elements, comments, CDATA and character references change nothing",
			replaced("><", ">\r\n  <", "caf", "<![CDATA[c]]>a<!-- x -->&#x66;", "<seq>", "<seq> ")},
		{"nil", "an optional element may be xsi:nil", replaced("<name>created_us</name><value>1</value>",
			`<name>created_us</name><value xmlns:i="http://www.w3.org/2001/XMLSchema-instance" i:nil="true"/>`,
			"v1\"><event>", `v1"><batch xmlns:i="http://www.w3.org/2001/XMLSchema-instance" i:nil="true"/><event>`)},
		{"optional-header", "a header that need not be understood is ignored", func(m string) request { return request{body: withHeader(m, "0")} }},
		{"soap-action", "SOAPAction may be unquoted", headed("SOAPAction", contract.Namespace+":Publish")},
		{"quoted-charset", "the charset may be quoted", headed("Content-Type", `text/xml;charset="UTF-8"`)},
		{"expect-continue", "Expect: 100-continue is answered", headed("Expect", "100-continue")},
		{"chunked", "the body may be chunked", func(m string) request { return request{body: m, chunked: true} }},
	} {
		cases = append(cases, Case{"server/" + s.name, s.claim, func(t *trial) { t.understands(s.spell) }})
	}
	return cases
}

// understands follows a Publish through to its result, so that a server that only
// nods at the message fails.
func (t *trial) understands(spell spelling) {
	t.useProbe()
	b, events := t.listen(), t.hits("café")
	r, version := spell(string((&contract.Publish{Events: events, CompleteThrough: t.now}).Append(nil))), soap.V11
	if r.header["Content-Type"] == soap12Type {
		version = soap.V12
	}
	a := t.do(r)
	t.envelope(a, http.StatusOK, version, "a PublishResponse")
	var out contract.Published
	t.must(soap.ReadReply(a.body, contract.Namespace, "Publish", &out))
	want(t, "accepted", out.Accepted, int64(len(events)))
	t.wantKeys(b, "café")
}

func encode(e encoding.Encoding, text string) string {
	encoded, _ := e.NewEncoder().String(text) // every charset here has é
	return encoded
}

func inSOAP12(m string) request {
	return request{body: strings.Replace(m, envelope11, envelope12, 1), header: map[string]string{"Content-Type": soap12Type}}
}

func withHeader(m, mustUnderstand string) string {
	header := fmt.Sprintf(`<s:Header><h:Ticket xmlns:h="urn:example:header" s:mustUnderstand="%s"/></s:Header>`, mustUnderstand)
	return strings.Replace(m, "<s:Body>", header+"<s:Body>", 1)
}

func servesWSDL(t *trial) {
	for _, service := range [][2]string{{"/cep", "Publish"}, {"/results", "Subscribe"}, {"/subscriber", "Notify"}} {
		path, operation := service[0], service[1]
		a := t.do(request{method: http.MethodGet, path: path + "?wsdl", header: map[string]string{"Authorization": ""}})
		t.require(a.status == http.StatusOK && bytes.Contains(a.body, []byte(`"`+operation+`"`)), "HTTP 200 and a WSDL with "+operation, a)
		location := regexp.MustCompile(`location="([^"]*)"`).FindSubmatch(a.body)
		t.require(location != nil, "a WSDL with an address", a)
		if path != "/subscriber" { // whose address is the subscriber's to choose
			want(t, "the WSDL's address", string(location[1]), t.address(path))
		}
	}
}

var limitCases = []Case{
	{"limits/message-size", "a message may have 16 MiB, and no more", func(t *trial) {
		padded := func(content string, size int) string {
			return message("Publish", content+strings.Repeat(" ", size-len(message("Publish", content))))
		}
		t.envelope(t.do(request{body: padded("", soap.MaxBytes)}), http.StatusOK, soap.V11, "a PublishResponse")
		for _, chunked := range []bool{false, true} {
			r := request{body: padded(t.poison(), soap.MaxBytes+1), chunked: chunked}
			t.faults(r, http.StatusInternalServerError, soap.V11, soap.ClientFault, "16 MiB")
		}
	}},
	{"limits/nesting", "a message may have 64 levels, and no more", func(t *trial) {
		nested := func(content string, levels int) string {
			const around = 3 // Envelope, Header and Ticket
			deep := strings.Repeat("<h:a>", levels-around) + strings.Repeat("</h:a>", levels-around)
			return strings.Replace(withHeader(message("Publish", content), "0"), "/></s:Header>", ">"+deep+"</h:Ticket></s:Header>", 1)
		}
		t.envelope(t.do(request{body: nested("", soap.MaxDepth)}), http.StatusOK, soap.V11, "a PublishResponse")
		t.refuses(nested(t.poison(), soap.MaxDepth+1), "64 levels")
		t.refuses(nested(t.poison(), 100_000), "64 levels")
	}},
	{"limits/events", "a message may have 10,000 events, and no more", func(t *trial) {
		want(t, "accepted", t.publish(t.noise(contract.MaxEvents)).Accepted, contract.MaxEvents)
		t.refuses(message("Publish", t.poison()+strings.Repeat("<event><type>noise</type></event>", contract.MaxEvents)), "10,000 events")
	}},
	{"limits/subscriptions", "there may be 1,000 subscriptions, and no more", func(t *trial) {
		b := t.newInbox(willing)
		request := contract.Subscribe{Callback: b.callback}
		t.note("Subscribe %s, 1,001 times", b.callback)
		for range 1000 {
			_, err := t.trySubscribe(request)
			t.must(err)
		}
		_, err := t.trySubscribe(request)
		t.refused(err, "1,000 subscriptions")
	}},
}

var securityCases = []Case{
	{"security/token", "a POST needs the token, as a Bearer token or a Basic password", func(t *trial) {
		token := t.engine.Token()
		if token == "" {
			t.leave(Skipped, "no token was given for the engine")
		}
		basic := func(password string) string {
			return "Basic " + base64.StdEncoding.EncodeToString([]byte("anyone:"+password))
		}
		for _, wrong := range []string{"", "Bearer " + token + "x", "Bearer x" + token[1:] + "x", basic(""), basic(token[1:])} {
			header := map[string]string{"Authorization": wrong}
			t.rejects(request{body: message("Publish", t.poison()), header: header}, http.StatusUnauthorized)
			t.rejects(request{path: "/results", body: message("Unsubscribe", "<subscription>x</subscription>"), header: header}, http.StatusUnauthorized)
		}
		t.understands(func(m string) request {
			return request{body: m, header: map[string]string{"Authorization": basic(token)}}
		})
	}},
	{"security/host", "without a token, a POST for a name that is not loopback gets 403", func(t *trial) {
		if t.engine.Token() != "" {
			t.leave(Skipped, "the engine has a token")
		}
		t.rejects(request{body: message("Publish", t.poison()), header: map[string]string{"Host": "page.example"}}, http.StatusForbidden)
	}},
	{"security/callback", "a callback that does not lead to the subscriber over HTTP is a Client fault", func(t *trial) {
		// 0.0.0.0 is nobody's address, and the rule gives no results: even a server
		// that takes the callback calls no stranger.
		own, _ := url.Parse(t.newInbox(willing).callback)
		for _, callback := range []string{"http://0.0.0.0:" + own.Port() + "/notify", "ftp://" + own.Host + "/notify", "no URL"} {
			t.note("Subscribe %s", callback)
			_, err := t.trySubscribe(contract.Subscribe{Callback: callback, Rules: []string{"never deployed"}})
			t.refused(err)
		}
	}},
	{"security/redirect", "a subscriber's redirect is not followed", func(t *trial) {
		t.useProbe()
		b := t.subscribe(contract.Subscribe{}, func(n int, w http.ResponseWriter, r *http.Request) bool {
			if n == 1 {
				http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
			}
			return n > 1 && willing(n, w, r)
		})
		t.publish(t.hits("a"))
		t.wantKeys(b, "a")
		_, accepted := b.seen()
		want(t, "the path of the Notify after a redirect", accepted[0].path, "/notify")
	}},
}
