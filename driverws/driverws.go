// Package driverws is the application under observation: a SOAP service and its clients, with a
// message inspector on each side.
//
// This package and those below it are not supported API: they may change in any release.
package driverws

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"

	"cepbench/cepws"
	"cepbench/emitter"
	"cepbench/internal/wire/listen"
	"cepbench/internal/wire/soap"
)

const namespace = "urn:cepbench:driver:v1"

type echo struct {
	Text string `xml:"text,omitempty"`
}

type echoed struct {
	Text    string        `xml:"text,omitempty"`
	Details []cepws.Field `xml:"detail"`
}

// A Service is the driver WS, listening on loopback.
type Service struct {
	// URL is the address of /driver.
	URL string

	server    *listen.Server
	inspector *emitter.Inspector
}

// Start starts the service. Its events and its clients' go to sink.
func Start(sink emitter.Sink) (s *Service, err error) {
	s = &Service{inspector: &emitter.Inspector{Sink: sink}}
	mux := http.NewServeMux()
	mux.Handle("/driver", s.inspector.Handler(&soap.Service{
		Namespace: namespace, WSDL: "driver",
		Operations: map[string]soap.Operation{
			"Echo": soap.Handle(func(_ *http.Request, in *echo) (*echoed, error) { return &echoed{Text: in.Text}, nil }),
		},
	}))
	if s.server, err = listen.Start(listen.Options{}, mux); err != nil {
		return nil, err
	}
	s.URL = s.server.URL + "/driver"
	return s, nil
}

// Close stops the service.
func (s *Service) Close() { s.server.Close() }

// A Client is an ordinary net/http client of the service, with a connection of its own.
type Client struct {
	url       string
	transport *http.Transport
	inspected http.RoundTripper
}

// NewClient returns a client, which must be closed.
func (s *Service) NewClient() *Client {
	transport := &http.Transport{DisableCompression: true}
	return &Client{url: s.URL, transport: transport, inspected: s.inspector.Transport(transport)}
}

// Close closes the client's connection.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

const request = `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/">` +
	`<s:Header><a:MessageID xmlns:a="http://www.w3.org/2005/08/addressing">urn:uuid:%[1]s</a:MessageID></s:Header>` +
	`<s:Body><Echo xmlns="` + namespace + `"><text>%[1]s</text></Echo></s:Body></s:Envelope>`

// Exchange makes one call whose MessageID is the UUID id, and checks the answer.
func (c *Client) Exchange(ctx context.Context, id string) error {
	message := fmt.Appendf(nil, request, soap.AppendText(nil, id))
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(message))
	if err != nil {
		return err
	}
	r.Header.Set("Content-Type", soap.V11.ContentType())
	r.Header.Set("SOAPAction", `"`+namespace+`:Echo"`)
	response, err := c.inspected.RoundTrip(r)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	var out echoed
	if err := soap.ReadReply(reply, namespace, "Echo", &out); err != nil {
		return err
	}
	if out.Text != id {
		return fmt.Errorf("the driver service echoed %q for %q", out.Text, id)
	}
	return nil
}
