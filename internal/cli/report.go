package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"cepbench/evaluator/record"
	"cepbench/evaluator/report"
	"cepbench/evaluator/report/export"
	"cepbench/evaluator/report/history"
	"cepbench/evaluator/store"
	"cepbench/internal/base/errkind"
	"cepbench/internal/wire/contract"
	"cepbench/internal/wire/listen"
)

type reportFlags struct {
	outputFlags
	baselineFlags
	runs        runSource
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
			defer f.runs.close()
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
	f.runs.add(cmd)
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
	run, err := f.runs.load(name)
	if err != nil {
		return err
	}
	if err := f.loadBaseline(f.runs.path); err != nil {
		return err
	}
	s := f.against(run)
	if format.name == "html" {
		if f.runs.db != nil {
			if s.floor, err = f.runs.db.LatestCalibration(run.Machine.Host, 0); err != nil {
				return err
			}
		}
		if out, ok := a.stdout.(*os.File); ok && f.path == "" && term.IsTerminal(int(out.Fd())) {
			f.path = pagePath(f.runs.path, run)
		}
	}
	return a.deliver(s, format, f.path, f.runs.path, name, f.baseline)
}

func (a *app) listRuns(f *reportFlags) error {
	db, err := f.runs.open()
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
	db, err := f.runs.open()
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

// A runSource finds runs in exported files, and opens the database only for other names.
type runSource struct {
	path string
	db   *store.Store
}

func (r *runSource) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&r.path, "db", "cepbench.db", "SQLite `FILE` that keeps the runs")
}

func (r *runSource) open() (_ *store.Store, err error) {
	if r.db == nil {
		r.db, err = store.OpenExisting(r.path)
	}
	return r.db, errkind.BadInput(err)
}

func (r *runSource) close() {
	if r.db != nil {
		r.db.Close()
	}
}

// isExport takes a name that ends in .json for a file even if there is none, so that a
// mistyped path is reported as one.
func isExport(name string) bool {
	info, err := os.Stat(name)
	return err == nil && !info.IsDir() || strings.EqualFold(filepath.Ext(name), ".json")
}

func (r *runSource) load(name string) (*record.Run, error) {
	if isExport(name) {
		run, err := export.ReadRun(name)
		return run, errkind.BadInput(err)
	}
	db, err := r.open()
	if err != nil {
		return nil, err
	}
	id, err := db.Find(name)
	if errors.Is(err, store.ErrNotFound) {
		return nil, errkind.BadInput(err)
	}
	if err != nil {
		return nil, err
	}
	return db.Load(id, true)
}
