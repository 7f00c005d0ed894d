package cli

import (
	"errors"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"cepbench/engines"
	"cepbench/engines/catalog"
	"cepbench/internal/base/errkind"
)

// engineFlags are --engine and --engines.
type engineFlags struct {
	names []string
	file  string
}

// addFile adds --engines alone, for a command that names its engine otherwise.
func (f *engineFlags) addFile(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.file, "engines", "", "YAML `FILE` that defines more engines by name")
}

func (f *engineFlags) add(cmd *cobra.Command, byDefault string) {
	f.addFile(cmd)
	cmd.Flags().StringSliceVar(&f.names, "engine", []string{byDefault}, "engine's `NAME` or URL; repeat for several")
}

func (f *engineFlags) catalog() (*catalog.Catalog, error) {
	c := catalog.New(engines.Kinds())
	if f.file == "" {
		return c, nil
	}
	return c, errkind.BadInput(c.AddFile(f.file))
}

// targets returns the named engines, if nothing keeps them from starting.
func (f *engineFlags) targets(names ...string) ([]*catalog.Target, error) {
	c, err := f.catalog()
	if err != nil {
		return nil, err
	}
	targets, err := c.FindAll(names)
	for _, t := range targets {
		err = errors.Join(err, t.Check())
	}
	if len(names) == 0 {
		err = errors.New("--engine names no engine")
	}
	return targets, errkind.BadInput(err)
}

type engineRow struct {
	Name    string `json:"name"`
	Ready   bool   `json:"ready"`
	Needs   string `json:"needs"`
	Summary string `json:"summary"`
	Licence string `json:"licence"`
}

func (r engineRow) state() string {
	switch {
	case r.Needs != "":
		return "needs " + r.Needs
	case r.Ready:
		return "ready"
	}
	return "builds on first use"
}

func (a *app) enginesCommand() *cobra.Command {
	var flags engineFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "engines",
		Short:   "List the engines, whether each is ready, and what it needs",
		Example: "  cepbench engines\n  cepbench engines --engines mine.yaml --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			c, err := flags.catalog()
			if err != nil {
				return err
			}
			var rows []engineRow
			for _, t := range c.Targets() {
				status := t.Status()
				rows = append(rows, engineRow{t.Name, status.Ready, status.Needs, t.Kind.Summary, t.Kind.Licence})
			}
			if asJSON {
				return a.printJSON(map[string]any{"engines": rows})
			}
			table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "ENGINE\tSTATE\tLICENCE\tWHAT IT IS")
			for _, r := range rows {
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", r.Name, r.state(), r.Licence, r.Summary)
			}
			return table.Flush()
		},
	}
	flags.addFile(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
