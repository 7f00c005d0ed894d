// Package scratch keeps lists and sorts them, in memory while they are small and in temporary
// files beyond that.
package scratch

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
)

// tailBytes is how much of a File stays in memory.
const tailBytes = 2 << 20

// reserveBytes is the room that temporary files leave on their disk. Only tests change it.
var reserveBytes uint64 = 256 << 20

// ErrFull says that writing stopped in order to leave room on the disk.
var ErrFull = errors.New("the disk has less than 256 MiB free")

// A File is bytes that grow at their end. The zero value is empty. It must be closed, and is
// not safe for concurrent use.
type File struct {
	disk   *os.File
	onDisk int64
	tail   []byte
	err    error
}

// Size is the number of bytes written.
func (f *File) Size() int64 { return f.onDisk + int64(len(f.tail)) }

// Write appends p. After an error every call fails.
func (f *File) Write(p []byte) (int, error) {
	if f.err == nil && len(f.tail) >= tailBytes {
		f.err = explain(f.spill())
	}
	if f.err != nil {
		return 0, f.err
	}
	f.tail = append(f.tail, p...)
	return len(p), nil
}

func (f *File) spill() (err error) {
	if f.disk == nil {
		if f.disk, err = Create("cepbench-scratch-"); err != nil {
			return err
		}
		_ = os.Remove(f.disk.Name()) // where an open file can lose its name, even kill -9 leaves nothing behind
	}
	if free, known := freeBytes(f.disk); known && free < reserveBytes {
		return ErrFull
	}
	if _, err = f.disk.Write(f.tail); err == nil {
		f.onDisk, f.tail = f.Size(), f.tail[:0]
	}
	return err
}

func explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("a temporary file (TMPDIR chooses where): %w", err)
}

// ReadAt implements io.ReaderAt.
func (f *File) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < f.onDisk {
		if n, err = f.disk.ReadAt(p[:min(int64(len(p)), f.onDisk-offset)], offset); err != nil {
			return n, explain(err)
		}
	}
	if start := offset + int64(n) - f.onDisk; start >= 0 && start < int64(len(f.tail)) {
		n += copy(p[n:], f.tail[start:])
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// Close frees the memory and the temporary file.
func (f *File) Close() {
	if f.disk != nil {
		f.disk.Close()
		_ = os.Remove(f.disk.Name())
	}
	*f = File{err: os.ErrClosed}
}

// AddRecord appends a record for Records to read.
func (f *File) AddRecord(record []byte) error {
	if f.err == nil {
		f.tail = binary.AppendUvarint(f.tail, uint64(len(record)))
	}
	_, err := f.Write(record)
	return err
}

// Records yields the records of a file that holds nothing else. Each is valid until the next.
func (f *File) Records() iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		r := f.reader(0, f.Size(), 64<<10)
		for {
			err := r.next()
			if errors.Is(err, io.EOF) || !yield(r.record, err) || err != nil {
				return
			}
		}
	}
}

// A reader reads the records in a part of a file.
type reader struct {
	in     *bufio.Reader
	record []byte
}

func (f *File) reader(from, to int64, buffer int) *reader {
	return &reader{in: bufio.NewReaderSize(io.NewSectionReader(f, from, to-from), int(min(int64(buffer), to-from)))}
}

// next returns io.EOF after the last record.
func (r *reader) next() error {
	size, err := binary.ReadUvarint(r.in)
	if err == nil {
		r.record = slices.Grow(r.record[:0], int(size))[:size]
		_, err = io.ReadFull(r.in, r.record)
	}
	return err
}
