package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"cepbench/cepws"
	"cepbench/cepws/host"
	"cepbench/engines"
	"cepbench/engines/catalog"
	"cepbench/engines/execengine"
	"cepbench/internal/base/errkind"
	"cepbench/internal/wire/contract"
	"cepbench/internal/wire/listen"
	"cepbench/vm"
)

type hostFlags struct {
	engineFlags
	host.Options
	settings   []string
	allowReset bool
	exec       string
}

func (a *app) hostCommand() *cobra.Command {
	f := &hostFlags{Options: host.FromEnv()}
	cmd := &cobra.Command{
		Use:   "host {ENGINE | --exec CMD}",
		Short: "Run one engine behind the SOAP contract, in the foreground",
		Long: `Run one engine behind the SOAP contract, in the foreground, and print its URL.
Any address but loopback needs a token, which is read from CEPBENCH_TOKEN.

With --exec the engine is a program in any language that speaks JSON Lines on stdin
and stdout (docs/adding-an-engine.md).`,
		Example: fmt.Sprintf(`  cepbench host %[1]s --listen 127.0.0.1:8080
  CEPBENCH_TOKEN=secret cepbench host %[1]s --listen 0.0.0.0:8080
  cepbench host --exec 'python3 engine.py' --listen 127.0.0.1:8080`, engines.Default),
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 || (len(args) == 1) == (f.exec != "") {
				return errors.New("name one engine, or give --exec a whole command in quotes")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			f.RefuseReset, f.Stdout = !f.allowReset, a.stdout
			if err := listen.Check(listen.Options{Address: f.Listen, Token: f.Token, Clients: f.AllowClients, CertFile: f.CertFile, KeyFile: f.KeyFile}); err != nil {
				return errkind.BadInput(err)
			}
			if f.exec != "" {
				return a.hostProgram(cmd.Context(), f)
			}
			return a.hostEngine(cmd.Context(), args[0], f)
		},
	}
	f.addFile(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.Listen, "listen", f.Listen, "`HOST:PORT` to listen on (default a free port on loopback)")
	flags.StringArrayVar(&f.settings, "set", nil, "a setting of the engine, as `NAME=VALUE`; repeat for several")
	flags.StringSliceVar(&f.AllowCallbacks, "allow-callback", f.AllowCallbacks, "`HOST` that results may go to, beside a subscriber's own address")
	flags.BoolVar(&f.allowReset, "allow-reset", !f.RefuseReset, "accept Reset, which the bench needs")
	flags.StringVar(&f.CertFile, "tls-cert", f.CertFile, "certificate `FILE` in PEM, for HTTPS")
	flags.StringVar(&f.KeyFile, "tls-key", f.KeyFile, "key `FILE` in PEM, for HTTPS")
	flags.StringVar(&f.exec, "exec", "", "shell line `CMD` that runs a JSON Lines engine")
	cmd.MarkFlagsMutuallyExclusive("exec", "set")
	return cmd
}

func (a *app) hostProgram(ctx context.Context, f *hostFlags) error {
	factory := execengine.Factory(f.exec, a.stderr)
	return host.Serve(ctx, func(emit func(cepws.Result)) (cepws.Engine, error) {
		program, err := factory(emit)
		if err != nil {
			return nil, errkind.EngineFailed(err)
		}
		return program, nil
	}, f.Options)
}

func (a *app) hostEngine(ctx context.Context, name string, f *hostFlags) error {
	targets, err := f.targets(name)
	if err != nil {
		return err
	}
	t := targets[0]
	if t.Attached() {
		return errkind.BadInput(errors.New("host starts an engine, and this one is a URL"))
	}
	if err := applySettings(t, f.settings); err != nil {
		return errkind.BadInput(err)
	}
	if t.Kind.Factory != nil {
		var factory cepws.Factory
		if factory, err = t.Kind.Factory(t.Options.Settings); err != nil {
			return errkind.BadInput(err)
		}
		return host.Serve(ctx, factory, f.Options)
	}
	command, err := t.Command(ctx, a.stderr)
	if err != nil {
		return err
	}
	command.Env = append(command.Env,
		contract.EnvListen+"="+listen.Address(f.Listen),
		contract.EnvAllowCallbacks+"="+strings.Join(f.AllowCallbacks, ","),
		contract.EnvAllowReset+"="+strconv.FormatBool(f.allowReset),
		contract.EnvTLSCert+"="+f.CertFile, contract.EnvTLSKey+"="+f.KeyFile)
	return vm.Become(command)
}

// applySettings gives t the NAME=VALUE pairs of --set.
func applySettings(t *catalog.Target, pairs []string) error {
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return fmt.Errorf("--set %s: write NAME=VALUE", pair)
		}
		t.Options.Set(name, value)
	}
	return t.Check()
}
