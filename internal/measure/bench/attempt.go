package bench

import (
	"context"
	"errors"
	"time"

	"cepbench/cepws"
	"cepbench/engines/session"
	"cepbench/evaluator/record"
	"cepbench/internal/base/errkind"
	"cepbench/internal/lang/rule"
)

// An attempt is a job under way.
type attempt struct {
	bench *Bench
	job   *Job

	engine   *session.Session // nil until it has started
	subjects []subject        // the rules that it took
	account  account
}

// A subject is a rule, and the text in which the engine took it.
type subject struct {
	rule *rule.Rule
	text session.Text
}

func (b *Bench) newAttempt(job *Job) *attempt {
	return &attempt{bench: b, job: job, account: account{planned: *job.Record, started: time.Now().UTC()}}
}

// run fills in the account. An error is the bench's own, or ctx's.
func (a *attempt) run(ctx context.Context) error {
	err := a.prepareAndMeasure(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if failure, failed := errors.AsType[*session.Failure](err); failed && errkind.Of(err) == errkind.Engine {
		a.account.failure, err = failure, nil
	}
	if err != nil {
		a.account.interruption = err.Error()
	}
	a.account.finished = err == nil
	return err
}

func (a *attempt) prepareAndMeasure(ctx context.Context) error {
	fresh, err := a.acquire(ctx)
	if err != nil {
		return err
	}
	info := a.engine.Info()
	a.account.engine = &record.EngineInfo{Name: info.Engine, Version: info.Version, Features: info.Features, Settings: info.Settings}
	if err := a.deployRules(ctx); err != nil || len(a.subjects) == 0 {
		return err
	}
	if fresh && a.job.Prime > 0 && a.engine.Has(cepws.FeatureJIT) {
		if err := a.prime(ctx); err != nil {
			return err
		}
	}
	return a.measure(ctx)
}

// sessionOptions let a loss become a verdict, and not a failure.
func (j *Job) sessionOptions() session.Options {
	options := session.Options{Timeout: j.Drain, DeployTimeout: session.DefaultTimeout, Tolerate: session.ReportedLoss}
	if j.Fault != nil {
		options.Timeout += j.Fault.For
	}
	return options
}

// acquire takes over the engine that the last job kept, or else starts one.
func (a *attempt) acquire(ctx context.Context) (fresh bool, err error) {
	a.engine, a.bench.kept = a.bench.kept, nil
	if a.engine != nil {
		a.engine.Options = a.job.sessionOptions()
		return false, a.engine.Reset(ctx)
	}
	a.engine, err = session.Start(ctx, a.job.Target, a.bench.Progress, a.job.sessionOptions())
	return true, err
}

func (a *attempt) release() {
	switch {
	case a.engine == nil:
	case a.job.KeepEngine && a.account.failure == nil:
		a.bench.kept = a.engine
	default:
		a.engine.Stop()
	}
}

// deployRules gives an outcome to each rule that the engine does not take. The others go on.
func (a *attempt) deployRules(ctx context.Context) error {
	for _, r := range a.job.Rules {
		text, err := a.engine.Translate(r)
		if err == nil {
			a.account.deployed = append(a.account.deployed, record.Deployed{Rule: r.Name, Language: text.Language, Text: text.Text})
			_, err = a.engine.Deploy(ctx, text)
		}
		switch {
		case err == nil:
			a.subjects = append(a.subjects, subject{r, text})
			if text.Overhead != nil {
				a.account.overheads = append(a.account.overheads, text.Overhead.Note(r.Name))
			}
		case session.IsUnsupported(err):
			a.account.notTaken = append(a.account.notTaken, record.RuleOutcome{Rule: r.Name, Verdict: record.Unsupported, Reason: err.Error()})
		case session.NotTaken(err):
			a.account.notTaken = append(a.account.notTaken, record.RuleOutcome{Rule: r.Name, Verdict: record.Failed, Reason: err.Error()})
		default:
			return err
		}
	}
	return nil
}

// redeploy gives an engine that has lost its rules those that it took before.
func (a *attempt) redeploy(ctx context.Context) error {
	for _, s := range a.subjects {
		_, err := a.engine.Deploy(ctx, s.text)
		if session.NotTaken(err) {
			err = a.engine.Explain(err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *attempt) rules() []*rule.Rule {
	rules := make([]*rule.Rule, len(a.subjects))
	for i, s := range a.subjects {
		rules[i] = s.rule
	}
	return rules
}
