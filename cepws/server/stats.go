package server

import (
	"net/http"
	"time"

	"cepbench/cepws"
	"cepbench/internal/base/usage"
	"cepbench/internal/wire/contract"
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
		if live := usage.LiveHeap(in.Collect); live > 0 {
			out.HeapBytes = &live
		}
	}
	return out, nil
}
