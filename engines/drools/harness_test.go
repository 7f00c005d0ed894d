package drools

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"cepbench/cepws"
	"cepbench/internal/cepclient"
	"cepbench/internal/contract"
	"cepbench/internal/engine"
	"cepbench/internal/evaluator/oracle"
	"cepbench/internal/rule"
	"cepbench/internal/testenv"
)

const (
	origin       = 1_700_000_000_000
	flushTimeout = 5 * time.Minute
)

// jvm serves every test of the package.
var jvm *exec.Cmd

func TestMain(m *testing.M) {
	code := m.Run()
	if jvm != nil {
		_ = jvm.Process.Kill()
		_ = jvm.Wait()
	}
	os.Exit(code)
}

var connect = sync.OnceValues(func() (*cepclient.Client, error) {
	command, err := Kind().Prepare(context.Background(), engine.Options{}, os.Stderr)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(command.Args[0], command.Args[1:]...)
	cmd.Env = append(os.Environ(), engine.EnvListen+"=127.0.0.1:0")
	cmd.Stderr = os.Stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	jvm = cmd
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("the engine did not start: %w", err)
	}
	return cepclient.New(strings.TrimSpace(strings.TrimPrefix(line, "listening on ")), "")
})

// A session is the engine after a Reset, with a subscription.
type session struct {
	*testing.T
	*cepclient.Client
	subscription *cepclient.Subscription

	mu      sync.Mutex
	results []string
}

func open(t *testing.T) *session {
	t.Helper()
	if needs := Kind().Status().Needs; needs != "" {
		testenv.Unavailable(t, needs)
	}
	client, err := connect()
	s := &session{T: t, Client: client}
	s.must(err)
	s.must(client.Reset(t.Context()))
	s.subscription, err = client.Listen(t.Context(), func(results []contract.Result, _ time.Time) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, r := range results {
			s.results = append(s.results, show(r.Result))
		}
		return nil
	})
	s.must(err)
	t.Cleanup(s.subscription.Close)
	return s
}

func (s *session) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *session) deploy(name, drl string, types []cepws.EventType, outputs ...string) error {
	_, err := s.Deploy(s.Context(), cepws.Rule{Name: name, Language: "drl", Text: drl, Types: types, Outputs: outputs})
	return err
}

func (s *session) publish(through int64, events ...cepws.Event) error {
	_, err := s.Publish(s.Context(), &contract.Publish{Events: events, CompleteThrough: through})
	return err
}

// send publishes the events and the promise, and returns the new results, sorted.
func (s *session) send(through int64, events ...cepws.Event) []string {
	s.Helper()
	s.must(s.publish(through, events...))
	flushed, err := s.subscription.Flush(s.Context(), flushTimeout)
	s.must(err)
	if !flushed.Complete {
		s.Fatal("Flush timed out")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	results := s.results
	s.results = nil
	slices.Sort(results)
	return results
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
func agree(t *testing.T, rules []*rule.Rule, events []cepws.Event) {
	t.Helper()
	s := open(t)
	end := events[len(events)-1].Time
	for _, r := range rules {
		end = max(end, events[len(events)-1].Time+r.Span())
	}
	var want []string
	for _, r := range rules {
		drl, err := translate(r)
		s.must(err)
		if err := s.deploy(r.Name, drl, r.Types); err != nil {
			t.Fatalf("%v\n%s", err, drl)
		}
		before := len(want)
		o := oracle.New(r, func(result cepws.Result) { want = append(want, show(result)) })
		for i := range events {
			s.must(o.Event(&events[i]))
		}
		s.must(o.Advance(end))
		if len(want) == before {
			t.Errorf("rule %q has no results, and so tests nothing", r.Name)
		}
	}
	slices.Sort(want)
	s.expect(s.send(end, events...), want...)
}
