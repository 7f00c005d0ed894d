//go:build !linux

package machine

import "errors"

// CheckCores reports that pinning needs Linux.
func CheckCores([]int) error { return errors.New("pinning to cores needs Linux") }

// Pin reports that pinning needs Linux.
func Pin(cores []int) error { return CheckCores(cores) }
