//go:build linux

package cli_test

import (
	"bufio"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"cepbench/cepws"
	"cepbench/cepws/client"
	"cepbench/internal/testkit/clitest"
	"cepbench/internal/wire/contract"
)

func TestHostExecRefusals(t *testing.T) {
	clitest.Run(t, "host").Want(t, 2, "--exec")
	clitest.Run(t, "host", "--exec", "python3", "engine.py").Want(t, 2, "in quotes")
	clitest.Run(t, "host", "--exec", "echo hello").Want(t, 1, "`hello`", "stderr")
	clitest.Run(t, "host", "--exec", "exit 7").Want(t, 1, "exit status 7")
}

// The program's work is done by a child that has ended when GetStats is asked.
func TestHostExecCountsAndStopsChildren(t *testing.T) {
	const burnOneSecond = `sh -c 'ulimit -t 1; while :; do :; done' 2>/dev/null`
	cmd := clitest.Command(t, "host", "--exec",
		`sleep 600 & while read -r line; do case $line in *events*) `+burnOneSecond+`;; esac; echo '{"done":true}'; done`)
	output, theirs, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	cmd.Stdout, cmd.Stderr = theirs, theirs
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	theirs.Close()
	_ = output.SetReadDeadline(time.Now().Add(3 * time.Minute))
	line, _ := bufio.NewReader(output).ReadString('\n')
	client, err := client.New(strings.TrimSpace(strings.TrimPrefix(line, "listening on")), "")
	if err != nil {
		t.Fatal(line, err)
	}
	defer client.Close()
	cpu := func() time.Duration {
		stats, err := client.GetStats(t.Context(), true)
		if err != nil || stats.HeapBytes != nil {
			t.Fatalf("%+v, %v", stats, err)
		}
		return time.Duration(*stats.CPUMicros) * time.Microsecond
	}
	before := cpu()
	if _, err := client.Publish(t.Context(), &contract.Publish{CompleteThrough: cepws.NoTime}); err != nil {
		t.Fatal(err)
	}
	busy := cpu()
	time.Sleep(time.Second)
	if idle := cpu(); busy-before < 800*time.Millisecond || idle < busy || idle-busy > 400*time.Millisecond {
		t.Errorf("CPU time: %v while busy, then %v while idle", busy-before, idle-busy)
	}

	_ = cmd.Process.Signal(syscall.SIGKILL)
	_ = cmd.Wait()
	if _, err := io.ReadAll(output); err != nil {
		t.Errorf("a child still holds the output open: %v", err)
	}
}
