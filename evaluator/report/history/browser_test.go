package history_test

import (
	"context"
	"os"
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

// A browser is headless Chromium, with what its page asked for and complained of.
type browser struct {
	t   *testing.T
	ctx context.Context

	mu                   sync.Mutex
	requests, complaints []string
}

func startBrowser(t *testing.T) *browser {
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
	b := &browser{t: t, ctx: ctx}
	must(t, chromedp.Listen(ctx, b.note))
	return b
}

func (b *browser) note(event any) {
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

// heard returns what has been noted since the last call.
func (b *browser) heard() (requests, complaints []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	requests, complaints = b.requests, b.complaints
	b.requests, b.complaints = nil, nil
	return requests, complaints
}

// A view is what a page shows.
type view struct {
	Text     string
	Rows     []string // of all tables, with cells joined by |
	Charts   []drawnChart
	Injected int // elements that only a hostile label could have made
	Overflow bool
}

type drawnChart struct {
	Title  string
	Inked  bool // it has pixels in the colour of an engine or a result
	Series []struct {
		Name, Colour string
		Values       []*float64
		Shapes       []string
	}
}

const readView = `(async () => {
	document.querySelectorAll("details").forEach((d) => { d.open = true; });
	const canvases = [...document.querySelectorAll("canvas")];
	for (let i = 0; i < 600 && !canvases.every((c) => Chart.getChart(c)); i++) await new Promise((done) => setTimeout(done, 50));
	return {
		Text: document.body.innerText,
		Rows: [...document.querySelectorAll("tr")].map((tr) => [...tr.cells].map((td) => td.textContent).join("|")),
		Injected: document.querySelectorAll("img, iframe").length + (window.injected ? 1 : 0),
		Overflow: document.documentElement.scrollWidth > innerWidth,
		Charts: canvases.map((canvas) => {
			const chart = Chart.getChart(canvas), {left, top, width, height} = chart.chartArea;
			const pixels = canvas.getContext("2d").getImageData(left, top, width, height).data;
			let inked = false;
			for (let i = 0; i < pixels.length && !inked; i += 4) inked = pixels[i + 3] > 50 && Math.abs(pixels[i] - pixels[i + 2]) > 35;
			return {Title: canvas.ariaLabel, Inked: inked, Series: chart.data.datasets.map((d, i) => ({
				Name: d.label, Colour: String(d.borderColor), Values: d.data.map((v) => Array.isArray(v) ? null : v?.x === undefined ? v : v.y),
				Shapes: chart.getDatasetMeta(i).data.map((point) => String(point.options.pointStyle)),
			}))};
		}),
	};
})()`

// visit reads the page that action leads to, which must ask for nothing else, complain of
// nothing, fit the window and draw all its charts.
func (b *browser) visit(action chromedp.Action[chromedp.Void]) view {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, action))
	v, err := chromedp.Run(b.ctx, chromedp.Evaluate[view](readView, chromedp.EvalAwaitPromise))
	requests, complaints := b.heard()
	if err != nil || len(requests) != 1 || complaints != nil {
		b.t.Fatalf("error %v\nrequests %q\ncomplaints %q", err, requests, complaints)
	}
	if v.Injected > 0 || v.Overflow {
		b.t.Errorf("%s: %d injected elements; wider than the window: %v", requests[0], v.Injected, v.Overflow)
	}
	for _, c := range v.Charts {
		if !c.Inked {
			b.t.Errorf("%s: the chart %q is blank", requests[0], c.Title)
		}
	}
	return v
}

func (v view) want(t *testing.T, texts ...string) {
	t.Helper()
	all := v.Text + "\n" + strings.Join(v.Rows, "\n")
	for _, text := range texts {
		if !strings.Contains(all, text) {
			t.Errorf("the page lacks %q:\n%s", text, all)
		}
	}
}

func (v view) chart(t *testing.T, title string) drawnChart {
	t.Helper()
	for _, c := range v.Charts {
		if c.Title == title {
			return c
		}
	}
	t.Fatalf("no chart is called %q", title)
	return drawnChart{}
}
