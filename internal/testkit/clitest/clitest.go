// Package clitest lets tests use cepbench as a user would.
package clitest

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"cepbench/internal/cli"
	"cepbench/internal/measure/lock"
)

const asCepbench = "CEPBENCH_TEST_MAIN"

// Main is the TestMain of a package whose tests start a built-in engine or use
// Command. Both run this very executable, which must then act as cepbench.
func Main(m *testing.M) {
	if os.Getenv(asCepbench) != "" {
		os.Exit(cli.Process())
	}
	os.Setenv(asCepbench, "1")
	os.Setenv(lock.Env, lock.Off) // tests measure side by side
	os.Exit(m.Run())
}

// An Outcome is what a command line gave.
type Outcome struct {
	Code           int
	Stdout, Stderr string
}

// Run runs a command line in this process.
func Run(t testing.TB, args ...string) Outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	code := cli.Main(t.Context(), args, strings.NewReader(""), &stdout, &stderr)
	return Outcome{code, stdout.String(), stderr.String()}
}

// Want fails the test unless the exit code is code and the output holds each text.
func (o Outcome) Want(t testing.TB, code int, texts ...string) Outcome {
	t.Helper()
	if o.Code != code {
		t.Fatalf("exit code %d, want %d\n%s%s", o.Code, code, o.Stdout, o.Stderr)
	}
	for _, text := range texts {
		if !strings.Contains(o.Stdout+o.Stderr, text) {
			t.Fatalf("the output lacks %q:\n%s%s", text, o.Stdout, o.Stderr)
		}
	}
	return o
}

// Command returns cepbench as a process of its own, which is killed when the test ends.
func Command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return exec.CommandContext(t.Context(), self, args...)
}

// Start starts a command that ends with the test, and returns its stdout.
func Start(t testing.TB, cmd *exec.Cmd) io.ReadCloser {
	t.Helper()
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's end has killed it
	return pipe
}

// Listening returns the URL in a server's first line.
func Listening(t testing.TB, line string) string {
	t.Helper()
	url, ok := strings.CutPrefix(strings.TrimSpace(line), "listening on ")
	if !ok {
		t.Fatalf("the server printed %q, and not its address", line)
	}
	return url
}
