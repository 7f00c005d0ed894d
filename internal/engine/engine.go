// Package engine is the seam between the bench, which names no engine, and the
// folders under engines/, which each describe one.
package engine

import (
	"context"
	"io"

	"cepbench/cepws"
	"cepbench/internal/rule"
)

// Oracle is what --engine calls the oracle, where it can stand in for an engine.
const Oracle = "oracle"

// A Kind is an engine that cepbench knows how to start.
type Kind struct {
	Name    string
	Summary string // one line, for `cepbench engines`
	Licence string // of the engine itself

	// Dialect translates rules into the engine's language. It is nil for an
	// engine that takes the neutral language.
	Dialect *Dialect

	// Differences lists the conformance cases that the engine is known to fail.
	Differences []Difference

	// Factory is set for an engine that is compiled into cepbench, which then needs
	// neither Status nor Prepare: it runs as `cepbench host NAME`.
	Factory func(settings map[string]string) (cepws.Factory, error)

	// Status reports, quickly and without changing anything, whether the engine
	// can start.
	Status func() Status

	// Prepare builds whatever is missing, writing progress to log, and returns
	// the command that serves the contract.
	Prepare func(ctx context.Context, options Options, log io.Writer) (Command, error)
}

// Status says whether an engine can start.
type Status struct {
	Ready bool   // it starts without a build
	Needs string // what the user must install first, or ""
}

// Options make a variant of an engine.
type Options struct {
	// Settings reach the engine as `--set name=value`. It refuses unknown names.
	Settings map[string]string

	// JVMFlags follow the default flags, and so override them.
	JVMFlags []string
}

// A Command starts one engine process in the foreground. The process takes its
// address, token and permissions from the environment variables below.
type Command struct {
	Args []string // the program and its arguments
	Env  []string // NAME=value, beside the inherited environment
	Dir  string   // where it starts; "" for the current folder

	// Files are the local files and folders that Args mention, each as a whole
	// argument or the start of one. Another host needs a copy of them.
	Files []string
}

// The environment of an engine process. Secrets stay off the command line, where
// other users could read them.
const (
	EnvListen         = "CEPBENCH_LISTEN" // host:port
	EnvToken          = "CEPBENCH_TOKEN"
	EnvAllowReset     = "CEPBENCH_ALLOW_RESET"     // "false" refuses Reset
	EnvAllowCallbacks = "CEPBENCH_ALLOW_CALLBACKS" // host names or addresses, comma-separated
	EnvTLSCert        = "CEPBENCH_TLS_CERT"        // PEM file
	EnvTLSKey         = "CEPBENCH_TLS_KEY"         // PEM file
)

// A Dialect writes rules in one rule language.
type Dialect struct {
	// Language is the name that GetInfo lists, and the extension of files in it.
	Language string

	// Translate returns the rule's text, for a Deploy that carries r.Types. The
	// results must have every part that the oracle's have. The error is an
	// *Unsupported when the language cannot express the rule.
	Translate func(r *rule.Rule) (string, error)

	// Lateness is how far, in ms, time may have to move past a result of that text before
	// the result is out. If it is nil, Flush always gets them all.
	Lateness func(r *rule.Rule) int64
}

// Unsupported says why an engine cannot express a rule.
type Unsupported struct {
	Reason string
}

func (u *Unsupported) Error() string { return u.Reason }

// A Difference is a conformance case that an engine fails for a known reason.
// The case still runs; when it passes, the entry is an error.
type Difference struct {
	Case   string
	Reason string
}
