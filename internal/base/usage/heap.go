package usage

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// LiveHeap is this process's heap after the last garbage collection, or zero before the first.
// With collect it runs one now.
func LiveHeap(collect bool) int64 {
	if collect {
		runtime.GC()
	}
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

// RelaxCollector runs a garbage collection, and then allows about 32 MB of garbage between
// collections until restore is called. It is for work with a very small live heap. Go would
// otherwise collect every 4 MB, which at the bench's highest rate is every 20 messages and costs a
// fifth of the CPU.
func RelaxCollector() (restore func()) {
	const headroom, smallestHeap = 32 << 20, 4 << 20
	debug.SetGCPercent(int(max(100*headroom/max(LiveHeap(true), smallestHeap), int64(usualPercent))))
	return func() { debug.SetGCPercent(usualPercent) }
}

// usualPercent is GOGC as the process began with it.
var usualPercent = func() int {
	sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64())
}()
