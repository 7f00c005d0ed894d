package catalog

import (
	"context"
	"io"

	"cepbench/cepws"
	"cepbench/internal/lang/dialect"
	"cepbench/vm"
)

// A Kind is an engine that cepbench knows how to start.
type Kind struct {
	Name    string
	Summary string // one line, for `cepbench engines`
	Licence string // of the engine itself

	// Dialect translates rules into the engine's language. It is nil for an
	// engine that takes the neutral language.
	Dialect *dialect.Dialect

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
	Prepare func(ctx context.Context, options Options, log io.Writer) (vm.Command, error)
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

	// Memory is the heap, in bytes, that the load may need. An engine that must be told its heap size
	// gets at least LeastMemory.
	Memory int64
}

// LeastMemory is the heap that an engine gets for a small or unknown load.
const LeastMemory = 2 << 30

// WithMemory returns the target for a load that may need so many bytes of heap.
func (t *Target) WithMemory(bytes int64) *Target {
	sized := *t
	sized.Options.Memory = bytes
	return &sized
}

// A Difference is a conformance case that an engine fails for a known reason.
// The case still runs; when it passes, the entry is an error.
type Difference struct {
	Case   string
	Reason string
}
