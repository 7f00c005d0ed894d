//go:build linux || darwin

package scratch

import (
	"errors"
	"math"
	"testing"
)

func TestWritingStopsBeforeTheDiskIsFull(t *testing.T) {
	defer func(before uint64) { reserveBytes = before }(reserveBytes)
	var f File
	defer f.Close()
	block := make([]byte, tailBytes)
	for range 2 {
		if _, err := f.Write(block); err != nil {
			t.Fatal(err)
		}
	}
	reserveBytes = math.MaxUint64
	if _, err := f.Write(block); !errors.Is(err, ErrFull) || f.onDisk != tailBytes {
		t.Errorf("got %v, with %d bytes on disk", err, f.onDisk)
	}
}
