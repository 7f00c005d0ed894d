//go:build unix

package lock_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"cepbench/internal/measure/lock"
	"cepbench/internal/testkit/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startUntil returns the rest of a command's progress, once a line of it holds text.
func startUntil(t *testing.T, cmd *exec.Cmd, text string) io.Reader {
	t.Helper()
	pipe, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	lines := bufio.NewReader(pipe)
	for line := ""; !strings.Contains(line, text); {
		if line, err = lines.ReadString('\n'); err != nil {
			t.Fatalf("%v never said %q", cmd.Args, text)
		}
	}
	return lines
}

func TestEveryMeasurementWaitsUntilTheHolderIsKilled(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv(lock.Env, filepath.Join(dir, "lock"))
	must(t, os.WriteFile("short.yaml", []byte("source: exchanges\nrate: 200\nprime: 0s\nwarmup: 0s\nduration: 200ms\nlag_limit: 1m\ndrain: 1m"), 0o644))
	must(t, os.WriteFile("b.yaml", []byte("scenarios: short.yaml\nschedule: '@every 1s'"), 0o644))
	holder := clitest.Command(t, "batch", "b.yaml", "--duration", "10m")
	startUntil(t, holder, "1 step")
	named := fmt.Sprintf("cepbench batch, process %d of user", holder.Process.Pid)

	for _, args := range [][]string{{"run", "short.yaml"}, {"batch", "b.yaml"}, {"calibrate"}, {"capacity", "passthrough"}} {
		clitest.Run(t, append(args, "--wait", "0")...).Want(t, 3, "gave up", named)
	}
	scheduler := clitest.Command(t, "schedule", "b.yaml", "--wait", "10ms")
	startUntil(t, scheduler, "gave up")
	must(t, scheduler.Process.Signal(syscall.SIGTERM))
	must(t, scheduler.Wait())
	clitest.Run(t, "report", "--list").Want(t, 0, "gave up after --wait 10ms")

	waiter := clitest.Command(t, "run", "short.yaml")
	progress := startUntil(t, waiter, named)
	must(t, holder.Process.Kill())
	_ = holder.Wait()
	if rest, _ := io.ReadAll(progress); waiter.Wait() != nil {
		t.Errorf("%v\n%s", waiter.ProcessState, rest)
	}
}

func TestTheFileIsOpenToAllUsersAndOneOfTheUsersOwnIsKept(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	made, own := filepath.Join(t.TempDir(), "lock"), filepath.Join(t.TempDir(), "notes")
	must(t, os.WriteFile(own, []byte("mine"), 0o600))
	over, cancel := context.WithCancel(t.Context())
	cancel()
	for _, path := range []string{made, own, made} {
		release, err := lock.Take(over, path, "first", io.Discard)
		must(t, err)
		if _, err := lock.Take(over, path, "second", io.Discard); err == nil {
			t.Errorf("%s was taken twice", path)
		}
		release()
	}
	if info, _ := os.Stat(made); info.Mode() != 0o666 {
		t.Errorf("its mode is %v", info.Mode())
	}
	if text, _ := os.ReadFile(own); string(text) != "mine" {
		t.Errorf("the user's file now holds %q", text)
	}
	for _, path := range []string{t.TempDir(), filepath.Join(t.TempDir(), "absent", "lock")} {
		if _, err := lock.Take(over, path, "", io.Discard); err == nil || !strings.Contains(err.Error(), lock.Env) {
			t.Errorf("%s gives %v", path, err)
		}
	}
}
