// Package testenv finds what tests need from the machine, and decides when they are skipped.
//
// With -short, as in `scripts/test quick`, a test that asks for anything here is skipped.
// Otherwise a test is skipped only if it lacks something, and with CI set it fails instead,
// because there a skip would hide a gap.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Slow leaves a test out of the quick loop. It is for a test that starts a JVM or takes seconds.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("not one of the quick tests")
	}
}

// Namespaces must come first in a test that makes namespaces. It skips the test if
// scripts/test has found that it runs without root and outside CI.
func Namespaces(t testing.TB) {
	t.Helper()
	Slow(t)
	if os.Getenv("CEPBENCH_TEST_NO_ROOT") != "" {
		t.Skip("namespaces need root")
	}
}

// Unavailable skips the test, or fails it when CI is set.
func Unavailable(t testing.TB, reason string) {
	t.Helper()
	Slow(t)
	if os.Getenv("CI") != "" {
		t.Fatalf("%s, and CI skips nothing (scripts/test sets it up)", reason)
	}
	t.Skip(reason)
}

// Tool returns the path of a program.
func Tool(t testing.TB, name string) string {
	t.Helper()
	Slow(t)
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
