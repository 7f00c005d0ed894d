package tap

import (
	"io"
	"net/http"
	"sync"
	"sync/atomic"

	"cepbench/emitter/internal/inspect"
)

const (
	maxBody    = 1 << 20  // what is inspected of a body, both as sent and inflated
	maxSamples = 64 << 20 // of all bodies that await inspection
)

// A room bounds the memory of all samples.
type room struct{ used atomic.Int64 }

// A sample is a copy of a body's start. The call fills it, and the pipeline takes it.
type sample struct {
	room    *room
	packing inspect.Packing

	mu     sync.Mutex
	data   []byte
	sealed bool // nothing more will be added
	early  bool // the pipeline has looked at it before that, and may not come back

	refused atomic.Bool // it was cut short for lack of room
}

func (r *room) sample(h http.Header) *sample { return &sample{room: r, packing: inspect.PackingOf(h)} }

func (s *sample) add(p []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sealed || len(p) == 0 {
		return
	}
	p = p[:min(len(p), maxBody-len(s.data))]
	if s.room.used.Add(int64(len(p))) > maxSamples {
		s.room.used.Add(-int64(len(p)))
		s.refused.Store(true)
		s.sealed = true
		return
	}
	s.data = append(s.data, p...)
	s.sealed = len(s.data) == maxBody
}

func (s *sample) seal() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sealed = true
}

func (s *sample) isSealed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sealed
}

// look is take for a sample that is sealed. Of another it returns what there is so far, and
// reports that the sample goes on.
func (s *sample) look() (data []byte, early bool) {
	s.mu.Lock()
	data, early, s.early = s.data, !s.sealed, !s.sealed
	s.mu.Unlock()
	if early {
		return data, true
	}
	return s.take(), false
}

// abandon seals a request's sample whose response will not be inspected.
func (s *sample) abandon() {
	s.mu.Lock()
	early := s.early
	s.sealed = true
	s.mu.Unlock()
	if early {
		s.take()
	}
}

// take empties the sample for good, and frees its room.
func (s *sample) take() (data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	data, s.data, s.sealed = s.data, nil, true
	s.room.used.Add(-int64(len(data)))
	return data
}

// A watchedBody fills a sample as it is read.
type watchedBody struct {
	io.ReadCloser
	sample *sample
	atEnd  func() // not called for a body that breaks off
	ended  atomic.Bool
}

func (b *watchedBody) Read(p []byte) (int, error) {
	if b.ended.Load() {
		// The transport reads once more after a request's end. The response may have begun by then,
		// for which net/http closes the request's body; the error would cut the response off.
		return 0, io.EOF
	}
	n, err := b.ReadCloser.Read(p)
	b.sample.add(p[:n])
	if err == io.EOF && !b.ended.Swap(true) {
		b.atEnd()
	}
	return n, err
}
