//go:build !cgo

package store

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestWithoutCgo(t *testing.T) {
	if _, err := Open(filepath.Join(t.TempDir(), "test.db")); err == nil || !strings.Contains(err.Error(), "CGO_ENABLED=0") {
		t.Errorf("got %v", err)
	}
}
