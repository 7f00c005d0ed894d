//go:build !linux

package machine

import "errors"

// CheckCores reports that pinning is not to be had.
func CheckCores([]int) error { return errors.New("pinning to cores needs Linux") }

// Pin reports that pinning is not to be had.
func Pin(cores []int) error { return CheckCores(cores) }
