package cli

import (
	"context"
	"errors"
	"fmt"
)

// The exit codes.
const (
	exitPassed      = 0
	exitEngine      = 1 // wrong, failed, regressed, or missed a threshold
	exitBadInput    = 2
	exitBench       = 3 // the bench itself failed
	exitUndecided   = 4
	exitInterrupted = 130
)

// An exitError gives an error its exit code. Any other error is the bench's own.
type exitError struct {
	code int
	err  error // nil when the command's output has said it all
}

func (e *exitError) Error() string { return fmt.Sprint(e.err) }
func (e *exitError) Unwrap() error { return e.err }

// badInput marks err, unless it is nil, as the user's to mend.
func badInput(err error) error {
	if err == nil {
		return nil
	}
	return &exitError{exitBadInput, err}
}

// engineFailed marks err as an engine's failure.
func engineFailed(err error) error { return &exitError{exitEngine, err} }

// exitWith ends a command whose output has explained the code.
func exitWith(code int) error {
	if code == exitPassed {
		return nil
	}
	return &exitError{code: code}
}

// explain returns the exit code for a command's error, and what is left to say about it.
func explain(ctx context.Context, err error) (code int, message string) {
	if err == nil {
		return exitPassed, ""
	}
	if ctx.Err() != nil {
		return exitInterrupted, "interrupted"
	}
	exit := &exitError{exitBench, err}
	if errors.As(err, &exit); exit.err == nil {
		return exit.code, ""
	}
	return exit.code, err.Error()
}

func (a *app) exitCode(ctx context.Context, err error) int {
	code, message := explain(ctx, err)
	if message != "" {
		fmt.Fprintf(a.stderr, "cepbench: %s\n", message)
	}
	return code
}
