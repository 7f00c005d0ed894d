// Package activity lets long work tell the user how far it has come. The context carries
// the writer, so the functions between the command line and the work need not know of it.
package activity

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"
)

// Work that ends within quiet prints nothing. After that, a line comes at each interval.
const (
	quiet    = 3 * time.Second
	interval = 5 * time.Second
)

type key struct{}

type printer struct {
	mu  sync.Mutex
	w   io.Writer
	due time.Time // of the next line; zero before the first report
}

// To returns a context whose reports are written to w.
func To(ctx context.Context, w io.Writer) context.Context {
	return context.WithValue(ctx, key{}, &printer{w: w})
}

// Report says that a stage has done part of a total, which is zero if it is not known. It
// is cheap enough for every few hundred events. It returns the context's error, since long
// work must check that just as often.
func Report(ctx context.Context, stage string, done, total int64) error {
	p, _ := ctx.Value(key{}).(*printer)
	if p == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if p.due.IsZero() {
		p.due = now.Add(quiet)
	}
	if now.Before(p.due) {
		return nil
	}
	p.due = now.Add(interval)
	if total > 0 {
		fmt.Fprintf(p.w, "%s: %d%%\n", stage, min(100*done/total, 100))
	} else {
		fmt.Fprintf(p.w, "%s: %d so far\n", stage, done)
	}
	return nil
}
