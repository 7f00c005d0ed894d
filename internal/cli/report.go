package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"cepbench/evaluator/report"
	"cepbench/evaluator/report/document"
	"cepbench/evaluator/report/history"
	"cepbench/evaluator/runs"
	"cepbench/evaluator/store"
	"cepbench/internal/base/errkind"
	"cepbench/internal/wire/contract"
	"cepbench/internal/wire/listen"
)

type reportFlags struct {
	outputFlags
	baselineFlags
	source      runs.Source
	list, serve bool
	listen      string
}

func (a *app) reportCommand() *cobra.Command {
	f := &reportFlags{}
	cmd := &cobra.Command{
		Use:   "report [RUN]",
		Short: "Show or export a stored run, or browse them all",
		Long: `Show or export a stored run, or browse them all.

RUN is an ID, the start of one, a label, "latest" (the default), or a file that --json wrote.
The exit code is 0 whatever the run found.`,
		Example: `  cepbench report
  cepbench report --list
  cepbench report nightly --format html -o nightly.html
  cepbench report --baseline main.json -o junit.xml
  cepbench report --serve`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			defer f.source.Close()
			switch {
			case len(args) > 0 && (f.list || f.serve):
				return errkind.BadInput(errors.New("--list and --serve show all runs, and take no RUN"))
			case f.listen != "" && !f.serve:
				return errkind.BadInput(errors.New("--listen goes with --serve"))
			case f.serve:
				return a.serveHistory(cmd.Context(), f)
			case f.list:
				return a.listRuns(f)
			}
			return a.report(append(args, store.Latest)[0], f)
		},
	}
	addSourceFlag(cmd, &f.source)
	f.outputFlags.add(cmd, false)
	f.baselineFlags.add(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.list, "list", false, "list the stored runs, the newest first")
	flags.BoolVar(&f.serve, "serve", false, "serve the stored runs to a browser")
	flags.StringVar(&f.listen, "listen", "", "`HOST:PORT` for --serve (default a free port on loopback)")
	for _, name := range []string{"format", "output", "baseline"} {
		cmd.MarkFlagsMutuallyExclusive("list", "serve", name)
	}
	cmd.MarkFlagsMutuallyExclusive("serve", "json")
	return cmd
}

func (a *app) report(name string, f *reportFlags) error {
	format, err := f.format(f.baseline != "")
	if err != nil {
		return err
	}
	run, err := f.source.Load(name)
	if err != nil {
		return err
	}
	baseline, err := f.loadBaseline(f.source.Path)
	if err != nil {
		return err
	}
	d := document.Document{Run: run, Comparison: baseline.Compare(run)}
	if format.Name == document.HTML.Name {
		if d.Floor, err = f.source.Calibration(run); err != nil {
			return err
		}
		if out, ok := a.stdout.(*os.File); ok && f.path == "" && term.IsTerminal(int(out.Fd())) {
			f.path = document.PagePath(f.source.Path, run.ID)
		}
	}
	return a.deliver(d, format, f.path, f.source.Path, name, f.baseline)
}

func (a *app) listRuns(f *reportFlags) error {
	db, err := f.source.Open()
	if err != nil {
		return err
	}
	entries, err := db.List()
	if err != nil {
		return err
	}
	if f.asJSON {
		return a.printJSON(map[string]any{"runs": entries})
	}
	return report.List(a.stdout, entries)
}

func (a *app) serveHistory(ctx context.Context, f *reportFlags) error {
	db, err := f.source.Open()
	if err != nil {
		return err
	}
	server, err := listen.Start(listen.Options{Address: f.listen, Token: os.Getenv(contract.EnvToken)}, history.Handler(db))
	if err != nil {
		return errkind.BadInput(err)
	}
	defer server.Shutdown(time.Second)
	fmt.Fprintln(a.stdout, server.URL+"/")
	fmt.Fprintf(a.stderr, "serving %s; Ctrl-C ends it\n", db.Path())
	<-ctx.Done()
	return nil
}

func addSourceFlag(cmd *cobra.Command, source *runs.Source) {
	cmd.Flags().StringVar(&source.Path, "db", "cepbench.db", "SQLite `FILE` that keeps the runs")
}
