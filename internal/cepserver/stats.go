package cepserver

import (
	"net/http"
	"runtime"
	"runtime/metrics"
	"time"

	"cepbench/cepws"
	"cepbench/internal/contract"
	"cepbench/internal/usage"
)

func (s *Server) getStats(_ *http.Request, in *contract.GetStats) (*contract.Stats, error) {
	now := s.current.Load()
	out := &contract.Stats{
		EventsIn: now.eventsIn.Load(), EventsLate: now.eventsLate.Load(), ResultsOut: now.resultsOut.Load(),
		Clock: s.clock(time.Now()),
	}
	out.ResultsUndelivered, out.ResultsLost = s.hub.Counts()
	if shedder, ok := now.engine.(cepws.Shedder); ok {
		out.EventsShed = shedder.Shed()
	}
	tree, err := usage.Tree()
	if err == nil {
		out.CPUMicros, out.RSSBytes = new(tree.CPU.Microseconds()), &tree.RSS
	}
	// An engine that runs in a child process keeps its state in a heap that we
	// cannot see, and ours would pass for it.
	if tree.Descendants == 0 {
		out.HeapBytes = liveHeap(in.Collect)
	}
	return out, nil
}

// liveHeap is nil before the first garbage collection.
func liveHeap(collect bool) *int64 {
	if collect {
		runtime.GC()
	}
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	if live := int64(sample[0].Value.Uint64()); live > 0 {
		return &live
	}
	return nil
}
