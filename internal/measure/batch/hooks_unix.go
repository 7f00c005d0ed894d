//go:build unix

package batch

import (
	"os/exec"
	"syscall"
)

// cancelAsGroup makes a timeout end the command's children too.
func cancelAsGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
