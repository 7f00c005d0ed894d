package bench

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"cepbench/evaluator/judge"
	"cepbench/evaluator/record"
	"cepbench/internal/measure/scenario"
	"cepbench/internal/wire/contract"
	"cepbench/vm"
)

// checkFault refuses a fault that needs a process which the bench cannot reach.
func (j *Job) checkFault() error {
	if f := j.Fault; f != nil && (f.Kind == scenario.Kill || f.Kind == scenario.Pause) && (j.Target.Attached() || !j.Target.Local() || !vm.CanSignal) {
		return fmt.Errorf("scenario %s, step %q: the fault %s needs an engine that the bench starts on its own Unix machine, and %s is not one",
			j.Record.Scenario, j.Name, f.Kind, j.Target.Name)
	}
	return nil
}

// A saboteur stands between the bench and the engine, and causes the step's fault. It acts on
// the sender's goroutine, at the first message with events once the fault is due. The schedule
// goes on meanwhile, and what falls due is sent afterwards.
type saboteur struct {
	*recorder
	ends       atomic.Pointer[time.Time] // nil before the fault
	answerLost atomic.Bool
}

// grace is what the fault adds to the sender's deadlines.
func (s *saboteur) grace() time.Duration {
	if s.Fault.Kind == scenario.Kill {
		return s.Fault.For + controlTimeout
	}
	return s.Fault.For
}

// Publish implements sender.Publisher.
func (s *saboteur) Publish(ctx context.Context, message *contract.Publish) (contract.Published, error) {
	now := time.Since(*s.start.Load())
	if s.ends.Load() == nil && len(message.Events) > 0 && now >= s.Warmup+s.Fault.At {
		s.ends.Store(new(time.Now().Add(s.Fault.For)))
		s.evidence.Fault = &judge.Fault{Ended: now + s.Fault.For}
		s.Record.Fault = &record.Fault{Kind: string(s.Fault.Kind), AtSeconds: (now - s.Warmup).Round(time.Millisecond).Seconds(), ForSeconds: s.Fault.For.Seconds()}
		if err := s.strike(ctx, message); err != nil {
			return contract.Published{}, err
		}
	}
	return s.engine.Publish(ctx, message)
}

func (s *saboteur) strike(ctx context.Context, message *contract.Publish) error {
	switch process, _ := s.engine.Process.(vm.Signaller); s.Fault.Kind {
	case scenario.Pause:
		process.Pause()
		defer process.Resume()
	case scenario.Cut:
		// The worst moment: the message has arrived, and its answer is lost. An engine that
		// applies the repeat gives duplicates.
		_, _ = s.engine.Publish(ctx, message)
		s.engine.Close()
	case scenario.Kill:
		process.Kill()
		s.wait(ctx)
		return s.restart(ctx)
	case scenario.Stall:
		return nil
	}
	s.wait(ctx)
	return nil
}

func (s *saboteur) wait(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-time.After(time.Until(*s.ends.Load())):
	}
}

// restart does what an operator would: start the engine, deploy, and subscribe. Whatever state
// the engine keeps across that is its own doing.
func (s *saboteur) restart(ctx context.Context) error {
	s.subscription.Close()
	s.engine.Stop()
	engine, err := s.Target.Start(ctx, s.Progress)
	if err != nil {
		return err
	}
	s.engine = engine
	s.sampler.engine.Store(engine)
	if err := s.redeploy(ctx, s.subjects); err != nil {
		return err
	}
	return s.subscribe(ctx, nil)
}

// beforeSubscriber is the fault on the results' side.
func (s *saboteur) beforeSubscriber(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch ends := s.ends.Load(); {
		case ends == nil || time.Now().After(*ends):
		case s.Fault.Kind == scenario.Stall:
			s.wait(r.Context())
		case s.Fault.Kind == scenario.Cut:
			if !s.answerLost.Swap(true) {
				next.ServeHTTP(w, r) // the answer stays in w's buffer
			}
			panic(http.ErrAbortHandler) // net/http's way to drop the connection
		}
		next.ServeHTTP(w, r)
	})
}
