package livestream

import (
	"context"
	"errors"

	"cepbench/cepws"
	"cepbench/engines/catalog"
	"cepbench/engines/session"
	"cepbench/internal/base/errkind"
	"cepbench/internal/lang/rule"
)

// A backend is one engine process. It is warmed, then live, then retired. One goroutine
// at a time calls it.
type backend struct {
	target *catalog.Target
	engine *session.Session
	sent   position

	// While the backend is live its calls use ctx. abandon ends the call under way, and every
	// later one.
	ctx     context.Context
	abandon context.CancelCauseFunc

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

	// lateness is how long after its time, in ms, this engine may give a result.
	lateness int64

	// floor is the time that was settled when the backend went live. Another engine gave the
	// results up to it, and this one's may rest on too short a history.
	floor int64
}

type heldResult struct {
	run    *run
	result cepws.Result
}

// translate returns bad input if the engine cannot express the rule.
func (b *backend) translate(r *rule.Rule) (session.Text, error) {
	text, err := b.engine.Translate(r)
	if err != nil {
		err = errkind.BadInputf("the rule %q has no translation for %s: %w", r.Name, b.target.Name, err)
	}
	return text, err
}

// deploy returns bad input if the engine does not take the rule, since nothing has changed then.
func (b *backend) deploy(ctx context.Context, l *ledger) (*run, error) {
	text, err := b.translate(l.rule)
	if err != nil {
		return nil, err
	}
	deployed, err := b.engine.Deploy(ctx, text)
	if session.NotTaken(err) {
		err = errkind.BadInputf("rule %q on %s: %w", l.rule.Name, b.target.Name, err)
	}
	return &run{ledger: l, engineVersion: deployed.Version, own: text.Own, lateness: text.Lateness}, err
}

// explain adds the engine's last lines to an error that lacks them.
func (b *backend) explain(err error) error {
	if errors.As(err, new(*session.Failure)) {
		return err
	}
	return b.engine.Explain(err)
}

func (b *backend) stop() {
	b.abandon(nil)
	b.engine.Stop()
}

// refused reports whether an error is the caller's to mend, and has left the engine as it was.
func refused(err error) bool { return errkind.Of(err) == errkind.Input }
