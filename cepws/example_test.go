package cepws_test

import (
	"fmt"
	"log"
	"maps"
	"slices"

	"cepbench/cepws"
)

// A typeMatcher is an engine whose rules are just the name of an event type. Each event of that
// type gives a result.
type typeMatcher struct {
	emit  func(cepws.Result)
	types map[string]string // by the rule's name
}

func newTypeMatcher(emit func(cepws.Result)) (cepws.Engine, error) {
	return &typeMatcher{emit: emit, types: map[string]string{}}, nil
}

func (m *typeMatcher) Info() cepws.Info {
	return cepws.Info{Name: "type-matcher", Version: "1", Languages: []string{"type-name"}}
}

func (m *typeMatcher) Deploy(rule cepws.Rule) error {
	m.types[rule.Name] = rule.Text
	return nil
}

func (m *typeMatcher) Undeploy(name string) error {
	delete(m.types, name)
	return nil
}

func (m *typeMatcher) Process(batch cepws.Batch) error {
	rules := slices.Sorted(maps.Keys(m.types))
	for _, e := range batch.Events {
		for _, rule := range rules {
			if e.Type == m.types[rule] {
				m.emit(cepws.Result{Rule: rule, Time: e.Time, Key: e.ID, Events: []int64{e.Seq}})
			}
		}
	}
	return nil
}

func (m *typeMatcher) Close() error { return nil }

// This example implements an Engine, and calls it as cepws/host would.
func Example() {
	engine, err := newTypeMatcher(func(r cepws.Result) { fmt.Println(r.Rule, r.Key, r.Time, r.Events) })
	if err != nil {
		log.Fatal(err)
	}
	if err := engine.Deploy(cepws.Rule{Name: "refunds", Language: "type-name", Text: "refund"}); err != nil {
		log.Fatal(err)
	}
	err = engine.Process(cepws.Batch{
		Events: []cepws.Event{
			{Type: "order", ID: "a7", Time: 1000, Seq: 1},
			{Type: "refund", ID: "a7", Time: 2500, Seq: 2},
		},
		CompleteThrough: 2500,
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := engine.Close(); err != nil {
		log.Fatal(err)
	}
	// Output: refunds a7 2500 [2]
}

func ExampleLookup() {
	fields := []cepws.Field{{Name: "size", Value: "120"}}
	fmt.Printf("%q %q\n", cepws.Lookup(fields, "size"), cepws.Lookup(fields, "colour"))
	// Output: "120" ""
}
