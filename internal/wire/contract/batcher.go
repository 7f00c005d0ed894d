package contract

import (
	"slices"

	"cepbench/cepws"
)

// fullSize leaves room in a message for text that escaping makes five times as long.
const fullSize = 2 << 20

// Size is about the number of bytes that e takes in a message, before escaping.
func Size(e *cepws.Event) int {
	size := 96 + len(e.Type) + len(e.ID)
	for i := range e.Fields {
		size += 48 + len(e.Fields[i].Name) + len(e.Fields[i].Value)
	}
	return size
}

// A Batcher collects the events of one Publish, and keeps them within the limits of a message.
type Batcher struct {
	// Limit is the most events in a message. It is at least 1, and at most MaxEvents.
	Limit int

	// Events are valid until Clear.
	Events []cepws.Event

	fields []cepws.Field
	size   int
}

// Add copies e into the message, so the caller may reuse e and its Fields. It reports false,
// and adds nothing, if the message is full. An empty message takes any event.
func (b *Batcher) Add(e *cepws.Event) bool {
	size := b.size + Size(e)
	if n := len(b.Events); n > 0 && (n >= b.Limit || size > fullSize) {
		return false
	}
	start := len(b.fields)
	b.fields, b.size = append(b.fields, e.Fields...), size
	b.Events = append(b.Events, *e)
	b.Events[len(b.Events)-1].Fields = slices.Clip(b.fields[start:])
	return true
}

// Clear starts the next message. It lets go of the events' strings, each of which may keep a
// whole request in memory.
func (b *Batcher) Clear() {
	clear(b.Events)
	clear(b.fields)
	b.Events, b.fields, b.size = b.Events[:0], b.fields[:0], 0
}
