package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"cepbench/engines/catalog"
	"cepbench/internal/base/errkind"
	"cepbench/internal/lang/sequencer"
)

// replayFlags say how apply and diff take late events, and how many results they allow.
type replayFlags struct {
	lateness, late string
	maxResults     int64
}

func (f *replayFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.lateness, "lateness", "", "take events in their own order, with a watermark this `TIME` behind the highest time so far")
	flags.StringVar(&f.late, "late", "", "`POLICY` for events before the watermark: drop (default), or now to take them at the watermark")
	flags.Int64Var(&f.maxResults, "max-results", 0, "most results, `N`, that one rule may give (default 2,000,000 plus 10 for each event)")
}

// order checks the flags. It returns nil without --lateness.
func (f *replayFlags) order() (order *sequencer.Policy, problems error) {
	note := func(flag string, err error) {
		if err != nil {
			problems = errors.Join(problems, errkind.BadInputf("%s: %w", flag, err))
		}
	}
	var err error
	if f.lateness != "" {
		order = &sequencer.Policy{Late: sequencer.Drop}
		order.Lateness, err = sequencer.ParseLateness(f.lateness)
		note("--lateness", err)
	}
	if f.late != "" && order == nil {
		note("--late", errors.New("it needs --lateness; plain arrival order is --lateness 0s --late now"))
	} else if f.late != "" {
		order.Late, err = sequencer.ParseLate(f.late)
		note("--late", err)
	}
	if f.maxResults < 0 {
		note("--max-results", errors.New("it is negative"))
	}
	return order, problems
}

// asArrived reports whether any of the targets takes events in order of arrival. It notes
// each that has its own policy in place of the command's.
func (a *app) asArrived(order *sequencer.Policy, targets ...*catalog.Target) (found bool) {
	for _, t := range targets {
		own := t.OrderOr(order)
		if order != nil && *own != *order {
			fmt.Fprintf(a.stderr, "note: %s keeps what the engines file gives it: %v\n", t.Name, own)
		}
		found = found || own != nil
	}
	return found
}
