package catalog

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"cepbench/cepws"
	"cepbench/cepws/client"
	"cepbench/internal/base/errkind"
	"cepbench/internal/wire/contract"
)

// A tenancy is this process's use of the engine at one URL. It lasts from our first Reset until
// we have reset the engine on leaving, so what the engine holds in between is known to be ours.
type tenancy struct {
	mu     sync.Mutex
	holder *Instance // the latest to attach, or nil
}

var tenancies sync.Map // from the URL of /cep to a *tenancy

func tenancyAt(url string) *tenancy {
	t, _ := tenancies.LoadOrStore(url, new(tenancy))
	return t.(*tenancy)
}

// CheckUnused returns bad input for each engine behind a URL that Start would refuse to reset. It
// changes nothing, and skips nil. An engine that does not answer passes, and fails when it is started.
func CheckUnused(ctx context.Context, targets ...*Target) error {
	var problems []error
	for _, t := range targets {
		if t == nil || !t.Attached() {
			continue
		}
		in, err := t.contact(ctx, func(context.Context, *Instance, *tenancy) error { return nil })
		if err == nil {
			in.Close()
		} else if errkind.Of(err) == errkind.Input {
			problems = append(problems, err)
		}
	}
	return errors.Join(problems...)
}

func (t *Target) attach(ctx context.Context) (*Instance, error) {
	return t.contact(ctx, func(ctx context.Context, in *Instance, ours *tenancy) error {
		err := in.Reset(ctx)
		if err == nil {
			ours.holder = in
		}
		return err
	})
}

// contact calls use, under the tenancy's lock, if the engine may be reset.
func (t *Target) contact(ctx context.Context, use func(context.Context, *Instance, *tenancy) error) (in *Instance, err error) {
	in = &Instance{dialects: t.dialects}
	if in.Client, err = client.New(t.address, t.token); err != nil {
		return nil, err
	}
	ours := tenancyAt(in.URL)
	ours.mu.Lock()
	defer ours.mu.Unlock()

	const timeout = 30 * time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within %v", timeout))
	defer cancel()
	in.Info, err = in.GetInfo(ctx)
	switch {
	case err != nil:
		err = errors.Join(err, t.tokenWithheld)
	case in.Has(contract.FeatureStamps):
		err = errors.New("it is a service that stamps events with its own clock; `cepbench host` runs an engine that can be judged")
	case !t.MayReset && (ours.holder == nil || ours.holder.Info.Instance != in.Info.Instance):
		err = in.checkEmpty(ctx)
	}
	if err == nil {
		err = use(ctx, in, ours)
	}
	if err != nil {
		in.Close()
		return nil, fmt.Errorf("engine %s: %w", t.Name, err)
	}
	return in, nil
}

func (in *Instance) checkEmpty(ctx context.Context) error {
	stats, err := in.GetStats(ctx, false)
	if err != nil {
		return err
	}
	rules := cepws.Lookup(stats.Details, contract.DetailRules)
	state := "has taken events"
	if rules != "" && rules != "0" {
		state = "has rules"
	} else if stats.EventsIn == 0 {
		return nil
	}
	return errkind.BadInputf("it is in use: it %s, and using it would delete its rules, state and subscriptions. "+
		"If nobody needs them, as after a cepbench that was killed, give --reset", state)
}

// leave resets an attached engine, so that the next user finds it unused. If that fails, the
// tenancy goes on. It does nothing if this process has attached to the engine again since.
func (in *Instance) leave() {
	ours := tenancyAt(in.URL)
	ours.mu.Lock()
	defer ours.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if ours.holder != in {
		return
	}
	// An engine that has restarted may have another user by now.
	info, err := in.GetInfo(ctx)
	if err == nil && (info.Instance != in.Info.Instance || in.Reset(ctx) == nil) {
		ours.holder = nil
	}
}
