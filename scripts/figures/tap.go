package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"time"

	"cepbench/cepws/client"
	"cepbench/engines"
	"cepbench/internal/wire/listen"
	"cepbench/internal/wire/soap"
	"cepbench/vm"
)

// order is both the request and the response: 1.2 kB, in 52 elements.
var order = []byte(soap.Open + `<Order xmlns="urn:example:orders"><customer>c-1042</customer>` +
	strings.Repeat(`<line><item>a box of paper clips</item><quantity>12</quantity><price>1.95</price></line>`, 12) +
	`</Order>` + soap.Close)

// tapLatency calls one service directly, through a bare proxy and through the tap, in turn. The
// service, both proxies and the engine are processes of their own.
func tapLatency(*session) {
	start := func(args ...string) vm.Process {
		return must(vm.Local{}.Start(context.Background(), vm.Command{Args: args}, token))
	}
	self := must(os.Executable())
	service := start(self, servePart)
	defer service.Stop()
	bare := start(self, servePart, service.URL())
	defer bare.Stop()
	cep := start("cepbench", "host", engines.Passthrough)
	defer cep.Stop()
	tap := start("cepbench", "tap", "--upstream", service.URL(), "--publish", cep.URL(), "--field", "customer=//customer")
	defer tap.Stop()

	tapped := 0
	for _, load := range []struct {
		name  string
		pause time.Duration
	}{{"calls back to back", 0}, {"1 ms between calls", time.Millisecond}} {
		log.Println("tap:", load.name)
		var ours, theirs []float64
		for range 9 {
			direct := median(calls(service.URL(), load.pause))
			theirs = append(theirs, median(calls(bare.URL(), load.pause))-direct)
			throughTap := calls(tap.URL(), load.pause)
			ours = append(ours, median(throughTap)-direct)
			tapped += len(throughTap)
			awaitEvents(cep.URL(), 2*tapped) // so that none of the tap's work slows the calls that it is compared against
		}
		row("Latency p50 that the tap adds, "+load.name+", against a bare `httputil.ReverseProxy`", "%.0f µs, %.0f µs", median(ours), median(theirs), atMost(1.5))
	}
}

// calls returns the round trips, in microseconds, of a second's calls on one connection.
func calls(address string, pause time.Duration) (latencies []float64) {
	client := &soap.Client{URL: must(url.Parse(address)), Namespace: "urn:example:orders"}
	defer client.Close()
	var reply bytes.Buffer
	for end := time.Now().Add(time.Second); time.Now().Before(end); time.Sleep(pause) {
		began := time.Now()
		must(0, client.Post(context.Background(), "Order", order, &reply))
		latencies = append(latencies, float64(time.Since(began))/1000)
		if !bytes.Equal(reply.Bytes(), order) {
			log.Panicf("%s answered %.200s", address, &reply)
		}
	}
	return latencies
}

// awaitEvents makes sure that the tap did not gain time by losing events.
func awaitEvents(address string, want int) {
	client := must(client.New(address, token))
	defer client.Close()
	for end := time.Now().Add(10 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		got := must(client.GetStats(context.Background(), false)).EventsIn
		if got == int64(want) {
			return
		}
		if time.Now().After(end) {
			log.Panicf("the engine has %d of the tap's %d events", got, want)
		}
	}
}

// servePart is the first argument with which this program is a server for tapLatency.
const servePart = "-serve"

// serve is a service that echoes or, given an upstream, a bare proxy.
func serve(upstream []string) {
	handler := http.Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the caller compares the echo
		w.Header().Set("Content-Type", soap.V11.ContentType())
		_, _ = w.Write(body)
	}))
	if len(upstream) > 0 {
		handler = httputil.NewSingleHostReverseProxy(must(url.Parse(upstream[0])))
	}
	fmt.Println("listening on", must(listen.Start(listen.Options{}, handler)).URL)
	select {}
}
