package livestream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"cepbench/cepws"
	"cepbench/cepws/client"
	"cepbench/engines/catalog"
	"cepbench/internal/lang/rule"
	"cepbench/internal/wire/contract"
	"cepbench/internal/wire/soap"
)

// A backend is one engine process. It is warmed, then live, then retired. One goroutine
// at a time calls it.
type backend struct {
	target   *catalog.Target
	in       *catalog.Instance
	results  *client.Subscription
	patience time.Duration

	message contract.Publish
	sent    position

	// abandon ends the call under way, and every later one.
	abandoned context.Context
	abandon   context.CancelCauseFunc

	// Guarded by Core.mu.
	runs map[string]*run // by rule name; nil once retired
	held []heldResult    // while it is warmed
	shed int64
}

// A run is a rule on one backend.
type run struct {
	*ledger
	engineVersion int64

	// own says that the text is the user's. Its results need have no time or identity,
	// so they count as new exactly when the backend is live.
	own bool

	// late is how long after its time, in ms, this engine may give a result.
	late int64

	// floor is what was settled when the backend went live. Results through it were given
	// by another, and here may rest on too short a history.
	floor int64
}

type heldResult struct {
	run    *run
	result cepws.Result
}

// call bounds one operation. A Client fault passes unwrapped, since it is for the user.
func (b *backend) call(ctx context.Context, operation string, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, b.patience, fmt.Errorf("no answer within %v", b.patience))
	defer cancel()
	defer context.AfterFunc(b.abandoned, cancel)()
	err := do(ctx)
	if err == nil || operation == "Deploy" && soap.Refused(err) {
		return err
	}
	// Not wrapped: the engine's refusal of our own message is no fault of our caller's.
	return fmt.Errorf("%s: %s", operation, cmp.Or(context.Cause(b.abandoned), err).Error())
}

// translate returns a Client fault if the engine cannot express the rule.
func (b *backend) translate(r *rule.Rule) (deploy cepws.Rule, own bool, err error) {
	if deploy, own, err = b.in.Translate(r); err != nil {
		err = soap.Refuse("the rule %q has no translation for %s: %v", r.Name, b.target.Name, err)
	}
	return deploy, own, err
}

func (b *backend) deploy(ctx context.Context, l *ledger) (*run, error) {
	deploy, own, err := b.translate(l.rule)
	if err != nil {
		return nil, err
	}
	r := &run{ledger: l, own: own}
	if !own {
		r.late = b.in.Lateness(l.rule, deploy.Language)
	}
	err = b.call(ctx, "Deploy", func(ctx context.Context) error {
		out, err := b.in.Deploy(ctx, deploy)
		r.engineVersion = out.Version
		return err
	})
	if soap.Refused(err) {
		err = soap.Refuse("%s refused the rule %q: %v", b.target.Name, l.rule.Name, err)
	}
	return r, err
}

func (b *backend) undeploy(ctx context.Context, name string) error {
	return b.call(ctx, "Undeploy", func(ctx context.Context) error {
		_, err := b.in.Undeploy(ctx, name)
		return err
	})
}

// publish sends b.message.
func (b *backend) publish(ctx context.Context) error {
	m := &b.message
	m.Batch++
	defer clear(m.Events) // they would keep their messages in memory
	return b.call(ctx, "Publish", func(ctx context.Context) error {
		out, err := b.in.Publish(ctx, m)
		if err == nil && out.Late > 0 {
			err = errors.New("the engine found events late, so somebody else is publishing to it")
		}
		return err
	})
}

// flush returns once every result through b.sent has come, but for those that may be late.
func (b *backend) flush(ctx context.Context) error {
	return b.call(ctx, "Flush", func(ctx context.Context) error {
		out, err := b.results.Flush(ctx, b.patience)
		if err == nil && (!out.Complete || b.results.Tally().Skipped > 0) {
			err = fmt.Errorf("the engine did not deliver %d of its results", out.Undelivered)
		}
		return err
	})
}

// exited is closed when the process ends. For an engine behind a URL it never is.
func (b *backend) exited() <-chan struct{} {
	if b.in.Process == nil {
		return nil
	}
	return b.in.Process.Exited()
}

// explain adds how the process ended, if it has, to the error that this caused.
func (b *backend) explain(err error) error {
	output := b.in.Log() // which waits a moment for that
	select {
	case <-b.exited():
		return fmt.Errorf("the engine's process ended\n%s", output)
	default:
		return errors.New(strings.TrimSpace(err.Error() + "\n" + output))
	}
}

func (b *backend) stop() {
	if b.results != nil {
		b.results.Close()
	}
	b.in.Stop()
}
