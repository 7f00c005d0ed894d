package soap

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
)

type echo struct {
	Text   string `xml:"text"`
	Number *int64 `xml:"number,omitempty"`
	Inner  []echo `xml:"inner"`
	Flag   bool   `xml:"flag,omitempty"`
}

// FuzzParse: any bytes give an envelope or a fault that blames the sender, and that
// fault can be written and read back.
func FuzzParse(f *testing.F) {
	plain := Open + `<Echo xmlns="urn:x"><text>a&amp;</text><number>1</number><inner><text/></inner></Echo>` + Close
	for _, seed := range []string{
		"", "\uFEFF", "\xff\xfe<\x00", "<!---->", plain, "<?xml version='1.0' encoding='latin1'?>" + plain, "<!DOCTYPE a>" + plain,
		strings.ReplaceAll(plain, namespace11, namespace12), Open + Close, strings.Repeat("<a>", 100),
		strings.Replace(plain, "<s:Body>", `<s:Header><h s:mustUnderstand="1"/></s:Header><s:Body>`, 1),
		string(V11.AppendEnvelope(nil, "", Refuse("no").body(V11))), string(V12.AppendEnvelope(nil, "", Refuse("no").body(V12))),
	} {
		f.Add([]byte(seed), "")
	}
	f.Add([]byte(plain), "utf-16")
	f.Fuzz(func(t *testing.T, message []byte, charset string) {
		env, err := Parse(message, charset)
		if err == nil {
			_ = env.Fault() // it must not panic
			if err = env.checkHeaders(nil); err == nil {
				err = Unmarshal(env.Body, new(echo))
			}
		}
		if err == nil {
			return
		}
		fault := asFault(err)
		for _, version := range []Version{V11, V12} {
			written, err := Parse(version.AppendEnvelope(nil, "", fault.body(version)), "")
			if err != nil || fault.Code == ServerFault || written.Fault().Code != fault.Code {
				t.Fatalf("the fault %+v: %v", fault, err)
			}
		}
	})
}

func clientOf(t *testing.T, handler http.Handler) (*Client, *httptest.Server, *atomic.Int64) {
	connections, server := new(atomic.Int64), httptest.NewUnstartedServer(handler)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	address, _ := url.Parse(server.URL)
	client := &Client{URL: address, Namespace: "urn:x"}
	t.Cleanup(server.Close)
	t.Cleanup(client.Close)
	return client, server, connections
}

var echoes = &Service{Namespace: "urn:x", Operations: map[string]Operation{
	"Echo": Handle(func(_ *http.Request, in *echo) (*echo, error) { return in, nil }),
}}

func TestCallsShareOneConnection(t *testing.T) {
	client, server, connections := clientOf(t, echoes)
	call := func() {
		in, out := echo{Text: "<&\"'\r\n😀", Number: new(int64(0))}, echo{}
		if err := client.Call(t.Context(), "Echo", in, &out); err != nil || out.Text != in.Text || out.Number == nil {
			t.Fatalf("%+v, %v", out, err)
		}
	}
	for i := range 1000 {
		if call(); i == 500 && !Refused(client.Call(t.Context(), "Other", echo{}, new(echo))) {
			t.Fatal("no fault")
		}
	}
	if connections.Load() != 1 {
		t.Errorf("%d connections", connections.Load())
	}
	server.CloseClientConnections()
	call()
}

func TestCallEndsWithItsContext(t *testing.T) {
	cause := errors.New("enough")
	ctx, cancel := context.WithCancelCause(t.Context())
	client, _, _ := clientOf(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		cancel(cause)
		<-t.Context().Done()
	}))
	if err := client.Call(ctx, "Echo", echo{}, new(echo)); !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
}

func TestBadAnswerIsNotTheCallersFault(t *testing.T) {
	client, _, _ := clientOf(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(Open + `<EchoResponse xmlns="urn:x"><colour/></EchoResponse>` + Close))
	}))
	if err := client.Call(t.Context(), "Echo", echo{}, new(echo)); err == nil || Refused(err) || !strings.Contains(err.Error(), "colour") {
		t.Errorf("got %v", err)
	}
}
