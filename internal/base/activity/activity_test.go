package activity

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyLongWorkIsShown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		ctx, cancel := context.WithCancel(To(t.Context(), &out))
		for second := range int64(10) {
			_ = Report(ctx, "reading", second, 10)
			time.Sleep(time.Second)
		}
		time.Sleep(interval)
		_ = Report(ctx, "piping", 7, 0)
		time.Sleep(interval)
		cancel()
		err := Report(ctx, "too late", 1, 2)
		if want := "reading: 30%\nreading: 80%\npiping: 7 so far\n"; out.String() != want || !errors.Is(err, context.Canceled) {
			t.Errorf("got %q and %v", &out, err)
		}
	})
}
