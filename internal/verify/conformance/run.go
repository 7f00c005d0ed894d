package conformance

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"cepbench/engines/catalog"
	"cepbench/engines/session"
	"cepbench/internal/lang/rule"
)

// DefaultTimeout leaves room for a cold JVM on a busy machine.
const DefaultTimeout = 2 * time.Minute

// maxHangs is how often a case may run into its deadline before the rest are skipped.
const maxHangs = 2

// Options say how to run cases. The zero value will do.
type Options struct {
	Timeout time.Duration // for each case
	Log     io.Writer     // gets the progress of a build
	Each    func(Outcome) // is called as each case ends

	// Exchange replaces the built-in exchange rule, so that an engine whose language
	// has no dialect can be given its text.
	Exchange *rule.Rule
}

// Run starts the engine, or resets an attached one, and runs the cases in order. An
// error means that the engine did not start, or that ctx ended.
func Run(ctx context.Context, target *catalog.Target, cases []Case, options Options) (*Report, error) {
	options.Timeout, options.Log = cmp.Or(options.Timeout, DefaultTimeout), cmp.Or(options.Log, io.Discard)
	r := &runner{target: target, options: options}
	if err := r.start(ctx); err != nil {
		return nil, err
	}
	defer r.stop()
	report := &Report{Engine: target.Name, Version: r.rig.engine.Info.Version}
	for _, c := range cases {
		outcome := withDifferences(r.run(ctx, c), target.Kind.Differences)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		report.Outcomes = append(report.Outcomes, outcome)
		if options.Each != nil {
			options.Each(outcome)
		}
	}
	return report, nil
}

type runner struct {
	target  *catalog.Target
	options Options
	rig     *rig // nil once the engine has broken
	hangs   int
}

func (r *runner) start(ctx context.Context) error {
	s, err := session.Start(ctx, r.target, r.options.Log, session.Options{Timeout: r.options.Timeout})
	if err == nil {
		r.rig = newRig(s, r.options.Exchange)
	}
	return err
}

func (r *runner) stop() {
	if r.rig == nil {
		return
	}
	r.rig.session.Stop()
	r.rig = nil
}

func (r *runner) run(ctx context.Context, c Case) Outcome {
	if r.hangs == maxHangs {
		return Outcome{Case: c, Status: Skipped, Reason: "the engine keeps failing to answer"}
	}
	if r.rig == nil {
		if err := r.start(ctx); err != nil {
			r.hangs = maxHangs
			return Outcome{Case: c, Status: Failed, Expected: "the engine starts again after it broke", Received: err.Error()}
		}
	}
	limited, cancel := context.WithTimeoutCause(ctx, r.options.Timeout, fmt.Errorf("no answer within %v", r.options.Timeout))
	defer cancel()
	t := &trial{rig: r.rig, ctx: limited}
	outcome := t.perform(c)
	if limited.Err() != nil {
		r.hangs++
	}
	if outcome.Status == Failed {
		r.rig.dirty = true
	}
	if t.broken {
		outcome.Log = r.rig.engine.Log()
		r.stop()
	}
	return outcome
}

func withDifferences(o Outcome, differences []catalog.Difference) Outcome {
	i := slices.IndexFunc(differences, func(d catalog.Difference) bool { return d.Case == o.Name })
	switch {
	case i < 0:
	case o.Status == Failed:
		o.Status, o.Reason = Known, differences[i].Reason
	case o.Status == Passed:
		o.Status, o.Reason = Failed, "it is listed as a known difference, and passes: remove the entry"
		o.Expected, o.Received = "a failure, because "+differences[i].Reason, "no failure"
	}
	return o
}
