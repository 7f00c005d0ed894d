package usage

import (
	"errors"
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

func rusage(who int) (time.Duration, error) {
	var u unix.Rusage
	err := unix.Getrusage(who, &u)
	return time.Duration(u.Utime.Nano() + u.Stime.Nano()), err
}

func mayHaveChildren() bool {
	var info unix.Siginfo
	return !errors.Is(unix.Waitid(unix.P_ALL, 0, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil), unix.ECHILD)
}
