package errkind

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestTheOutermostMarkDecides(t *testing.T) {
	for name, c := range map[string]struct {
		err  error
		want Kind
	}{
		"unmarked":  {io.EOF, Bench},
		"wrapped":   {fmt.Errorf("reading: %w", BadInput(io.EOF)), Input},
		"joined":    {errors.Join(errors.New("first"), EngineFailed(io.EOF)), Engine},
		"overruled": {EngineFailed(BadInputf("refused: %w", io.EOF)), Engine},
		"cleared":   {BenchFailed(EngineFailed(io.EOF)), Bench},
	} {
		if got := Of(c.err); got != c.want || !errors.Is(c.err, io.EOF) {
			t.Errorf("%s: %v has the kind %d, want %d and the cause kept", name, c.err, got, c.want)
		}
	}
	if err := errors.Join(BadInput(nil), EngineFailed(nil), BenchFailed(nil)); err != nil {
		t.Errorf("marking no error gave %v", err)
	}
}
