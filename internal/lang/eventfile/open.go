package eventfile

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Open reads and checks one or more files as one stream. The error lists their
// problems, one a line.
func Open(ctx context.Context, o Options, paths ...string) (*File, error) {
	b, err := newBuilder(ctx, paths[0], o)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		in, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		err = b.read(path, in)
		in.Close()
		if err != nil {
			return nil, err
		}
	}
	return b.finish()
}

// Read is Open for one reader; name is for messages.
func Read(name string, in io.Reader, o Options) (*File, error) {
	b, err := newBuilder(context.Background(), name, o)
	if err == nil {
		err = b.read(name, in)
	}
	if err != nil {
		return nil, err
	}
	return b.finish()
}

func (b *builder) stepOf(string, int) error { return b.ctx.Err() }

func (b *builder) read(name string, in io.Reader) error {
	p := &part{name: name, rows: &table{spool: b.file.spool}}
	b.parts, b.stopped = append(b.parts, p), false
	text := bufio.NewReaderSize(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), maxEventBytes)
	head, err := peek(text)
	if lines := bytes.TrimSpace(head); err == nil && bytes.ContainsRune(lines, '\r') && !bytes.ContainsRune(lines, '\n') {
		text = bufio.NewReaderSize(macLines{text}, maxEventBytes)
		head, err = peek(text)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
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
	return cmp.Or(b.broken, p.rows.flush())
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
