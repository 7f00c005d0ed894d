package replay_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"cepbench/cepws"
	"cepbench/engines"
	"cepbench/engines/catalog"
	"cepbench/engines/session"
	"cepbench/evaluator/match"
	"cepbench/internal/lang/rule"
	"cepbench/internal/testkit/clitest"
	"cepbench/internal/testkit/enginetest"
	"cepbench/internal/verify/replay"
)

func TestMain(m *testing.M) { clitest.Main(m) }

func start(t *testing.T, factory cepws.Factory) *session.Session {
	t.Helper()
	return startNamed(t, enginetest.Serve(t, factory))
}

func startNamed(t *testing.T, name string) *session.Session {
	t.Helper()
	target, err := catalog.New(engines.Kinds()).Find(name)
	if err != nil {
		t.Fatal(err)
	}
	in, err := replay.Start(t.Context(), target, io.Discard, session.DefaultTimeout)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(in.Stop)
	return in
}

func parse(t *testing.T, text string) []*rule.Rule {
	t.Helper()
	rules, err := rule.Parse("r.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

// reused yields n events in one piece of memory, seven to a millisecond from time 0.
func reused(n int, pad string) replay.Events {
	return func(yield func(*cepws.Event, error) bool) {
		e := cepws.Event{Type: "e", Fields: []cepws.Field{{Name: "n"}, {Name: "pad", Value: pad}}}
		for i := range int64(n) {
			e.Seq, e.Time, e.Fields[0].Value = i+1, i/7, fmt.Sprint(i)
			if !yield(&e, nil) {
				return
			}
		}
	}
}

func discard(cepws.Result) {}

func TestEngineEqualsOracleAcrossMessages(t *testing.T) {
	rules := parse(t, "fields: {n: int}\nfrom: e\nwindow: {tumbling: 10ms}\nemit: {total: sum(n)}")
	for name, c := range map[string]struct {
		events  replay.Events
		results int
	}{
		"past the limit of events": {reused(10_001, ""), 143},
		"past the limit of bytes":  {reused(40, strings.Repeat("&", 100_000)), 1},
		"none":                     {reused(0, ""), 0},
	} {
		var want, got []cepws.Result
		_, oracleErr := replay.Oracle(t.Context(), rules, replay.Job{Events: c.events, Emit: func(r cepws.Result) { want = append(want, r) }})
		outcomes, err := replay.Engine(t.Context(), start(t, enginetest.Flawed{}.Factory), rules,
			replay.Job{Events: c.events, Emit: func(r cepws.Result) { got = append(got, r) }})
		if err = errors.Join(err, oracleErr); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		d := match.Diff(match.Comparison{Parts: match.AllParts, Rule: rules[0]}, want, got)
		if !d.None() || d.Correct != c.results || outcomes[0].Results != int64(c.results) {
			t.Errorf("%s: %+v, %+v; want %d results", name, d, outcomes, c.results)
		}
	}
}

func TestResultsAfterUntilAreLeftOut(t *testing.T) {
	early := enginetest.Flawed{Result: func(r cepws.Result, emit func(cepws.Result)) { r.Time++; emit(r) }}
	outcomes, err := replay.Engine(t.Context(), start(t, early.Factory), parse(t, "from: e"),
		replay.Job{Events: reused(70, ""), Until: new(int64(3)), Emit: discard})
	if err != nil || outcomes[0].Results != 21 {
		t.Fatalf("%+v, %v; want 21 results", outcomes, err)
	}
}

type shedder struct{ cepws.Engine }

func (shedder) Shed() int64 { return 3 }

func TestFailures(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	for want, factory := range map[string]cepws.Factory{
		"hung": enginetest.Flawed{Event: func(*rule.Rule, *cepws.Event) error { <-release; return nil }}.Factory,
		"boom": enginetest.Flawed{Event: func(*rule.Rule, *cepws.Event) error { return errors.New("boom") }}.Factory,
		"shed 3 events": func(emit func(cepws.Result)) (cepws.Engine, error) {
			e, err := enginetest.Flawed{}.Factory(emit)
			return shedder{e}, err
		},
	} {
		engine := start(t, factory)
		if want == "hung" {
			engine.Timeout = time.Second
		}
		_, err := replay.Engine(t.Context(), engine, parse(t, "from: e"), replay.Job{Events: reused(5, ""), Emit: discard})
		if !errors.As(err, new(*session.Failure)) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a failure with %q", err, want)
		}
	}
}

func TestOtherErrorsAreNotTheEngines(t *testing.T) {
	errRead := errors.New("cannot read")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, c := range []struct {
		events replay.Events
		want   error
	}{
		{func(yield func(*cepws.Event, error) bool) { yield(nil, errRead) }, errRead},
		{func(yield func(*cepws.Event, error) bool) { cancel(); reused(1, "")(yield) }, context.Canceled},
	} {
		job := replay.Job{Events: c.events, Emit: discard}
		_, engineErr := replay.Engine(ctx, start(t, enginetest.Flawed{}.Factory), parse(t, "from: e"), job)
		_, oracleErr := replay.Oracle(ctx, parse(t, "from: e"), job)
		if !errors.Is(engineErr, c.want) || !errors.Is(oracleErr, c.want) || errors.As(engineErr, new(*session.Failure)) {
			t.Errorf("got %v and %v, want %v", engineErr, oracleErr, c.want)
		}
	}
}

func TestAProcessThatEndsIsAFailure(t *testing.T) {
	in := startNamed(t, engines.Default)
	_, err := replay.Engine(t.Context(), in, parse(t, "from: e"), replay.Job{Emit: discard, Events: func(yield func(*cepws.Event, error) bool) {
		in.Instance().Process.Stop()
		reused(5, "")(yield)
	}})
	if !errors.As(err, new(*session.Failure)) || !strings.Contains(err.Error(), "process ended") {
		t.Fatal(err)
	}
}
