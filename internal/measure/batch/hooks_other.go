//go:build !unix

package batch

import "os/exec"

// Without process groups, a timeout ends only the command itself.
func cancelAsGroup(*exec.Cmd) {}
