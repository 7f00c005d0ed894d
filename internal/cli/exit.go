package cli

import (
	"context"
	"errors"
	"fmt"

	"cepbench/internal/base/errkind"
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

var exitCodes = map[errkind.Kind]int{errkind.Engine: exitEngine, errkind.Input: exitBadInput, errkind.Bench: exitBench}

// A silentExit ends a command whose output has explained the code.
type silentExit int

func (code silentExit) Error() string { return fmt.Sprint("exit code ", int(code)) }

func exitWith(code int) error {
	if code == exitPassed {
		return nil
	}
	return silentExit(code)
}

// explain returns the exit code for a command's error, and what is left to say about it.
func explain(ctx context.Context, err error) (code int, message string) {
	if err == nil {
		return exitPassed, ""
	}
	if ctx.Err() != nil {
		return exitInterrupted, "interrupted"
	}
	if code, silent := errors.AsType[silentExit](err); silent {
		return int(code), ""
	}
	return exitCodes[errkind.Of(err)], err.Error()
}

func (a *app) exitCode(ctx context.Context, err error) int {
	code, message := explain(ctx, err)
	if message != "" {
		fmt.Fprintf(a.stderr, "cepbench: %s\n", message)
	}
	return code
}
