package cli

import (
	"context"

	"github.com/spf13/cobra"

	"cepbench/engines"
	"cepbench/engines/catalog"
	"cepbench/internal/base/errkind"
	"cepbench/internal/measure/batch"
	"cepbench/internal/measure/bench"
	"cepbench/internal/measure/runner"
	"cepbench/vm"
)

// remoteFlags are --host, and those that go with it.
type remoteFlags struct {
	destination string
	ssh         vm.SSHOptions
}

func (f *remoteFlags) add(cmd *cobra.Command) {
	set := cmd.Flags()
	set.StringVar(&f.destination, "host", "", "start the engines on the machine at this `URL`: ssh://user@host:port")
	set.StringVar(&f.ssh.Identity, "host-identity", "", "private key `FILE` for --host")
	set.StringVar(&f.ssh.KnownHosts, "host-known-hosts", "", "known_hosts `FILE` that has the key of --host")
	set.StringVar(&f.ssh.Address, "host-address", "", "`ADDRESS` of --host for the events (default that of its SSH server)")
	set.StringVar(&f.ssh.Cepbench, "host-cepbench", "", "`PATH` of a cepbench on --host, to use in place of a copy")
}

// place puts the targets on the host, if there is one.
func (f *remoteFlags) place(ctx context.Context, b *bench.Bench, targets []*catalog.Target) error {
	if f.destination == "" {
		if f.ssh != (vm.SSHOptions{}) {
			return errkind.BadInputf("the flags --host-... go with --host")
		}
		return nil
	}
	if err := f.ssh.SetDestination(f.destination); err != nil {
		return errkind.BadInputf("--host: %w", err)
	}
	return runner.StartOn(ctx, f.ssh, b, targets)
}

func (a *app) guestCommand() *cobra.Command {
	return &cobra.Command{
		Use: batch.GuestCommand, Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return batch.Guest(cmd.Context(), engines.Kinds(), engines.Passthrough, a.stdout)
		},
	}
}
