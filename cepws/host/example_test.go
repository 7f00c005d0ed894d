package host_test

import (
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"

	"cepbench/cepws"
	"cepbench/cepws/host"
)

// idle is the smallest engine: it accepts every rule, and gives no results.
type idle struct{}

func newIdle(func(cepws.Result)) (cepws.Engine, error) { return idle{}, nil }

func (idle) Info() cepws.Info {
	return cepws.Info{Name: "idle", Version: "1", Languages: []string{cepws.NeutralLanguage}}
}
func (idle) Deploy(cepws.Rule) error   { return nil }
func (idle) Undeploy(string) error     { return nil }
func (idle) Process(cepws.Batch) error { return nil }
func (idle) Close() error              { return nil }

const getInfo = `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/">
  <s:Body><GetInfo xmlns="urn:cepbench:v1"/></s:Body>
</s:Envelope>`

// This example serves an engine on a free loopback port, and calls it over SOAP. An engine's own
// program passes host.FromEnv() as the options instead.
func ExampleServe() {
	ctx, stop := context.WithCancel(context.Background())
	announcement, stdout := io.Pipe()
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		if err := host.Serve(ctx, newIdle, host.Options{Stdout: stdout}); err != nil {
			log.Fatal(err)
		}
	}()
	var url string
	if _, err := fmt.Fscanf(announcement, "listening on %s\n", &url); err != nil {
		log.Fatal(err)
	}

	response, err := http.Post(url, "text/xml", strings.NewReader(getInfo))
	if err != nil {
		log.Fatal(err)
	}
	var info struct {
		Engine    string   `xml:"Body>GetInfoResponse>engine"`
		Languages []string `xml:"Body>GetInfoResponse>language"`
	}
	if err := xml.NewDecoder(response.Body).Decode(&info); err != nil {
		log.Fatal(err)
	}
	response.Body.Close()
	fmt.Println(info.Engine, info.Languages)

	stop()
	<-stopped
	// Output: idle [neutral]
}
