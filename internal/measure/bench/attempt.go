package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"cepbench/cepws"
	"cepbench/engines/catalog"
	"cepbench/evaluator/judge"
	"cepbench/evaluator/record"
	"cepbench/internal/lang/dialect"
	"cepbench/internal/wire/soap"
)

// controlTimeout bounds Deploy and Reset, for which an engine may compile code or start a job.
const controlTimeout = 2 * time.Minute

// An attempt is a job under way.
type attempt struct {
	*Bench
	*Job
	engine *catalog.Instance
	behind bool
}

// A subject is a rule that the engine has taken, and the form in which it did.
type subject struct {
	judge.Subject
	deploy cepws.Rule
}

// A failure is the engine's, and becomes the verdict `failed`.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

func failed(doing string, err error) error { return failure{fmt.Errorf("%s: %w", doing, err)} }

// run fills in the job's record. An error is the bench's own, or ctx's.
func (a *attempt) run(ctx context.Context) error {
	err := a.prepareAndMeasure(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if errors.As(err, new(failure)) {
		a.Record.Verdict, a.Record.Reason, err = record.Failed, err.Error(), nil
	}
	if a.hasFailed() && a.engine != nil {
		a.Record.Log = a.engine.Log()
	}
	return err
}

func (a *attempt) hasFailed() bool {
	return a.Record.Verdict == record.Failed ||
		slices.ContainsFunc(a.Record.Rules, func(r record.RuleOutcome) bool { return r.Verdict == record.Failed })
}

func (a *attempt) prepareAndMeasure(ctx context.Context) error {
	fresh, err := a.acquire(ctx)
	if err != nil {
		return err
	}
	info := a.engine.Info
	a.Record.EngineInfo = &record.EngineInfo{Name: info.Engine, Version: info.Version, Features: info.Features, Settings: info.Settings}
	subjects, err := a.deployRules(ctx)
	if err != nil {
		return err
	}
	if len(subjects) == 0 {
		a.Record.Conclude()
		return nil
	}
	if fresh && a.Prime > 0 && a.engine.Has(cepws.FeatureJIT) {
		if err := a.prime(ctx, subjects); err != nil {
			return err
		}
	}
	return a.measure(ctx, subjects)
}

// acquire takes over the engine that the last job kept, or else starts one.
func (a *attempt) acquire(ctx context.Context) (fresh bool, err error) {
	if a.engine, a.kept = a.kept, nil; a.engine != nil {
		return false, a.reset(ctx)
	}
	if a.engine, err = a.Target.Start(ctx, a.Progress); err != nil {
		return false, failure{err}
	}
	return true, nil
}

func (a *attempt) release() {
	switch {
	case a.engine == nil:
	case a.KeepEngine && !a.hasFailed():
		a.kept = a.engine
	default:
		a.engine.Stop()
	}
}

func within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer within %v", limit))
}

func (a *attempt) reset(ctx context.Context) error {
	ctx, cancel := within(ctx, controlTimeout)
	defer cancel()
	if err := a.engine.Reset(ctx); err != nil {
		return failed("Reset", err)
	}
	return nil
}

func (a *attempt) deploy(ctx context.Context, r cepws.Rule) error {
	ctx, cancel := within(ctx, controlTimeout)
	defer cancel()
	if _, err := a.engine.Deploy(ctx, r); err != nil {
		return failed("Deploy", err)
	}
	return nil
}

func (a *attempt) redeploy(ctx context.Context, subjects []subject) error {
	for _, s := range subjects {
		if err := a.deploy(ctx, s.deploy); err != nil {
			return err
		}
	}
	return nil
}

// deployRules returns the rules that the engine took. The others get their outcome here, and
// do not stop them.
func (a *attempt) deployRules(ctx context.Context) (subjects []subject, err error) {
	for _, r := range a.Rules {
		deploy, own, err := a.engine.Translate(r)
		if err == nil {
			a.Record.Deployed = append(a.Record.Deployed, record.Deployed{Rule: r.Name, Language: deploy.Language, Text: deploy.Text})
			err = a.deploy(ctx, deploy)
		}
		switch {
		case err == nil:
			subjects = append(subjects, subject{judge.Subject{Rule: r, Own: own}, deploy})
		case errors.As(err, new(*dialect.Unsupported)), soap.Refused(err):
			a.Record.Rules = append(a.Record.Rules, record.RuleOutcome{Rule: r.Name, Verdict: record.Unsupported, Reason: err.Error()})
		default:
			return nil, err
		}
	}
	return subjects, nil
}
