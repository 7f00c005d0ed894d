//go:build cgo

package store

import (
	"errors"

	"github.com/mattn/go-sqlite3"
)

func checkDriver() error { return nil }

func isBusy(err error) bool {
	var e sqlite3.Error
	return errors.As(err, &e) && e.Code == sqlite3.ErrBusy
}
