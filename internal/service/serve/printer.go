package serve

import (
	"context"
	"io"
	"log/slog"

	"cepbench/internal/base/dropqueue"
	"cepbench/internal/lang/resultfile"
	"cepbench/internal/lang/rule"
	"cepbench/internal/wire/contract"
)

// A printer writes results as JSON Lines. Like an ordinary subscriber, it drops results when its
// reader falls behind, so that it never blocks the service.
type printer struct {
	log    *slog.Logger
	lines  *dropqueue.Queue[[]byte]
	warned bool // that results are being dropped
}

func newPrinter(out io.Writer, log *slog.Logger) *printer {
	p := &printer{log: log, lines: dropqueue.New[[]byte](65_536)}
	p.lines.Start(func() { p.writeLines(out) })
	return p
}

// writeLines logs the first write error, and discards every line after it.
func (p *printer) writeLines(out io.Writer) {
	for line, ok := p.lines.Take(); ok; line, ok = p.lines.Take() {
		if _, err := out.Write(line); err != nil {
			p.log.Error("results are no longer printed", "error", err)
			out = io.Discard
		}
		p.lines.Settle(1, 0)
	}
}

func (p *printer) add(r *rule.Rule, result *contract.Result) {
	line := append(resultfile.Append(nil, r, &result.Result), '\n')
	if !p.lines.Put(line) && !p.warned {
		p.warned = true
		p.log.Warn("stdout is behind, so some results are not printed")
	}
}

// close prints the waiting results until ctx ends, and logs how many were lost.
func (p *printer) close(ctx context.Context) {
	_ = p.lines.Close(ctx) // a timeout shows in Lost
	if lost := p.lines.Lost(); lost > 0 {
		p.log.Warn("some results were not printed", "results", lost)
	}
}
