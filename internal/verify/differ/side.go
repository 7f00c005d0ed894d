package differ

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"cepbench/cepws"
	"cepbench/engines/catalog"
	"cepbench/engines/session"
	"cepbench/evaluator/oracle"
	"cepbench/internal/lang/rule"
	"cepbench/internal/verify/replay"
)

// A side is the oracle or one engine. It keeps its process from case to case, and
// gets a new one only after a failure.
type side struct {
	target  *catalog.Target // nil for the oracle
	timeout time.Duration
	log     io.Writer

	engine   *session.Session // nil before the start, and after a failure
	player   *replay.Player
	rules    []*rule.Rule // those of the last fresh run
	startErr error        // why it did not start; that is tried only once
}

// An answer is what a side made of one rule.
type answer struct {
	replay.Outcome
	results []cepws.Result
}

// Name is what reports call a target, of which nil is the oracle.
func Name(target *catalog.Target) string {
	if target == nil {
		return oracle.Name
	}
	return target.Name
}

// answers returns an answer for each rule. A failure of the engine spoils a whole
// pass, so the rules are then halved until it is known which of them cause it.
func (s *side) answers(ctx context.Context, rules []*rule.Rule, in stream) []answer {
	answers, err := s.fresh(ctx, rules, in)
	switch half := len(rules) / 2; {
	case err == nil:
		return answers
	case half == 0 || s.startErr != nil || ctx.Err() != nil:
		return slices.Repeat([]answer{{Outcome: replay.Outcome{Err: err}}}, len(rules))
	default:
		answers = slices.Concat(s.answers(ctx, rules[:half], in), s.answers(ctx, rules[half:], in))
	}
	if !slices.ContainsFunc(answers, func(a answer) bool { return errors.As(a.Err, new(*session.Failure)) }) {
		for i := range answers { // no rule is to blame, but the failure must not go unreported
			if answers[i].Err == nil {
				answers[i].Err = errors.Join(errors.New("the engine failed on the rules together, though not on fewer of them"), err)
			}
		}
	}
	return answers
}

// fresh runs the rules from a clean state, as `apply` would.
func (s *side) fresh(ctx context.Context, rules []*rule.Rule, in stream) ([]answer, error) {
	s.rules = rules
	if s.target != nil {
		err := s.clean(ctx)
		if err == nil {
			s.player, err = replay.Deploy(ctx, s.engine, rules)
		}
		if err != nil {
			s.stop()
			return nil, err
		}
	}
	return s.again(ctx, in)
}

// again plays a later stream to the rules that are deployed, which saves the time
// that deploying takes.
func (s *side) again(ctx context.Context, in stream) ([]answer, error) {
	results := map[string][]cepws.Result{}
	job := replay.Job{Events: replay.Slice(in.events), Until: in.until, Emit: func(r cepws.Result) {
		results[r.Rule] = append(results[r.Rule], r)
	}}
	var outcomes []replay.Outcome
	var err error
	switch {
	case s.target == nil:
		outcomes, err = replay.Oracle(ctx, s.rules, job)
	case s.player == nil:
		return s.fresh(ctx, s.rules, in)
	default:
		outcomes, err = s.player.Play(ctx, job)
	}
	if err != nil {
		s.stop()
		return nil, err
	}
	answers := make([]answer, len(outcomes))
	for i, outcome := range outcomes {
		answers[i] = answer{outcome, results[s.rules[i].Name]}
	}
	return answers, nil
}

// clean leaves the side with a running engine that has no rules and no state.
func (s *side) clean(ctx context.Context) error {
	if s.engine != nil && s.engine.Reset(ctx) != nil {
		s.stop()
	}
	if s.engine == nil && s.startErr == nil {
		s.engine, s.startErr = replay.Start(ctx, s.target, s.log, s.timeout)
	}
	return s.startErr
}

func (s *side) stop() {
	if s.engine != nil {
		s.engine.Stop()
	}
	s.engine, s.player = nil, nil
}
