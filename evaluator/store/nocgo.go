//go:build !cgo

package store

import "errors"

func checkDriver() error {
	return errors.New("this cepbench was built with CGO_ENABLED=0, so it has no SQLite: install a C compiler, and build it again with CGO_ENABLED=1")
}

func isFull(error) bool { return false }

func isBusy(error) bool { return false }
