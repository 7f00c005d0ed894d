package spool

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"cepbench/cepws"
)

type gatedWriter struct {
	bytes.Buffer
	open chan struct{}
}

func (w *gatedWriter) Write(p []byte) (int, error) {
	<-w.open
	return w.Buffer.Write(p)
}

func TestAStalledDiskHoldsUpNoWrite(t *testing.T) {
	disk := &gatedWriter{open: make(chan struct{})}
	w, want, block := writeBehind(disk), "", make([]byte, 0, 8)
	for i := range maxBehind {
		block = fmt.Append(block[:0], i, " ")
		if _, err := w.Write(block); err != nil {
			t.Fatal(err)
		}
		want += string(block)
	}
	close(disk.open)
	if err := w.wait(); err != nil || disk.String() != want {
		t.Errorf("%v: %s", err, disk)
	}
}

func addBatches(s *Sent, from, to int64) {
	for seq := from; seq < to; seq++ {
		_ = s.Add(&Batch{Events: []cepws.Event{{Seq: seq, ID: strings.Repeat("x", 1000)}}, Timings: []Timing{{}}}) // Err repeats it
	}
}

func TestEachPassReadsAllThatWasAdded(t *testing.T) {
	s, err := NewSent()
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for _, total := range []int64{2000, 4000} {
		addBatches(s, total-2000, total)
		var next int64
		for e := range s.Events() {
			if e.Seq == next {
				next++
			}
		}
		if next != total || s.Err() != nil {
			t.Errorf("read %d of %d: %v", next, total, s.Err())
		}
	}
}

func TestAFailedWriteIsReported(t *testing.T) {
	s, err := NewSent()
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	s.os.Close()
	addBatches(s, 0, 1)
	for range s.All() {
		t.Error("a batch was read")
	}
	if !errors.Is(s.Err(), os.ErrClosed) || !strings.Contains(s.Err().Error(), "write") {
		t.Errorf("got %v", s.Err())
	}
}
