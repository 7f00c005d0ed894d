package drools

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"cepbench/cepws"
	"cepbench/engines/catalog"
	"cepbench/evaluator/oracle"
	"cepbench/internal/lang/rule"
	"cepbench/internal/testkit/kittest"
)

const origin = 1_700_000_000_000

// TestEngine runs every test that needs Drools, on one JVM.
func TestEngine(t *testing.T) {
	s := &session{t, kittest.Start(t, Kind(), catalog.Options{})}
	for _, test := range []struct {
		name string
		run  func(*session)
	}{
		{"info", testInfo},
		{"chained rules and outputs", testChain},
		{"own declarations", testOwnDeclaration},
		{"a bad rule changes nothing", testBadRule},
		{"replacing discards open matches", testReplace},
		{"an exception is reported", testException},
		{"the documented bug", testDocumentedBug},
		{"examples", testExamples},
		{"conditions", testConditions},
		{"names and strings stay data", testNames},
		{"rules at the limits", testLimits},
		{"random rules", testRandomRules},
		{"facts do not pile up", testFactCount},
	} {
		s.run(test.name, test.run)
	}
	t.Run("experts", func(t *testing.T) { kittest.CheckExperts(t, s.drools, Kind()) })
}

func BenchmarkExperts(b *testing.B) { kittest.BenchmarkExperts(b, Kind()) }

// A session is one test with the engine.
type session struct {
	*testing.T
	drools *kittest.Engine
}

func (s *session) run(name string, test func(*session)) {
	s.Run(name, func(t *testing.T) {
		s.drools.Fresh(t)
		test(&session{t, s.drools})
	})
}

func (s *session) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *session) deploy(name, drl string, types []cepws.EventType, outputs ...string) error {
	_, err := s.drools.Deploy(s.Context(), cepws.Rule{Name: name, Language: "drl", Text: drl, Types: types, Outputs: outputs})
	return err
}

// send publishes the events and the watermark, and returns the new results, sorted.
func (s *session) send(through int64, events ...cepws.Event) []string {
	s.Helper()
	var lines []string
	for _, r := range s.drools.Send(s.T, through, events...) {
		lines = append(lines, show(r))
	}
	slices.Sort(lines)
	return lines
}

// show writes a result on one line. Java spells floats in its own way, so whatever
// has a decimal point and reads as one is spelled anew.
func show(r cepws.Result) string {
	line := strings.TrimSuffix(r.Rule+"/"+r.Output, "/")
	if r.Time != cepws.NoTime {
		line += fmt.Sprint(" at ", r.Time-origin)
	}
	if r.Key != "" {
		line += " key " + r.Key
	}
	if len(r.Events) > 0 {
		line += fmt.Sprint(" ", r.Events)
	}
	var fields []string
	for _, f := range r.Fields {
		if v, ok := rule.ParseFloat(f.Value); ok && strings.Contains(f.Value, ".") {
			f.Value = rule.FormatFloat(v)
		}
		fields = append(fields, " "+f.Name+"="+f.Value)
	}
	slices.Sort(fields)
	return line + strings.Join(fields, "")
}

// event takes its time from the origin, and its fields as names and values in turn.
func event(seq, at int64, eventType, id string, fields ...string) cepws.Event {
	e := cepws.Event{Seq: seq, Time: origin + at, Type: eventType, ID: id}
	for pair := range slices.Chunk(fields, 2) {
		e.Fields = append(e.Fields, cepws.Field{Name: pair[0], Value: pair[1]})
	}
	return e
}

func (s *session) expect(got []string, want ...string) {
	s.Helper()
	if slices.Equal(got, want) {
		return
	}
	i := 0
	for i < min(len(got), len(want)) && got[i] == want[i] {
		i++
	}
	s.Errorf("got %d results, want %d; from the first difference:\ngot  %q\nwant %q",
		len(got), len(want), got[i:min(i+3, len(got))], want[i:min(i+3, len(want))])
}

// agree runs rules side by side on the engine and the oracle. Each must give a result.
func (s *session) agree(rules []*rule.Rule, events []cepws.Event) {
	s.Helper()
	end := events[len(events)-1].Time
	for _, r := range rules {
		end = max(end, events[len(events)-1].Time+r.Span())
	}
	var want []string
	for _, r := range rules {
		drl, err := translate(r.Simplified())
		s.must(err)
		if err := s.deploy(r.Name, drl, r.Types); err != nil {
			s.Fatalf("%v\n%s", err, drl)
		}
		before := len(want)
		o := oracle.New(r, func(result cepws.Result) { want = append(want, show(result)) })
		for i := range events {
			s.must(o.Event(&events[i]))
		}
		s.must(o.Advance(end))
		if len(want) == before {
			s.Errorf("rule %q has no results, and so tests nothing", r.Name)
		}
	}
	slices.Sort(want)
	s.expect(s.send(end, events...), want...)
}
