package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"cepbench/cepws/client"
	"cepbench/engines/catalog"
	"cepbench/internal/lang/rule"
	"cepbench/internal/wire/contract"
	"cepbench/internal/wire/soap"
)

// DefaultPatience is how long an engine may give neither an answer nor a result
// before it counts as hung.
const DefaultPatience = 2 * time.Minute

// A Failure says that the engine broke, hung, ended or lost something. No rule's
// results can then be trusted.
type Failure struct {
	Err error
	Log string // the engine's last lines
}

func (f *Failure) Error() string { return strings.TrimSpace(f.Err.Error() + "\n" + f.Log) }
func (f *Failure) Unwrap() error { return f.Err }

// Engine runs the job on an engine that was just started or reset, and leaves its
// rules deployed. It returns an outcome for each rule, in their order. The error is
// a *Failure, or the stream's or the context's.
func Engine(ctx context.Context, in *catalog.Instance, rules []*rule.Rule, job Job) ([]Outcome, error) {
	s, err := Open(ctx, in, rules, DefaultPatience)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	return s.Play(ctx, job)
}

// A Session is an engine with its rules deployed, which can play several jobs.
type Session struct {
	in           *catalog.Instance
	subscription *client.Subscription
	patience     time.Duration
	span         int64
	index        map[string]int // of the deployed rules, by name

	mu       sync.Mutex // guards what follows against the receiver
	outcomes []Outcome
	job      *Job        // nil between jobs
	watchdog *time.Timer // nil between calls
	stray    error       // about the first result that no rule accounts for
}

// Open deploys the rules on an engine that was just started or reset. A rule that
// the engine cannot take is no error: its outcome says so. The caller must Close the
// session.
func Open(ctx context.Context, in *catalog.Instance, rules []*rule.Rule, patience time.Duration) (*Session, error) {
	s := &Session{in: in, patience: patience, span: Span(rules...), index: map[string]int{}, outcomes: make([]Outcome, len(rules))}
	for i, r := range rules {
		if err := s.deploy(ctx, i, r); err != nil {
			return nil, err
		}
	}
	err := s.call(ctx, "Subscribe", func(ctx context.Context) (err error) {
		s.subscription, err = in.Listen(ctx, s.receive)
		return err
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Session) deploy(ctx context.Context, i int, r *rule.Rule) error {
	deploy, own, err := s.in.Translate(r)
	if s.outcomes[i] = (Outcome{Own: own, Err: err}); err != nil {
		return nil
	}
	return s.call(ctx, fmt.Sprintf("Deploy of %q", r.Name), func(ctx context.Context) error {
		_, err := s.in.Deploy(ctx, deploy)
		if soap.Refused(err) {
			s.outcomes[i].Err = fmt.Errorf("the engine refused the rule: %w", err)
			return nil
		}
		s.index[r.Name] = i
		return err
	})
}

// Close ends the subscription. The engine keeps running, with its rules.
func (s *Session) Close() { s.subscription.Close() }

// Play runs one job. The times and seqs of a further job must lie beyond those of
// the last one and its end. After an error the session is of no more use.
func (s *Session) Play(ctx context.Context, job Job) ([]Outcome, error) {
	s.begin(&job)
	var err error
	if len(s.index) > 0 {
		if err = s.publish(ctx, &job); err == nil {
			err = s.drain(ctx)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.job = nil
	if err == nil && s.stray != nil {
		err = &Failure{s.stray, s.in.Log()}
	}
	if err != nil {
		return nil, err
	}
	return slices.Clone(s.outcomes), nil
}

func (s *Session) begin(job *Job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.job = job
	for i, o := range s.outcomes {
		s.outcomes[i] = Outcome{Err: o.Err, Own: o.Own}
	}
}

func (s *Session) receive(results []contract.Result, _ time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, wire := range results {
		r := wire.Result
		switch i, deployed := s.index[r.Rule]; {
		case !deployed:
			s.stray = cmp.Or(s.stray, fmt.Errorf("a result names the rule %q, which is not deployed", r.Rule))
		case s.job == nil:
			s.stray = cmp.Or(s.stray, fmt.Errorf("a result of %q came although none was due", r.Rule))
		case s.job.Until == nil || r.Time <= *s.job.Until:
			r.Events, r.Fields = slices.Clone(r.Events), slices.Clone(r.Fields)
			s.outcomes[i].count(&r)
			s.job.Emit(r)
		}
	}
	if s.watchdog != nil {
		s.watchdog.Reset(s.patience)
	}
	return nil
}

// call makes any error of do a Failure. An engine that keeps sending results is not
// hung, however long it takes to answer.
func (s *Session) call(ctx context.Context, operation string, do func(context.Context) error) error {
	watched, cancel := context.WithCancel(ctx)
	defer cancel()
	s.watch(time.AfterFunc(s.patience, cancel))
	err := do(watched)
	s.watch(nil)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case watched.Err() != nil:
		err = fmt.Errorf("the engine hung: no answer and no result for %v", s.patience)
	case !errors.As(err, new(*soap.Fault)) && s.ended():
		err = fmt.Errorf("the engine's process ended (%w)", err)
	}
	return &Failure{fmt.Errorf("%s: %w", operation, err), s.in.Log()}
}

func (s *Session) watch(timer *time.Timer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watchdog != nil {
		s.watchdog.Stop()
	}
	s.watchdog = timer
}

// ended waits a moment, because a process's sockets close before its end is known
// and its last lines are read.
func (s *Session) ended() bool {
	if s.in.Process == nil {
		return false
	}
	select {
	case <-s.in.Process.Exited():
		return true
	case <-time.After(500 * time.Millisecond):
		return false
	}
}
