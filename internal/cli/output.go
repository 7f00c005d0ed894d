package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"cepbench/evaluator/report/document"
)

// outputFlags are --format, --json and --output.
type outputFlags struct {
	name, path string
	asJSON     bool
}

func (f *outputFlags) add(cmd *cobra.Command, comparing bool) {
	flags := cmd.Flags()
	flags.StringVar(&f.name, "format", "", "`NAME`: "+document.FormatNames(comparing)+" (default by --output, else text)")
	flags.BoolVar(&f.asJSON, "json", false, "the same as --format json")
	flags.StringVarP(&f.path, "output", "o", "", "write to `FILE`, not to stdout")
	cmd.MarkFlagsMutuallyExclusive("format", "json")
}

func (f *outputFlags) format(comparing bool) (document.Format, error) {
	if f.asJSON {
		return document.JSON, nil
	}
	return document.FindFormat(cmp.Or(f.name, strings.TrimPrefix(filepath.Ext(f.path), "."), document.Text.Name), comparing)
}

// deliver writes to stdout, or to a file that is none of the inputs.
func (a *app) deliver(d document.Document, format document.Format, path string, inputs ...string) error {
	if path == "" || path == "-" {
		return format.Write(a.stdout, d)
	}
	if err := format.WriteFile(path, d, inputs...); err != nil {
		return err
	}
	fmt.Fprintf(a.stderr, "wrote %s\n", path)
	return nil
}
