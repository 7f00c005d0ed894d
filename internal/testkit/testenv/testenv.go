// Package testenv finds what tests need from the machine. Without a tool a test
// is skipped, except where CI is set: there a skip would hide a gap, so it fails.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Unavailable skips the test, or fails it when CI is set.
func Unavailable(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s, and CI skips nothing (scripts/test sets it up)", reason)
	}
	t.Skip(reason)
}

// Tool returns the path of a program.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Unavailable(t, name+" is not installed")
	}
	return path
}

// Python returns an interpreter that can import the module.
func Python(t testing.TB, module string) string {
	t.Helper()
	python := Tool(t, "python3")
	if exec.Command(python, "-c", "import "+module).Run() != nil {
		Unavailable(t, "python3 cannot import "+module)
	}
	return python
}
