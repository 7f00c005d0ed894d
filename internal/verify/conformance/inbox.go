package conformance

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"cepbench/internal/wire/contract"
	"cepbench/internal/wire/listen"
	"cepbench/internal/wire/soap"
)

// A manner is how a subscriber answers its nth Notify, counted from 1. It reports
// whether it accepted the message.
type manner func(n int, w http.ResponseWriter, r *http.Request) bool

func willing(_ int, w http.ResponseWriter, _ *http.Request) bool {
	w.Header().Set("Content-Type", soap.V11.ContentType())
	_, _ = io.WriteString(w, contract.Notified)
	return true
}

// An inbox is a subscriber that keeps every Notify as it came. Unlike the bench's
// own receiver it hides no repeat.
type inbox struct {
	contract.Subscribed
	callback, token string
	manner          manner

	mu       sync.Mutex
	tries    []notice // every Notify
	accepted []notice
	fault    error // the first Notify that broke the contract
}

type notice struct {
	*contract.Notify
	size          int
	path          string
	authorization string
}

func (b *inbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	message, err := io.ReadAll(io.LimitReader(r.Body, soap.MaxBytes+1))
	if err != nil {
		panic(http.ErrAbortHandler) // the engine gave up on it
	}
	n := notice{size: len(message), path: r.URL.Path, authorization: r.Header.Get("Authorization")}
	n.Notify, err = readNotify(message, r.Header.Get("Content-Type"))
	b.mu.Lock()
	if err != nil {
		b.fault = fmt.Errorf("%w\nin %s", err, message)
		b.mu.Unlock()
		return
	}
	b.tries = append(b.tries, n)
	count := len(b.tries)
	b.mu.Unlock()
	// The answer is only buffered until this handler returns, so the engine cannot
	// answer a Flush before the notice is kept.
	if b.manner(count, w, r) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.accepted = append(b.accepted, n)
	}
}

func readNotify(message []byte, contentType string) (*contract.Notify, error) {
	_, charset, ok := soap.MediaType(contentType)
	if !ok {
		return nil, fmt.Errorf("the Content-Type %q is not SOAP's", contentType)
	}
	if n := new(contract.Notify); n.Scan(message) {
		return n, nil
	}
	env, err := soap.Parse(message, charset)
	if err != nil {
		return nil, err
	}
	if env.Body.Tag != "Notify" || env.Body.NamespaceURI() != contract.Namespace {
		return nil, errors.New("the body is no Notify")
	}
	return contract.ReadNotify(env.Body)
}

func (b *inbox) seen() (tries, accepted []notice) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.tries, b.accepted
}

// newInbox listens until the case ends, without subscribing.
func (t *trial) newInbox(m manner) *inbox {
	host, err := t.engine.LocalHost(t.ctx)
	t.must(err)
	b, options := &inbox{manner: m, token: rand.Text()}, listen.Options{Address: net.JoinHostPort(host, "0")}
	if !net.ParseIP(host).IsLoopback() {
		options.Token = b.token
	}
	server, err := listen.Start(options, b)
	t.must(err)
	t.cleanups = append(t.cleanups, server.Close)
	b.callback = server.URL + "/notify"
	return b
}

// trySubscribe makes a subscription that ends with the case.
func (t *trial) trySubscribe(request contract.Subscribe) (contract.Subscribed, error) {
	out, err := t.engine.Subscribe(t.ctx, request)
	if err == nil {
		t.cleanups = append(t.cleanups, func() {
			ctx, cancel := context.WithTimeout(t.ctx, 10*time.Second)
			defer cancel()
			_ = t.engine.Unsubscribe(ctx, out.Subscription) // the case may have ended it
		})
	}
	return out, err
}

// subscribe fills in the request's callback and token.
func (t *trial) subscribe(request contract.Subscribe, m manner) *inbox {
	b := t.newInbox(m)
	request.Callback, request.Token = b.callback, b.token
	t.note("Subscribe %s, rules %q, lossless %v", b.callback, request.Rules, request.Lossless)
	var err error
	b.Subscribed, err = t.trySubscribe(request)
	t.must(err)
	return b
}

// listen subscribes as the bench does.
func (t *trial) listen() *inbox { return t.subscribe(contract.Subscribe{Lossless: true}, willing) }

func (t *trial) flush(b *inbox, timeout time.Duration) contract.Flushed {
	t.note("Flush")
	out, err := t.engine.Flush(t.ctx, contract.Flush{Subscription: b.Subscription, TimeoutMs: new(timeout.Milliseconds())})
	t.must(err)
	return out
}

// drain flushes, and returns the messages accepted so far.
func (t *trial) drain(b *inbox) (contract.Flushed, []notice) {
	flushed := t.flush(b, t.waitLimit())
	b.mu.Lock()
	defer b.mu.Unlock()
	t.require(b.fault == nil, "each Notify is valid against subscriber.wsdl", b.fault)
	t.require(flushed.Complete, "Flush completes", flushed)
	return flushed, b.accepted
}

// results flushes, and returns every result so far. They must be numbered without
// a gap or a repeat.
func (t *trial) results(b *inbox) (results []contract.Result) {
	flushed, accepted := t.drain(b)
	for _, n := range accepted {
		want(t, "the number of a Notify's first result", n.First, int64(len(results)+1))
		results = append(results, n.Results...)
	}
	want(t, "Flush's last and undelivered, after the results that came",
		[]int64{flushed.Last, flushed.Undelivered}, []int64{int64(len(results)), 0})
	return results
}

// wantKeys checks all results so far. An engine may emit those of one time in any order.
func (t *trial) wantKeys(b *inbox, expected ...string) []contract.Result {
	var keys []string
	results := t.results(b)
	for _, r := range results {
		keys = append(keys, r.Key)
	}
	want(t, "the results' keys", slices.Sorted(slices.Values(keys)), slices.Sorted(slices.Values(expected)))
	return results
}

// ids returns n distinct IDs.
func ids(n int) []string {
	list := make([]string, n)
	for i := range list {
		list[i] = "k" + strconv.Itoa(i+1)
	}
	return list
}
