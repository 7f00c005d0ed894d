// Package browsertest reads cepbench's pages in a real browser.
package browsertest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"cepbench/internal/testkit/testenv"
)

// A Browser is headless Chromium, with the requests and errors of its page.
type Browser struct {
	t    *testing.T
	ctx  context.Context
	kept int // pictures

	mu                   sync.Mutex
	requests, complaints []string
}

// Start starts a browser that can reach only loopback, and ends with the test.
func Start(t *testing.T) *Browser {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Tool(t, "chromium")), chromedp.DisableGPU, chromedp.WSURLReadTimeout(5*time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium will not start as root otherwise
	)...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := &Browser{t: t, ctx: ctx}
	b.must(chromedp.Listen(ctx, b.note))
	return b
}

func (b *Browser) note(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(e.Request.URL, "data:") {
			b.requests = append(b.requests, e.Request.URL)
		}
	case *runtime.EventExceptionThrown:
		b.complaints = append(b.complaints, e.ExceptionDetails.Text+" "+e.ExceptionDetails.Exception.Description)
	case *runtime.EventConsoleAPICalled:
		b.complaints = append(b.complaints, "console."+string(e.Type))
	case *log.EventEntryAdded:
		b.complaints = append(b.complaints, e.Entry.Text)
	}
}

// Heard returns what has been noted since the last call.
func (b *Browser) Heard() (requests, complaints []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	requests, complaints = b.requests, b.complaints
	b.requests, b.complaints = nil, nil
	return requests, complaints
}

// Run runs an action that must succeed, and returns its value.
func Run[T any](b *Browser, action chromedp.Action[T]) T {
	b.t.Helper()
	v, err := chromedp.Run(b.ctx, action)
	b.must(err)
	return v
}

// Eval returns the value of a JavaScript expression, which may be a promise.
func Eval[T any](b *Browser, expression string) T {
	b.t.Helper()
	return Run(b, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Until waits for a JavaScript expression to be true.
func (b *Browser) Until(expression string) {
	b.t.Helper()
	Eval[bool](b, "(async () => { while (!("+expression+")) await new Promise((done) => setTimeout(done, 50)); return true; })()")
}

// Open visits an address, or a file's absolute path.
func (b *Browser) Open(address string) View {
	b.t.Helper()
	if filepath.IsAbs(address) {
		address = "file://" + address
	}
	return b.Visit(chromedp.Navigate(address))
}

// Follow clicks a link or a button, and visits the page that it leads to.
func (b *Browser) Follow(selector string) View {
	b.t.Helper()
	return b.Visit(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.RunResponse(ctx, chromedp.Click(chromedp.CSS(selector)))
		return err
	}))
}

// Visit reads the page that action leads to, on a phone and then on a desktop, and returns
// what the desktop shows. The page must ask for no other address and log no error. On both
// screens it must draw all its charts, and need no scrolling sideways.
func (b *Browser) Visit(action chromedp.Action[chromedp.Void]) View {
	b.t.Helper()
	b.Heard()
	Run(b, action)
	b.read("phone", 390, 844)
	v := b.read("desktop", 1280, 900)
	if requests, complaints := b.Heard(); len(slices.Compact(requests)) != 1 || complaints != nil {
		b.t.Fatalf("requests %q\ncomplaints %q", requests, complaints)
	}
	return v
}

func (b *Browser) read(screen string, width, height int64) View {
	b.t.Helper()
	Run(b, chromedp.EmulateViewport(width, height))
	v := Eval[View](b, readView)
	if v.Injected > 0 || len(v.Overflow) > 0 {
		b.t.Errorf("on a %s: %d injected elements; too wide: %q", screen, v.Injected, v.Overflow)
	}
	for _, c := range v.Charts {
		if !c.Inked || c.TicksCollide {
			b.t.Errorf("on a %s, the chart %q is blank, or its ticks %q collide", screen, c.Title, c.Ticks)
		}
	}
	if os.Getenv(keepVariable) != "" {
		b.keep(screen+".png", Run(b, chromedp.FullScreenshot(100)))
	}
	return v
}

// keepVariable names a folder for a picture of each page that the tests visit or print.
const keepVariable = "CEPBENCH_TEST_PICTURES"

func (b *Browser) keep(suffix string, data []byte) {
	if dir := os.Getenv(keepVariable); dir != "" {
		b.kept++
		b.must(os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%02d.%s", filepath.Base(b.t.Name()), b.kept, suffix)), data, 0o600))
	}
}

func (b *Browser) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}
