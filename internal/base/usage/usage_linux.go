package usage

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// OwnCPU is the CPU time of this process alone. It comes from getrusage, because
// /proc counts in ticks of 10 ms, which is all that a lightly loaded engine uses in
// a second.
func OwnCPU() (time.Duration, error) { return rusage(unix.RUSAGE_SELF) }

func endedChildrenCPU() time.Duration {
	cpu, _ := rusage(unix.RUSAGE_CHILDREN)
	return cpu
}

// reapedCPU is the time of the children that a process has waited for. Without it a
// script's CPU time would fall whenever one of its commands ended.
func reapedCPU(pid int32) (cpu time.Duration) {
	const cutime, cstime, tick = 13, 14, 10 * time.Millisecond // see proc_pid_stat(5)
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= cstime {
		return 0 // it has ended
	}
	for _, field := range fields[cutime : cstime+1] {
		ticks, _ := strconv.ParseInt(field, 10, 64)
		cpu += time.Duration(ticks) * tick
	}
	return cpu
}

func rusage(who int) (time.Duration, error) {
	var u unix.Rusage
	err := unix.Getrusage(who, &u)
	return time.Duration(u.Utime.Nano() + u.Stime.Nano()), err
}

func mayHaveChildren() bool {
	var info unix.Siginfo
	return !errors.Is(unix.Waitid(unix.P_ALL, 0, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil), unix.ECHILD)
}
