package flink

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math"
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

const patience = 3 * time.Minute

// The tests plan many jobs and run each only briefly, so the optimising compiler
// would cost more than it saves.
var quickJVM = []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx1g"}

// A wrapper is a running process of the engine.
type wrapper struct {
	*cepclient.Client
	process *exec.Cmd
	temp    string // its temporary folder
}

func prepare(settings map[string]string, temp string) (engine.Command, error) {
	flags := append([]string{"-Djava.io.tmpdir=" + temp}, quickJVM...)
	return Kind().Prepare(context.Background(), engine.Options{Settings: settings, JVMFlags: flags}, io.Discard)
}

func startWrapper(settings map[string]string, temp string) (*wrapper, error) {
	command, err := prepare(settings, temp)
	if err != nil {
		return nil, err
	}
	w := &wrapper{process: exec.Command(command.Args[0], command.Args[1:]...), temp: temp}
	w.process.Env, w.process.Stderr = append(os.Environ(), engine.EnvListen+"=127.0.0.1:0"), os.Stderr
	stdout, err := w.process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := w.process.Start(); err != nil {
		return nil, err
	}
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	url, listening := strings.CutPrefix(strings.TrimSpace(line), "listening on ")
	if !listening {
		stop(w.process)
		return nil, fmt.Errorf("the wrapper did not start: %q", line)
	}
	w.Client, err = cepclient.New(url, "")
	return w, err
}

var shared = sync.OnceValues(func() (*wrapper, error) {
	temp, err := os.MkdirTemp("", "flink-test")
	if err != nil {
		return nil, err
	}
	started, err = startWrapper(nil, temp)
	return started, err
})

// started is the shared wrapper, once a test has needed it.
var started *wrapper

func TestMain(m *testing.M) {
	code := m.Run()
	if started != nil {
		stop(started.process)
		_ = os.RemoveAll(started.temp)
	}
	os.Exit(code)
}

func stop(process *exec.Cmd) {
	_ = process.Process.Kill()
	_ = process.Wait()
}

func needJava(t *testing.T) {
	t.Helper()
	if needs := Kind().Status().Needs; needs != "" {
		testenv.Unavailable(t, "flink needs "+needs)
	}
}

// A session is a freshly reset engine with a subscriber.
type session struct {
	*wrapper
	t            *testing.T
	subscription *cepclient.Subscription

	mu      sync.Mutex
	results []cepws.Result
}

func newSession(t *testing.T) *session {
	t.Helper()
	needJava(t)
	w, err := shared()
	must(t, err)
	return w.session(t)
}

func (w *wrapper) session(t *testing.T) *session {
	t.Helper()
	must(t, w.Reset(t.Context()))
	s := &session{wrapper: w, t: t}
	var err error
	s.subscription, err = w.Listen(t.Context(), func(results []contract.Result, _ time.Time) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, r := range results {
			r.Events, r.Fields = slices.Clone(r.Events), slices.Clone(r.Fields)
			s.results = append(s.results, r.Result)
		}
		return nil
	})
	must(t, err)
	t.Cleanup(s.subscription.Close)
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *session) deploy(r *rule.Rule) {
	s.t.Helper()
	text, err := translate(r)
	must(s.t, err)
	if _, err := s.Deploy(s.t.Context(), cepws.Rule{Name: r.Name, Language: "sql", Text: text, Types: r.Types}); err != nil {
		s.t.Fatalf("%s: %v\n%s", r.Name, err, text)
	}
}

func (s *session) publish(events []cepws.Event, completeThrough int64) {
	s.t.Helper()
	_, err := s.Publish(s.t.Context(), &contract.Publish{Events: events, CompleteThrough: completeThrough})
	must(s.t, err)
}

// flush returns every result so far.
func (s *session) flush() []cepws.Result {
	s.t.Helper()
	flushed, err := s.subscription.Flush(s.t.Context(), patience)
	must(s.t, err)
	if !flushed.Complete {
		s.t.Fatal("Flush timed out")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.results)
}

// expect returns the oracle's results.
func expect(t *testing.T, r *rule.Rule, events []cepws.Event) (results []cepws.Result) {
	t.Helper()
	o := oracle.New(r, func(result cepws.Result) { results = append(results, result) })
	for i := range events {
		must(t, o.Event(&events[i]))
	}
	must(t, o.Advance(math.MaxInt64))
	return results
}

// describe lists one rule's results up to a time, sorted, with floats rounded.
func describe(r *rule.Rule, results []cepws.Result, through int64) (texts []string) {
	for _, result := range results {
		if result.Rule != r.Name || result.Time > through {
			continue
		}
		var fields []string
		for _, f := range result.Fields {
			if v, ok := rule.ParseFloat(f.Value); ok && r.OutputType(f.Name) == cepws.Float {
				f.Value = fmt.Sprintf("%.9g", v)
			}
			fields = append(fields, f.Name+"="+f.Value)
		}
		slices.Sort(fields)
		texts = append(texts, fmt.Sprintf("%d %q %v %q", result.Time, result.Key, result.Events, fields))
	}
	slices.Sort(texts)
	return texts
}

// agree reports whether the lists are equal, and fails the test if not.
func agree(t *testing.T, name string, got, want []string) bool {
	t.Helper()
	i := 0
	for i < len(got) && i < len(want) && got[i] == want[i] {
		i++
	}
	if i == len(got) && i == len(want) {
		return true
	}
	t.Errorf("%s: %d results, want %d; from the first difference:\n got %v\nwant %v",
		name, len(got), len(want), got[i:min(i+2, len(got))], want[i:min(i+2, len(want))])
	return false
}
