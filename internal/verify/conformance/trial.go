package conformance

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"cepbench/engines/session"
	"cepbench/internal/wire/soap"
)

// A trial is one run of one case. Like a test's Fatal, its methods end the case
// when something is wrong, so that cases read as plain sequences of steps.
type trial struct {
	*rig
	ctx context.Context

	sent     []string
	cleanups []func()
	broken   bool // the engine did not answer, or said that it is broken
}

// An ending is the panic that ends a case early.
type ending Outcome

func (t *trial) perform(c Case) (outcome Outcome) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case ending:
			outcome = Outcome(p)
		default:
			panic(p)
		}
		outcome.Case = c
		for _, cleanup := range slices.Backward(t.cleanups) {
			cleanup()
		}
	}()
	t.begin()
	c.run(t)
	return Outcome{Status: Passed}
}

// note records what is about to be sent.
func (t *trial) note(format string, args ...any) {
	const kept = 8
	t.sent = append(t.sent[max(len(t.sent)-kept+1, 0):], shorten(fmt.Sprintf(format, args...)))
}

func shorten(text string) string {
	const head, tail = 1200, 200
	if len(text) > 2*head {
		text = fmt.Sprintf("%s … (%d bytes) … %s", text[:head], len(text)-head-tail, text[len(text)-tail:])
	}
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "?")
}

func (t *trial) fail(expected, received string) {
	panic(ending{Status: Failed, Sent: t.sent, Expected: shorten(expected), Received: shorten(received)})
}

func (t *trial) leave(status Status, reason string) { panic(ending{Status: status, Reason: reason}) }

// must ends the case if a call failed.
func (t *trial) must(err error) {
	if err == nil {
		return
	}
	t.broken = !soap.Refused(err) && !session.NotTaken(err)
	if t.broken && !errors.As(err, new(*session.Failure)) {
		err = t.session.Explain(errors.New(describe(err)))
	}
	t.fail("a valid answer without a fault", describe(err))
}

// refused ends the case unless err is a Client fault that holds each of the words.
func (t *trial) refused(err error, words ...string) {
	expected := "a Client fault"
	if len(words) > 0 {
		expected += fmt.Sprintf(" that names %q", words)
	}
	if !soap.Refused(err) || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(err.Error(), w) }) {
		t.fail(expected, describe(err))
	}
}

func describe(err error) string {
	var fault *soap.Fault
	var failure *session.Failure
	switch {
	case err == nil:
		return "a success"
	case errors.As(err, &failure):
		return failure.Reason // the outcome has the log
	case errors.As(err, &fault):
		return fmt.Sprintf("a %s fault: %s", fault.Code, fault.Reason)
	}
	return err.Error()
}

// want ends the case unless got is what was expected of the thing called what.
func want[T any](t *trial, what string, got, expected T) {
	if !reflect.DeepEqual(got, expected) {
		t.fail(fmt.Sprintf("%s: %+v", what, expected), fmt.Sprintf("%s: %+v", what, got))
	}
}

// require ends the case unless ok, with got as the evidence.
func (t *trial) require(ok bool, expected string, got any) {
	if !ok {
		t.fail(expected, fmt.Sprintf("%+v", got))
	}
}

// await polls until done, for at most half of the time that the case has left.
func (t *trial) await(expected string, done func() bool) {
	for deadline := time.Now().Add(t.waitLimit()); !done(); time.Sleep(5 * time.Millisecond) {
		t.require(time.Now().Before(deadline) && t.ctx.Err() == nil, expected, "nothing of the kind in time")
	}
}

// waitLimit is how long to wait for something, so that the evidence comes before
// the case's deadline.
func (t *trial) waitLimit() time.Duration {
	deadline, _ := t.ctx.Deadline()
	return min(max(time.Until(deadline)/2, 0), 10*time.Minute)
}
