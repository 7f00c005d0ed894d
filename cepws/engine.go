// Package cepws defines what an engine is to cepbench: the Engine interface
// and the events, rules and results that cross it. Package cepws/host puts an
// Engine behind the SOAP contract of docs/contract.md.
package cepws

import "errors"

// An Engine correlates events into results. Its methods are never called
// concurrently.
type Engine interface {
	// Info describes the engine. It is called once, before any other method.
	Info() Info

	// Deploy adds a rule, or replaces the one of the same name and discards its
	// open matches; the old one may emit nothing once Deploy has returned. On an
	// error nothing may change. The host has already checked that the language is
	// one of Info().Languages.
	Deploy(rule Rule) error

	// Undeploy removes a deployed rule and discards its open matches.
	Undeploy(name string) error

	// Process applies the events in order, then moves time to
	// batch.CompleteThrough. It returns once every result with a time up to
	// CompleteThrough has been emitted. An error means that the engine is
	// broken: the host refuses further work until it is reset.
	Process(batch Batch) error

	// Close releases the engine. No result may be emitted after it returns.
	Close() error
}

// ErrBroken, wrapped in an error from Deploy or Undeploy, says that the engine
// failed and the rule is not to blame.
var ErrBroken = errors.New("the engine failed")

// ErrLimit, wrapped in an error from Process, says that a rule passed a limit of
// docs/rules.md. The rule or the events are then to blame, and not the engine.
var ErrLimit = errors.New("it passes the limit")

// A Factory makes an engine with no rules and no clock, at start and at each
// Reset. The engine passes its results to emit, which may be called from any
// goroutine, takes ownership of the result's slices, and blocks while a lossless
// subscriber is behind.
type Factory func(emit func(Result)) (Engine, error)

// A Shedder is an Engine that may drop events on purpose under overload.
type Shedder interface {
	// Shed is the number of events dropped so far. It may be called while
	// Process runs.
	Shed() int64
}

// Info describes an engine.
type Info struct {
	Name    string
	Version string

	// Languages are the rule languages that Deploy takes, the preferred first.
	Languages []string

	// Features are the Feature constants that hold for this engine.
	Features []string

	// Settings are the choices that affect speed. They are stored with every
	// measurement.
	Settings []Field
}

// NeutralLanguage is the parsed rule as JSON (docs/rules.md). Any engine may
// take it, and then needs no dialect.
const NeutralLanguage = "neutral"

// Features that change how an engine is measured.
const (
	// FeatureWatermark says that the engine holds an event back until the watermark reaches its
	// time. The bench reports that wait separately from the engine's own work.
	FeatureWatermark = "watermark"

	// FeatureJIT says that the engine is slow until its code has run for a while. The bench warms it
	// up before each step.
	FeatureJIT = "jit"

	// FeatureLateness says that the engine can keep a watermark of its own, and sort events by it.
	// Only such an engine is given a Batch with a Lateness.
	FeatureLateness = "lateness"
)

// A Rule is a named rule in one of the engine's languages.
type Rule struct {
	Name     string
	Language string
	Text     string

	// Types declares the event types that the rule reads.
	Types []EventType

	// Outputs names the statements of Text whose rows are results. When it is
	// empty, the language decides: see docs/contract.md.
	Outputs []string
}

// An EventType gives the typed fields of one type of event.
type EventType struct {
	Name   string      `json:"name"`
	Fields []FieldDecl `json:"fields"`
}

// A FieldDecl says how to read the text of one field.
type FieldDecl struct {
	Name string    `json:"name"`
	Type FieldType `json:"type"`
}

// A FieldType is String, Int, Float or Bool.
type FieldType string

// The types of fields. Text that does not fit its type is null.
const (
	String FieldType = "string"
	Int    FieldType = "int"   // 64 bits, signed
	Float  FieldType = "float" // 64 bits, finite
	Bool   FieldType = "bool"
)
