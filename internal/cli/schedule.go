package cli

import (
	"context"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"cepbench/engines"
	"cepbench/evaluator/summary"
	"cepbench/internal/base/errkind"
	"cepbench/internal/measure/batch"
)

const maxNext = 10_000

type scheduleFlags struct {
	measureFlags // only --json, --db, --reset and the evidence flags are registered
	next         int
}

func (a *app) scheduleCommand() *cobra.Command {
	f := &scheduleFlags{}
	cmd := &cobra.Command{
		Use:   "schedule FILE...",
		Short: "Run batches on their cron expressions, until stopped",
		Long: `Run batches on their cron expressions, until stopped.

Batches run one at a time. Every tick leaves a run in the database, also one that was
skipped, or missed while no scheduler ran. See docs/batches.md.

  scenarios: [latency, load]
  schedule: "30 2 * * *"
  time_zone: Europe/Madrid`,
		Example: "  cepbench schedule night.yaml --next 5\n  cepbench schedule night.yaml weekend.yaml",
		Args:    cobra.MinimumNArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.schedule(cmd.Context(), args, f) },
	}
	f.set = cmd.Flags()
	f.set.IntVar(&f.next, "next", 0, "list the next `N` runs, and start nothing")
	f.set.BoolVar(&f.asJSON, "json", false, "print JSON")
	f.set.StringVar(&f.db, "db", "", "SQLite `FILE` that keeps the runs (default each batch's own)")
	f.evidence.add(cmd)
	f.addReset(cmd)
	return cmd
}

func (a *app) schedule(ctx context.Context, files []string, f *scheduleFlags) error {
	if f.set.Changed("next") && (f.next < 1 || f.next > maxNext) {
		return errkind.BadInputf("--next takes a number from 1 to %d", maxNext)
	}
	r, err := a.batchRunner(batch.Options{Kinds: engines.Kinds(), DefaultEngine: engines.Default, DB: f.db}, &f.measureFlags)
	if err != nil {
		return err
	}
	if f.next == 0 {
		return r.Schedule(ctx, files)
	}
	now := time.Now()
	runs, err := r.NextRuns(ctx, files, now, f.next)
	if err != nil {
		return err
	}
	if f.asJSON {
		return a.printJSON(map[string]any{"runs": runs})
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "DUE\tIN\tBATCH")
	for _, r := range runs {
		fmt.Fprintf(table, "%s\t%v\t%s\n", r.Due.Format("Mon 2006-01-02 15:04:05 MST"), r.Due.Sub(now).Round(time.Second), summary.Printable(r.Batch))
	}
	return table.Flush()
}
