package vagrant

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Installers put Vagrant and VirtualBox here, and cron's PATH has none of these.
var usualFolders = []string{"/usr/local/bin", "/opt/homebrew/bin", "/opt/vagrant/bin"}

// FindProgram returns the absolute path of vagrant.
func FindProgram(name string) (string, error) {
	candidates := []string{name}
	if filepath.Base(name) == name {
		for _, folder := range usualFolders {
			candidates = append(candidates, filepath.Join(folder, name))
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", fmt.Errorf("there is no program %s; install Vagrant and VirtualBox, or give vagrant's path as `program`", name)
}

// vagrant runs one command in the pair's folder, and returns what it printed.
func (p *Pair) vagrant(ctx context.Context, limit time.Duration, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it was not over after %v", limit))
	defer cancel()
	cmd := exec.CommandContext(ctx, p.Program, args...)
	cmd.Dir = p.Dir
	path := strings.Join(slices.Concat(filepath.SplitList(os.Getenv("PATH")), usualFolders), string(os.PathListSeparator))
	// VAGRANT_CWD and VAGRANT_VAGRANTFILE are set because the user's own values would select another
	// Vagrantfile.
	cmd.Env = append(cmd.Environ(), "PATH="+path, "VAGRANT_NO_COLOR=1", "VAGRANT_CHECKPOINT_DISABLE=1",
		"VAGRANT_CWD="+p.Dir, "VAGRANT_VAGRANTFILE=Vagrantfile")
	// Vagrant tidies up after an interrupt, and would leave a machine locked if it were killed.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 30*time.Second
	out, err := cmd.CombinedOutput()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) { // a VM's process may hold the pipe
		return string(out), nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	return "", fmt.Errorf("vagrant %s: %w\n%s", strings.Join(args[:min(len(args), 2)], " "), err, strings.Join(lines[max(len(lines)-20, 0):], "\n"))
}
