package machine

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"
)

// CheckCores reports a core that this process may not use.
func CheckCores(cores []int) error {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return err
	}
	for _, core := range cores {
		if core < 0 || !allowed.IsSet(core) {
			return fmt.Errorf("there is no core %d to use here; cores count from 0, and this process may use %d", core, allowed.Count())
		}
	}
	return nil
}

// Pin keeps this process, and the processes that it starts, on the given cores.
func Pin(cores []int) error {
	var set unix.CPUSet
	for _, core := range cores {
		set.Set(core)
	}
	// Affinity belongs to a thread. The second pass catches those begun during the first.
	for range 2 {
		threads, err := os.ReadDir("/proc/self/task")
		if err != nil {
			return err
		}
		for _, thread := range threads {
			id, _ := strconv.Atoi(thread.Name())
			if err := unix.SchedSetaffinity(id, &set); err != nil && !errors.Is(err, unix.ESRCH) {
				return fmt.Errorf("pinning to the cores %v: %w", cores, err)
			}
		}
	}
	runtime.GOMAXPROCS(set.Count())
	return nil
}
