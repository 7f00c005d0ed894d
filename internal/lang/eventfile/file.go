// Package eventfile reads and writes the event files of docs/event-files.md.
package eventfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"cepbench/cepws"
)

// Limits of a file. docs/event-files.md lists them.
const (
	maxEvents     = 100_000_000
	maxEventBytes = 1 << 20
	maxTypes      = 10_000
	maxNames      = 10_000
	maxFaults     = 50
	maxTitleLines = 100
)

// Options say how to read a file. The zero value suits one with the columns type,
// time and id.
type Options struct {
	TypeColumn, TimeColumn, IDColumn string

	// TimeFormat is one of TimeFormats, or "".
	TimeFormat string

	// Types are the rules' declarations; a type may come more than once. A value
	// that does not fit its declared type is a fault.
	Types []cepws.EventType

	// Fields are declarations that hold for every type of event.
	Fields []cepws.FieldDecl
}

// A File holds a checked file's events, sorted stably by time. It never changes,
// so any number of goroutines may read it.
type File struct {
	// Types lists the types that occur, in order of first appearance, with their
	// fields. A field has its declared type, or else the narrowest that fits.
	Types []cepws.EventType

	// Notes are what the user should be told though it is no fault: rows out of
	// order, and declared types or fields that never occur.
	Notes []string

	store
}

// Open reads the file at path, or stdin for "-". The error lists the faults, one
// a line.
func Open(path string, o Options) (*File, error) {
	if path == "-" {
		return Read("stdin", os.Stdin, o)
	}
	in, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return Read(path, in, o)
}

// Read is Open for any reader; name is for messages.
func Read(name string, in io.Reader, o Options) (*File, error) {
	b, err := newBuilder(name, o)
	if err != nil {
		return nil, err
	}
	text := bufio.NewReaderSize(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), maxEventBytes)
	head, err := peek(text)
	if lines := bytes.TrimSpace(head); err == nil && bytes.ContainsRune(lines, '\r') && !bytes.ContainsRune(lines, '\n') {
		text = bufio.NewReaderSize(macLines{text}, maxEventBytes)
		head, err = peek(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	switch start := bytes.TrimSpace(head); {
	case len(start) == 0 && len(head) < maxEventBytes:
	case bytes.IndexByte(head[:min(len(head), 16)], 0) >= 0:
		b.fail(position{}, "this is not UTF-8 text; save it as CSV or JSON Lines, in UTF-8")
	case jsonStart.Match(start):
		b.readJSON(text)
	default:
		b.readCSV(text, head)
	}
	return b.finish()
}

// peek returns as much of the file as the buffer holds.
func peek(in *bufio.Reader) ([]byte, error) {
	head, err := in.Peek(in.Size())
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return head, err
}

// macLines reads a file whose lines end in a bare carriage return, as Excel's
// "CSV (Macintosh)" does.
type macLines struct{ io.Reader }

func (m macLines) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}

// All yields the events in order. An event and its Fields are valid until the
// next; the error is always nil.
func (f *File) All() iter.Seq2[*cepws.Event, error] {
	return func(yield func(*cepws.Event, error) bool) {
		var e cepws.Event
		for i := range f.Len() {
			if f.Event(i, &e); !yield(&e, nil) {
				return
			}
		}
	}
}
