package emitter_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"cepbench/cepws"
	"cepbench/emitter"
	"cepbench/internal/testkit/enginetest"
)

// A collector is a sink, and an engine that only keeps what it is given.
type collector struct {
	cepws.Engine
	mu     sync.Mutex
	events []cepws.Event
	gate   chan struct{}
}

func (c *collector) Emit(e cepws.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.events = append(c.events, e)
}

func (c *collector) Info() cepws.Info { return cepws.Info{} }
func (c *collector) Close() error     { return nil }

func (c *collector) Process(b cepws.Batch) error {
	<-c.gate
	for _, e := range b.Events {
		c.Emit(e)
	}
	return nil
}

func envelope(header, body string) string {
	return `<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Header>` + header + `</e:Header><e:Body>` + body + `</e:Body></e:Envelope>`
}

func TestInspectorsTieFourEventsAndChangeNoByte(t *testing.T) {
	for name, c := range map[string]struct{ message, id, operation, fault string }{
		"MessageID":  {envelope("<a:MessageID xmlns:a='urn:a'> urn:uuid:42 </a:MessageID>", "<Order/>"), "42", "Order", "false"},
		"bad ID":     {envelope("<MessageID>a&#10;b: c</MessageID>", "<Order/>"), "", "Order", "false"},
		"fault, BOM": {"\ufeff" + envelope("", "<e:Fault/>"), "", "Fault", "true"},
		"UTF-16":     {"\xff\xfe" + strings.Join(strings.Split(envelope("", "<Order/>"), ""), "\x00") + "\x00", "", "Order", "false"},
		"large":      {envelope("", "<Big>"+strings.Repeat("x", 1<<20)+"</Big>"), "", "Big", "false"},
		"not XML":    {"\x00\xff<", "", "", "false"},
	} {
		t.Run(name, func(t *testing.T) {
			sink := &collector{}
			inspector := &emitter.Inspector{Sink: sink}
			server := httptest.NewServer(inspector.Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				_, _ = w.Write(body)
			})))
			client := &http.Client{Transport: inspector.Transport(server.Client().Transport)}
			response, err := client.Post(server.URL, "text/xml", strings.NewReader(c.message))
			if err != nil {
				t.Fatal(err)
			}
			echoed, _ := io.ReadAll(response.Body)
			response.Body.Close()
			server.Close()
			if string(echoed) != c.message || len(sink.events) != 4 {
				t.Fatalf("%d bytes came back for %d, with %d events", len(echoed), len(c.message), len(sink.events))
			}
			for _, e := range sink.events {
				idOK := e.ID == sink.events[0].ID && (e.ID == c.id || c.id == "" && len(e.ID) == 36)
				faultOK := e.Type < "e3" || cepws.Lookup(e.Fields, "fault") == c.fault
				if !idOK || !faultOK || cepws.Lookup(e.Fields, "operation") != c.operation || cepws.Lookup(e.Fields, "created_us") == "" {
					t.Errorf("%+v", e)
				}
			}
		})
	}
}

func TestAStuckEngineCostsEventsButNeverTime(t *testing.T) {
	const total = 100_000
	engine := &collector{gate: make(chan struct{})}
	out, err := emitter.New(enginetest.Serve(t, func(func(cepws.Result)) (cepws.Engine, error) { return engine, nil }), "")
	if err != nil {
		t.Fatal(err)
	}
	for i := range total {
		out.Emit(cepws.Event{Type: "e", ID: fmt.Sprintf("%06d", i)})
	}
	close(engine.gate)
	if err := out.Close(context.Background()); err != nil {
		t.Fatal(err)
	}
	engine.mu.Lock()
	defer engine.mu.Unlock()
	if got := len(engine.events); out.Lost() == 0 || got < 65_536 || int64(got)+out.Lost() != total {
		t.Fatalf("%d arrived and %d were lost, of %d", got, out.Lost(), total)
	}
	for i, e := range engine.events[1:] {
		if e.ID <= engine.events[i].ID || e.Seq != int64(i+2) {
			t.Fatalf("%+v came after %+v", e, engine.events[i])
		}
	}
}
