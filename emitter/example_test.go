package emitter_test

import (
	"context"
	"encoding/xml"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"cepbench/cepws"
	"cepbench/emitter"
)

// A printingSink prints each event. A real program would use an Emitter as its Sink.
type printingSink struct{}

func (printingSink) Emit(e cepws.Event) {
	fmt.Printf("%s id=%s operation=%s status=%s\n", e.Type, e.ID, cepws.Lookup(e.Fields, "operation"), cepws.Lookup(e.Fields, "status"))
}

const placeOrder = `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/">
  <s:Header><MessageID xmlns="http://www.w3.org/2005/08/addressing">a7</MessageID></s:Header>
  <s:Body><PlaceOrder xmlns="urn:example:orders"/></s:Body>
</s:Envelope>`

// With an inspector on both sides, one SOAP call gives four events.
func ExampleInspector() {
	inspector := &emitter.Inspector{Sink: printingSink{}}
	orders := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) })
	service := httptest.NewServer(inspector.Handler(orders))
	client := &http.Client{Transport: inspector.Transport(http.DefaultTransport)}

	response, err := client.Post(service.URL, "text/xml", strings.NewReader(placeOrder))
	if err != nil {
		log.Fatal(err)
	}
	response.Body.Close()
	service.Close()
	// Output:
	// e1 id=a7 operation=PlaceOrder status=
	// e2 id=a7 operation=PlaceOrder status=
	// e3 id=a7 operation=PlaceOrder status=202
	// e4 id=a7 operation=PlaceOrder status=202
}

// printPublished stands in for `cepbench serve`. It prints and accepts the events of a Publish.
func printPublished(w http.ResponseWriter, r *http.Request) {
	var publish struct {
		Types []string `xml:"Body>Publish>event>type"`
	}
	if err := xml.NewDecoder(r.Body).Decode(&publish); err != nil {
		log.Fatal(err)
	}
	for _, eventType := range publish.Types {
		fmt.Println("published", eventType)
	}
	fmt.Fprintf(w, `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>
	  <PublishResponse xmlns="urn:cepbench:v1"><accepted>%d</accepted></PublishResponse>
	</s:Body></s:Envelope>`, len(publish.Types))
}

// An Emitter also publishes events that the program makes itself.
func ExampleEmitter() {
	service := httptest.NewServer(http.HandlerFunc(printPublished))
	out, err := emitter.New(service.URL+"/cep", "")
	if err != nil {
		log.Fatal(err)
	}
	out.Emit(cepws.Event{Type: "order", ID: "a7", Fields: []cepws.Field{{Name: "amount", Value: "120"}}})
	out.Emit(cepws.Event{Type: "refund", ID: "a7"})

	// Close waits until both are published. A real program should give it a deadline.
	if err := out.Close(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Println("lost", out.Lost())
	service.Close()
	// Output:
	// published order
	// published refund
	// lost 0
}
