package vm

import (
	"os/exec"
	"sync"
)

// StartTied starts cmd so that neither it nor its descendants outlive this process.
// kill ends them all at once, and may be called more than once. The caller waits for
// cmd.
func StartTied(cmd *exec.Cmd) (kill func(), err error) {
	g, err := startInGroup(cmd)
	if err != nil {
		return nil, err
	}
	return sync.OnceFunc(g.kill), nil
}
