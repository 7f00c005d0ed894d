// Command go-engine is a small CEP engine on package host. It takes plain filters in
// the neutral language: `from: TYPE`, with `by: id` or without a key.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"strings"

	"cepbench/cepws"
	"cepbench/cepws/host"
)

func main() {
	if err := host.Serve(context.Background(), newEngine, host.FromEnv()); err != nil {
		log.Fatal(err)
	}
}

// A filter has the members of the neutral language that this engine knows.
type filter struct {
	Name, From, By string
	Types          []cepws.EventType
}

type engine struct {
	emit    func(cepws.Result)
	filters map[string]filter
}

func newEngine(emit func(cepws.Result)) (cepws.Engine, error) {
	return &engine{emit: emit, filters: map[string]filter{}}, nil
}

func (e *engine) Info() cepws.Info {
	return cepws.Info{Name: "go-example", Version: "1", Languages: []string{cepws.NeutralLanguage}}
}

func (e *engine) Deploy(rule cepws.Rule) error {
	var f filter
	decoder := json.NewDecoder(strings.NewReader(rule.Text))
	decoder.DisallowUnknownFields() // to ignore a `where` would give wrong results
	if err := decoder.Decode(&f); err != nil {
		return fmt.Errorf("this engine takes only plain filters: %w", err)
	}
	if f.From == "" || f.By != "" && f.By != "id" {
		return errors.New("this engine takes only `from: TYPE`, perhaps with `by: id`")
	}
	e.filters[rule.Name] = f
	return nil
}

func (e *engine) Undeploy(name string) error {
	delete(e.filters, name)
	return nil
}

func (e *engine) Process(batch cepws.Batch) error {
	for _, event := range batch.Events {
		for name, f := range e.filters {
			result := cepws.Result{Rule: name, Time: event.Time, Events: []int64{event.Seq}}
			if f.By != "" {
				result.Key = event.ID
			}
			if event.Type == f.From && (f.By == "" || event.ID != "") {
				e.emit(result)
			}
		}
	}
	return nil
}

func (e *engine) Close() error { return nil }
