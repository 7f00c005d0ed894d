package cli

import (
	"time"

	"github.com/spf13/cobra"

	"cepbench/internal/measure/lock"
)

// exclusive adds --wait to a command that measures.
func (a *app) exclusive(cmd *cobra.Command) *cobra.Command {
	var wait durationFlag
	cmd.Flags().Var(&wait, "wait", "give up after waiting this long for another measurement on this machine (default no limit)")
	cmd.PreRun = func(cmd *cobra.Command, _ []string) {
		a.lock = lock.Request{Command: cmd.CommandPath(), Wait: ifGiven(cmd.Flags(), "wait", time.Duration(wait))}
	}
	return cmd
}
