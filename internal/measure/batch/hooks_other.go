//go:build !unix

package batch

import "os/exec"

// Without process groups, a time-out ends only the command itself.
func cancelAsGroup(*exec.Cmd) {}
