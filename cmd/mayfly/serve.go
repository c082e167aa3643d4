package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/cmd/mayfly/internal/telemetry"
	"github.com/mayfly-sandbox/mayfly/internal/front/admission"
	"github.com/mayfly-sandbox/mayfly/internal/front/api"
	"github.com/mayfly-sandbox/mayfly/store"
)

func (a *app) serve() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve the HTTP API, MCP, and the routes of SandboxFusion and Dify",
		Long: `Serves the API that /openapi.json describes, MCP at /mcp, SandboxFusion's /run_code
and dify-sandbox's /v1/sandbox/run.

Until "mayfly keys create" has made a key, it needs none and listens only on loopback.
SIGTERM lets the requests in progress finish. Its settings are under [serve]. With
cluster.nats_url set, it is one of any number that can each take any request.`,
		Example: "  mayfly serve\n  curl localhost:8080/v1/run -d '{\"code\": \"6 * 7\"}'",
		Args:    cobra.NoArgs,
	}
	listen := command.Flags().String("listen", "", "the `ADDRESS` to listen on, such as :8080 (default serve.listen)")
	command.PreRun = func(*cobra.Command, []string) { a.patient = true }
	command.RunE = a.withStore(func(ctx context.Context, s store.Store, _ []string) error {
		config, err := a.config()
		if err != nil {
			return err
		}
		config.Serve.Listen = cmp.Or(*listen, config.Serve.Listen)
		listener, err := api.Listen(ctx, config, s)
		if err != nil {
			return exitError{exitUsage, err}
		}
		defer listener.Close()
		reader, metrics, err := telemetry.Prometheus()
		if err != nil {
			return err
		}
		sandbox, err := a.open(ctx, config, reader)
		if err != nil {
			return err
		}
		defer sandbox.Close()
		if a.shared != nil {
			s = a.shared.Recent()
			go a.shared.Tend(ctx)
		}
		scheme := "http"
		if config.Serve.TLSCert != "" {
			scheme = "https"
		}
		say("listening on %s://%s", scheme, listener.Addr())
		defer context.AfterFunc(ctx, func() { say("finishing the requests in progress") })()
		return api.Serve(ctx, listener, api.Options{Config: config, Sandbox: sandbox, Store: s, Lanes: lanes(config), Metrics: metrics, Version: version()})
	})
	return command
}

func lanes(config mayfly.Config) *admission.Lanes {
	c, l := config.Serve, config.Limits
	var remote int64
	if config.Cluster.NATSURL != "" { // what a result can take
		remote = l.WrittenBytes + l.DisplayBytes + 4*l.Output + 2*l.Value
	}
	return admission.New(admission.Options{
		Workers: c.Workers, ContainerWorkers: c.ContainerWorkers, Memory: c.Memory, Queue: c.Queue, QueueTimeout: c.QueueTimeout,
		RunMemory: l.Memory, RemoteMemory: remote, WasmOnly: config.Router.Forbid == mayfly.EngineGVisor,
	})
}
