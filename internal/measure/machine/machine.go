// Package machine describes the bench's own host, and what else it is busy with.
package machine

import (
	"os"
	"runtime"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/mem"

	"cepbench/evaluator/record"
	"cepbench/internal/base/usage"
)

// Describe leaves empty what the system does not tell.
func Describe() record.Machine {
	m := record.Machine{OS: runtime.GOOS, Arch: runtime.GOARCH, Cores: runtime.NumCPU(), Go: runtime.Version()}
	m.Host, _ = os.Hostname()
	if processors, err := cpu.Info(); err == nil && len(processors) > 0 {
		m.CPU = processors[0].ModelName
	}
	if memory, err := mem.VirtualMemory(); err == nil {
		m.MemoryBytes = int64(memory.Total)
	}
	return m
}

// A Load is CPU time so far, summed over the cores.
type Load struct {
	Bench  time.Duration // this process
	Busy   time.Duration // every process, and the kernel
	Stolen time.Duration // taken by the hypervisor for other guests
}

// ReadLoad reports false where the system does not tell.
func ReadLoad() (Load, bool) {
	own, err := usage.OwnCPU()
	times, _ := cpu.Times(false)
	if err != nil || len(times) == 0 {
		return Load{}, false
	}
	t := times[0]
	seconds := func(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
	return Load{Bench: own, Busy: seconds(t.User + t.Nice + t.System + t.Irq + t.Softirq), Stolen: seconds(t.Steal)}, true
}
