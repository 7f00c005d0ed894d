package cli

import (
	"context"
	"fmt"
	"os"
	"os/user"
	"time"

	"github.com/spf13/cobra"

	"cepbench/internal/measure/lock"
)

// exclusive adds --wait to a command that measures.
func (a *app) exclusive(cmd *cobra.Command) *cobra.Command {
	var wait durationFlag
	cmd.Flags().Var(&wait, "wait", "give up after waiting this long for another measurement on this machine (default no limit)")
	cmd.PreRun = func(cmd *cobra.Command, _ []string) {
		a.command, a.wait = cmd.CommandPath(), ifGiven(cmd.Flags(), "wait", time.Duration(wait))
	}
	return cmd
}

// takeMachine waits until no other process measures.
func (a *app) takeMachine(ctx context.Context) (release func(), err error) {
	path := lock.Path()
	if path == "" {
		return func() {}, nil
	}
	if a.wait != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, *a.wait, fmt.Errorf("gave up after --wait %v", *a.wait))
		defer cancel()
	}
	who := fmt.Sprint(os.Getuid())
	if u, err := user.Current(); err == nil {
		who = u.Username
	}
	holder := fmt.Sprintf("%s, process %d of user %s", a.command, os.Getpid(), who)
	return lock.Take(ctx, path, holder, a.stderr)
}
