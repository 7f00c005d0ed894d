package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"cepbench/cepws/client"
	"cepbench/emitter/tap"
	"cepbench/internal/base/errkind"
	"cepbench/internal/wire/contract"
	"cepbench/internal/wire/listen"
)

// How long a tap that is told to stop waits for calls in progress, and then for its outputs.
const (
	tapCallGrace   = 20 * time.Second
	tapOutputGrace = 3 * time.Second
)

func (a *app) tapCommand() *cobra.Command {
	options := tap.Options{UpstreamToken: os.Getenv("CEPBENCH_UPSTREAM_TOKEN")}
	listener := listen.Options{Proxy: true, Token: os.Getenv(listen.EnvProxyToken)}
	var logFormat string
	cmd := &cobra.Command{
		Use:   "tap --upstream URL {--publish URL | --record FILE}",
		Short: "Turn the calls of any SOAP service into events, as a reverse proxy",
		Long: `Stand before a SOAP service as a reverse proxy, and print the URL for its clients.
Messages pass unchanged. Each call gives an event for its request and one for its
response, with the operation, status, fault, duration and the fields that you pick.

CEPBENCH_TOKEN is the token of the engine to publish to. Any address but loopback
needs CEPBENCH_TAP_TOKEN, which callers send in the header Cepbench-Token. A tap whose
upstream is such a tap sends CEPBENCH_UPSTREAM_TOKEN there (docs/tap.md).`,
		Example: `  cepbench tap --upstream http://127.0.0.1:9000/orders --record calls.jsonl
  cepbench tap --upstream http://127.0.0.1:9000/orders --listen 127.0.0.1:9001 \
    --publish http://127.0.0.1:8080/cep --field customer=//customer`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			options.Log, err = a.logger(logFormat)
			if err = errors.Join(err, listen.Check(listener)); err != nil {
				return errkind.BadInput(err)
			}
			var withheld error
			options.PublishToken, withheld = client.TokenFromEnv(options.Publish)
			if withheld != nil && options.Publish != "" {
				options.Log.Warn(withheld.Error())
			}
			return a.tap(cmd.Context(), options, listener)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Upstream, "upstream", "", "`URL` of the SOAP service")
	flags.StringVar(&listener.Address, "listen", "", "`HOST:PORT` to listen on (default a free port on loopback)")
	flags.StringVar(&options.Side, "side", "client", "`SIDE` whose events to give: client (e1, e4), service (e2, e3) or both")
	flags.StringVar(&options.Publish, "publish", "", "`URL` of the CEP web service that gets the events")
	flags.StringVar(&options.Record, "record", "", "JSON Lines `FILE` to append the events to")
	flags.StringArrayVar(&options.Fields, "field", nil, "a field to pick from the request, as `NAME=XPATH`; repeat for several")
	flags.StringArrayVar(&options.ResponseFields, "response-field", nil, "a field to pick from the response, as `NAME=XPATH`")
	flags.StringArrayVar(&options.Namespaces, "namespace", nil, "a prefix for the XPaths, as `PREFIX=URI`; a name without one matches in any namespace")
	flags.StringVar(&listener.CertFile, "tls-cert", os.Getenv(contract.EnvTLSCert), "certificate `FILE` in PEM, for HTTPS")
	flags.StringVar(&listener.KeyFile, "tls-key", os.Getenv(contract.EnvTLSKey), "key `FILE` in PEM, for HTTPS")
	flags.StringVar(&logFormat, "log-format", "text", "`FORMAT` of the log on stderr: text or json")
	_ = cmd.MarkFlagRequired("upstream") // it was defined above
	return cmd
}

func (a *app) tap(ctx context.Context, options tap.Options, listener listen.Options) error {
	defer surviveClosedPipes()()
	proxy, err := tap.New(options)
	if err != nil {
		return errkind.BadInput(err)
	}
	defer func() {
		closing, cancel := context.WithTimeout(context.Background(), tapOutputGrace)
		defer cancel()
		proxy.Close(closing)
	}()
	server, err := listen.Start(listener, proxy)
	if err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "listening on %s%s\n", server.URL, proxy.Upstream().EscapedPath())
	options.Log.Info("started", "upstream", proxy.Upstream().String(), "side", options.Side)
	<-ctx.Done()
	options.Log.Info("stopping")
	server.Shutdown(tapCallGrace)
	return nil
}
