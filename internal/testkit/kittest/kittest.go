// Package kittest runs an engine of the Java kit for a test, as its own process.
package kittest

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"cepbench/cepws"
	"cepbench/cepws/client"
	"cepbench/engines/catalog"
	"cepbench/internal/testkit/testenv"
	"cepbench/internal/wire/contract"
	"cepbench/vm"
)

// An Engine is a running engine.
type Engine struct {
	*client.Client

	mu           sync.Mutex
	results      []cepws.Result
	subscription *client.Subscription
}

// Prepare builds the engine if need be, and returns its command.
func Prepare(t testing.TB, kind catalog.Kind, options catalog.Options) vm.Command {
	t.Helper()
	testenv.Slow(t)
	if needs := kind.Status().Needs; needs != "" {
		testenv.Unavailable(t, kind.Name+" needs "+needs)
	}
	command, err := kind.Prepare(t.Context(), options, t.Output())
	if err != nil {
		t.Fatal(err)
	}
	return command
}

// Start runs the engine until the test ends. A JVM is slow to start, so subtests
// share one, and each calls Fresh.
func Start(t testing.TB, kind catalog.Kind, options catalog.Options) *Engine {
	t.Helper()
	command := Prepare(t, kind, options)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	process, err := vm.Local{}.Start(ctx, command, "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		process.Stop()
		if t.Failed() {
			t.Log(process.Log())
		}
	})
	client, err := client.New(process.URL(), "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return &Engine{Client: client}
}

// Fresh resets the engine, and collects its results until the test ends.
func (e *Engine) Fresh(t testing.TB) {
	t.Helper()
	if err := e.Reset(t.Context()); err != nil {
		t.Fatal(err)
	}
	e.take()
	subscription, err := e.Listen(t.Context(), func(results []contract.Result, _ time.Time) error {
		e.mu.Lock()
		defer e.mu.Unlock()
		for _, r := range results {
			r.Events, r.Fields = slices.Clone(r.Events), slices.Clone(r.Fields)
			e.results = append(e.results, r.Result)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(subscription.Close)
	e.subscription = subscription
}

// Send publishes the events with a watermark, and returns the results since the last Send.
func (e *Engine) Send(t testing.TB, completeThrough int64, events ...cepws.Event) []cepws.Result {
	t.Helper()
	if _, err := e.Publish(t.Context(), &contract.Publish{Events: events, CompleteThrough: completeThrough}); err != nil {
		t.Fatal(err)
	}
	if flushed, err := e.subscription.Flush(t.Context(), 2*time.Minute); err != nil || !flushed.Complete {
		t.Fatalf("Flush gave %+v, %v", flushed, err)
	}
	return e.take()
}

func (e *Engine) take() []cepws.Result {
	e.mu.Lock()
	defer e.mu.Unlock()
	results := e.results
	e.results = nil
	return results
}
