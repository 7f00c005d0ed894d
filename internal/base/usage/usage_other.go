//go:build !linux

package usage

import (
	"os"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// OwnCPU is the CPU time of this process alone.
func OwnCPU() (time.Duration, error) {
	times, err := (&process.Process{Pid: int32(os.Getpid())}).Times()
	if err != nil {
		return 0, err
	}
	return seconds(times.User + times.System), nil
}

func endedChildrenCPU() time.Duration { return 0 }

func reapedCPU(int32) time.Duration { return 0 }

func mayHaveChildren() bool { return true }
