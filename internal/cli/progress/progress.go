// Package progress shows how a run proceeds: a bar on a terminal, plain lines elsewhere.
package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"cepbench/evaluator/record"
)

// A Display writes a line for each step that ends. Other text may be written to it too.
type Display struct {
	io.Writer
	total, done int

	// Only on a terminal.
	bars    *mpb.Progress
	bar     *mpb.Bar
	current atomic.Value // string
}

// New returns a display of total steps, or of an open number if total is zero. It must be
// closed before anything else is written to w.
func New(w io.Writer, total int) *Display {
	d := &Display{Writer: w, total: total}
	if f, ok := w.(*os.File); !ok || !term.IsTerminal(int(f.Fd())) {
		return d
	}
	d.current.Store("")
	// Redrawn seldom, because the terminal shares the machine with the measurement.
	d.bars = mpb.New(mpb.WithOutput(w), mpb.WithWidth(24), mpb.WithRefreshRate(time.Second))
	style := mpb.BarFillerBuilder(mpb.BarStyle())
	if total == 0 {
		style = mpb.SpinnerStyle().PositionLeft()
	}
	d.bar = d.bars.New(int64(total), style, mpb.BarRemoveOnComplete(), mpb.AppendDecorators(
		decor.Elapsed(decor.ET_STYLE_GO, decor.WCSyncSpaceR),
		decor.Any(func(decor.Statistics) string { return d.current.Load().(string) })))
	d.Writer = d.bars
	return d
}

func name(step *record.Step) string {
	text := fmt.Sprintf("%s, %s, %s", step.Scenario, step.Name, step.Engine)
	if step.Repeat > 1 {
		text += fmt.Sprintf(", repeat %d", step.Repeat)
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// Started names the step beside the bar.
func (d *Display) Started(step *record.Step) { d.current.Store(name(step)) }

// Done writes the step's line.
func (d *Display) Done(step *record.Step) {
	d.done++
	count := fmt.Sprint(d.done)
	if d.total > 0 {
		count += fmt.Sprintf("/%d", d.total)
	}
	outcome := string(step.Verdict)
	if step.NotHeld != "" {
		reason, _, _ := strings.Cut(step.NotHeld, "\n")
		outcome = "not held: " + reason
	}
	fmt.Fprintf(d, "[%s] %s: %s\n", count, name(step), outcome)
	if d.bar != nil {
		d.bar.Increment()
	}
}

// Close removes the bar.
func (d *Display) Close() {
	if d.bar != nil {
		d.bar.Abort(true)
		d.bars.Wait()
	}
}
