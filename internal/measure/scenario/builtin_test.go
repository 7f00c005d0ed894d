package scenario

import (
	"slices"
	"strings"
	"testing"
	"time"

	"cepbench/cepws"
	"cepbench/evaluator/oracle"
)

func load(t *testing.T, name string, o Overrides) *Scenario {
	t.Helper()
	s, err := Load(t.Context(), name, o)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func stepNames(s *Scenario) string {
	var names []string
	for _, step := range s.Steps {
		names = append(names, step.Name)
	}
	return strings.Join(names, "; ")
}

// results counts what the oracle expects of the step's last rule.
func results(t *testing.T, step Step) (n int) {
	t.Helper()
	stream, err := step.Plan.Direct().Open()
	if err != nil {
		t.Fatal(err)
	}
	o := oracle.New(step.Rules[len(step.Rules)-1], func(cepws.Result) { n++ })
	for it := stream.Next(); it != nil; it = stream.Next() {
		if err := o.Event(&it.Event); err != nil {
			t.Fatal(err)
		}
	}
	return n
}

func TestEveryBuiltinStepExpectsResults(t *testing.T) {
	for _, b := range Builtins() {
		s := load(t, b.Name, Overrides{Warmup: new(time.Duration(0)), Duration: new(time.Second / 2)})
		if b.Description == "" || s.Notes != nil {
			t.Errorf("%s: description %q, notes %q", b.Name, b.Description, s.Notes)
		}
		for _, step := range s.Steps {
			if results(t, step) == 0 {
				t.Errorf("%s, %s: no results", s.Name, step.Name)
			}
		}
	}
}

func TestTour(t *testing.T) {
	tour, err := Tour(Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	var (
		total time.Duration
		rates []int64
	)
	for _, s := range tour {
		for _, step := range s.Steps {
			sum, err := step.Plan.Summary(step.Warmup)
			if err != nil || step.Duration%time.Second != 0 {
				t.Fatalf("%s measures for %v; error %v", step.Name, step.Duration, err)
			}
			total, rates = total+step.Plan.Length, append(rates, sum.Events/int64(step.Duration.Seconds()))
			if n := results(t, step); s.Name == "pollution" && n != 50 {
				t.Errorf("%s: %d results, whereas noise must leave the 50 exchanges alone", step.Name, n)
			}
		}
	}
	want := []int64{400, 280, 580, 1080, 2080, 4080, 280, 580, 1080, 2080, 4080, 8, 40, 80, 160, 240}
	if total > 45*time.Second || !slices.Equal(rates, want) {
		t.Errorf("the tour takes %v at the rates %v", total, rates)
	}
	if got := stepNames(tour[2]); got != "1 pair; 5 pairs; 10 pairs; 20 pairs; 30 pairs" {
		t.Errorf("load has the steps %s", got)
	}
}
