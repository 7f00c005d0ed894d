// Package errkind says who has to fix an error: the user, the engine's makers, or cepbench's.
// The code that knows marks the error. The command line turns the kind into an exit code,
// and a SOAP service turns it into a fault code.
package errkind

import (
	"errors"
	"fmt"
)

// A Kind is the class of an error.
type Kind int

// The kinds.
const (
	// Bench is a failure of cepbench or its machine. It is the kind of an unmarked error.
	Bench Kind = iota

	// Input is a mistake in the user's flags, files or request. It has changed nothing.
	Input

	// Engine says that an engine broke, hung, ended, lost something or cannot run a rule.
	Engine
)

type marked struct {
	error
	kind Kind
}

func (m marked) Unwrap() error { return m.error }

func mark(err error, kind Kind) error {
	if err == nil {
		return nil
	}
	return marked{err, kind}
}

// BadInput gives err the kind Input. It returns nil for nil, as do the other two marks.
func BadInput(err error) error { return mark(err, Input) }

// EngineFailed gives err the kind Engine.
func EngineFailed(err error) error { return mark(err, Engine) }

// BenchFailed gives err the kind Bench, whatever kind it had.
func BenchFailed(err error) error { return mark(err, Bench) }

// BadInputf is fmt.Errorf for an error of the kind Input.
func BadInputf(format string, args ...any) error { return BadInput(fmt.Errorf(format, args...)) }

// Of returns the outermost mark of err. So a caller can overrule the kind that it was
// given: an engine that refuses our own message as bad input has failed.
func Of(err error) Kind {
	m, _ := errors.AsType[marked](err)
	return m.kind
}
