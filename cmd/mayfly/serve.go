package main

import (
	"cmp"
	"context"
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/cmd/mayfly/internal/telemetry"
	"github.com/mayfly-sandbox/mayfly/httpapi"
)

func (a *app) serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve the HTTP API, MCP, and the routes of Jupyter, E2B, SandboxFusion and Dify",
		Long: `Serves the API that /openapi.json describes, MCP at /mcp, Jupyter's /api/kernels,
E2B's API, SandboxFusion's /run_code and dify-sandbox's /v1/sandbox/run.

Until "mayfly keys create" has made a key, it needs none and listens only on loopback.
SIGTERM lets the requests in progress finish. Its settings are under [serve]. With
cluster.nats_url set, it is one of any number that can each take any request.

With --private it serves only the program that starts it, as the Python client does. It
makes FOLDER, listens on FOLDER/socket, and prints "ready". When its standard input
closes or its parent ends, it ends its runs and removes FOLDER, which also holds its
store unless store.dir is set.`,
		Example: "  mayfly serve\n  curl localhost:8080/v1/run -d '{\"code\": \"6 * 7\"}'",
		Args:    cobra.NoArgs,
	}
	listen := command.Flags().String("listen", "", "the `ADDRESS` to listen on, such as :8080 (default serve.listen)")
	private := command.Flags().String("private", "", "serve only the parent process, on a socket in this new `FOLDER`")
	command.MarkFlagsMutuallyExclusive("listen", "private")
	command.RunE = a.withConfig(func(ctx context.Context, config mayfly.Config, _ []string) error {
		config.Serve.Listen = cmp.Or(*listen, config.Serve.Listen)
		a.staysUp = true
		if command.Flags().Changed("private") {
			return a.servePrivately(ctx, config, *private)
		}
		return a.serve(ctx, config)
	})
	return command
}

func (a *app) serve(ctx context.Context, config mayfly.Config) error {
	// The address comes first, so that a mistake in it is not told only after a runtime has been built.
	listener, err := a.listen(ctx, config)
	if err != nil {
		return err
	}
	defer listener.Close()
	return a.serveOn(ctx, config, listener)
}

func (a *app) serveOn(ctx context.Context, config mayfly.Config, listener net.Listener) error {
	reader, metrics, err := telemetry.Prometheus()
	if err != nil {
		return err
	}
	sandbox, err := a.openSandbox(ctx, config, reader)
	if err != nil {
		return err
	}
	defer sandbox.Close()
	if a.cluster != nil {
		go func() {
			_ = a.cluster.Maintain(ctx) // it fails only to open the store, which is open
		}()
	}

	end := collectLessOften()
	defer end()

	options := httpapi.Options{Metrics: metrics, Version: version()}
	if a.private {
		fmt.Println(privateReady)
		return httpapi.Serve(ctx, listener, sandbox, options)
	}

	scheme := "http"
	if config.Serve.TLSCert != "" {
		scheme = "https"
	}
	a.announce("listening on %s://%s", scheme, listener.Addr())
	stop := context.AfterFunc(ctx, func() { a.announce("finishing the requests in progress") })
	defer stop()
	return httpapi.Serve(ctx, listener, sandbox, options)
}

func (a *app) listen(ctx context.Context, config mayfly.Config) (net.Listener, error) {
	s, err := a.openStore(ctx, config)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	listener, err := httpapi.Listen(ctx, config, mayfly.NewState(s, config))
	if err != nil {
		return nil, usageError(err)
	}
	return listener, nil
}
