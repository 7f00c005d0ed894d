package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"cepbench/internal/evaluator/report"
	"cepbench/internal/evaluator/store"
)

type reportFlags struct {
	db           string
	asJSON, list bool
}

func (a *app) reportCommand() *cobra.Command {
	var f reportFlags
	cmd := &cobra.Command{
		Use:   "report [RUN]",
		Short: "Show a stored run",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			db, err := store.OpenExisting(f.db)
			if err != nil {
				return badInput(err)
			}
			defer db.Close()
			if f.list {
				entries, err := db.List()
				if err != nil {
					return err
				}
				return report.List(a.stdout, entries)
			}
			id, err := db.Find(append(args, store.Latest)[0])
			if errors.Is(err, store.ErrNotFound) {
				return badInput(err)
			}
			run, err := db.Load(id, true)
			if err != nil {
				return err
			}
			if f.asJSON {
				return a.printJSON(run)
			}
			return report.Text(a.stdout, run)
		},
	}
	cmd.Flags().StringVar(&f.db, "db", "cepbench.db", "the database `FILE`")
	cmd.Flags().BoolVar(&f.asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&f.list, "list", false, "list the stored runs")
	return cmd
}
