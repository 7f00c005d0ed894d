package cepws

import (
	"math"
	"time"
)

// NoTime stands for an absent time. Zero cannot, because it is the epoch.
const NoTime int64 = math.MinInt64

// MaxTime is the last millisecond of the year 9999. An event's time is between
// zero and MaxTime.
const MaxTime int64 = 253402300799999

// A Field is a named value. Values travel as text; an empty value is null.
type Field struct {
	Name  string `xml:"name" json:"name"`
	Value string `xml:"value,omitempty" json:"value"`
}

// Lookup returns the value of the first field called name, or "" (null).
func Lookup(fields []Field, name string) string {
	for i := range fields {
		if fields[i].Name == name {
			return fields[i].Value
		}
	}
	return ""
}

// An Event is one thing that happened. By the time it reaches an Engine it
// always has a Time and a Seq.
type Event struct {
	Type string

	// ID is the correlation ID, or "" for none.
	ID string

	// Time is in milliseconds since the epoch, and never decreases along a stream,
	// except in a Batch with a Lateness.
	Time int64

	// Seq rises along a stream, from 1. "Later" always means a higher Seq.
	Seq int64

	Fields []Field
}

// A Batch is the accepted part of one Publish. Its slices are reused once
// Process returns, and its strings may share memory with the whole message, so
// an engine should clone those that it keeps for long.
type Batch struct {
	Events []Event

	// CompleteThrough is the watermark: no later event has this time or less. It never decreases,
	// and is NoTime until a publisher has sent one. Deadlines up to and including it are due. It may
	// be below the time of the last event.
	CompleteThrough int64

	// Lateness is nil, except for an engine with FeatureLateness. If it is set, Events are in order
	// of arrival, and their times may decrease. The engine then drops each event that is more than
	// this many milliseconds earlier than one before it, and applies the others in time order, ties
	// in order of Seq.
	Lateness *int64

	// Received is when the host had read the message. An engine that sheds load
	// can tell from it how long the events have waited.
	Received time.Time
}

// A Result is one output of a rule. Time, Key and Events are optional: the
// bench compares the parts that a rule supplies.
type Result struct {
	Rule string

	// Output is the statement that gave the result, for a rule deployed with
	// Outputs.
	Output string

	// Time is that of the completing event or deadline, or NoTime.
	Time int64

	// Key is the group's key, or "" for none.
	Key string

	// Events are the Seqs behind the result, in the order of the rule's steps.
	Events []int64

	// Fields leaves out null values.
	Fields []Field
}
