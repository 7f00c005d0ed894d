//go:build linux || darwin

package scratch

import (
	"os"
	"syscall"
)

func freeBytes(f *os.File) (free uint64, known bool) {
	var disk syscall.Statfs_t
	if syscall.Fstatfs(int(f.Fd()), &disk) != nil || disk.Blocks == 0 { // some file systems report no size
		return 0, false
	}
	return disk.Bavail * uint64(disk.Bsize), true
}
