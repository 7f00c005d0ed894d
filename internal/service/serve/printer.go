package serve

import (
	"context"
	"io"
	"log/slog"

	"cepbench/internal/lang/resultfile"
	"cepbench/internal/lang/rule"
	"cepbench/internal/wire/contract"
)

// A printer writes results as JSON Lines. Like an ordinary subscriber it loses some when its
// reader falls behind, and holds up nobody.
type printer struct {
	log   *slog.Logger
	lines chan []byte
	done  chan struct{}
	lost  int64
}

func newPrinter(out io.Writer, log *slog.Logger) *printer {
	p := &printer{log: log, lines: make(chan []byte, 65_536), done: make(chan struct{})}
	go func() {
		defer close(p.done)
		var err error
		for line := range p.lines {
			if err != nil {
				continue
			}
			if _, err = out.Write(line); err != nil {
				log.Error("results are no longer printed", "error", err)
			}
		}
	}()
	return p
}

func (p *printer) add(r *rule.Rule, result *contract.Result) {
	select {
	case p.lines <- append(resultfile.Append(nil, r, &result.Result), '\n'):
	default:
		if p.lost++; p.lost == 1 {
			p.log.Warn("stdout is behind, so some results are not printed")
		}
	}
}

// close follows the last add.
func (p *printer) close(ctx context.Context) {
	close(p.lines)
	select {
	case <-p.done:
	case <-ctx.Done():
	}
	if lost := p.lost + int64(len(p.lines)); lost > 0 {
		p.log.Warn("some results were not printed", "results", lost)
	}
}
