package main

import (
	"cmp"
	"context"
	"net"
	"net/http"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/metric"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/cluster"
	"github.com/mayfly-sandbox/mayfly/cmd/mayfly/internal/telemetry"
)

func (a *app) workerCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "worker",
		Short: "Offer this machine's gvisor engine to a cluster",
		Long: `Runs code in containers for the servers at cluster.nats_url. It needs Docker with runsc
and the image, and no access to the store. Give it the servers' [limits], so that its pool
of containers fits their runs.

SIGTERM lets the runs in progress finish. Its settings are under [worker] and [gvisor].`,
		Example: "  MAYFLY_CLUSTER_NATS_URL=nats://localhost:4222 mayfly worker --slots 8",
		Args:    cobra.NoArgs,
	}
	slots := command.Flags().Uint16("slots", 0, "take `N` runs at once (default worker.slots)")
	listen := command.Flags().String("listen", "",
		"serve /healthz, /readyz and /metrics on this `ADDRESS` (default worker.listen)")
	command.RunE = a.withConfig(func(ctx context.Context, config mayfly.Config, _ []string) error {
		config.Worker.Slots = cmp.Or(int(*slots), config.Worker.Slots)
		config.Worker.Listen = cmp.Or(*listen, config.Worker.Listen)
		a.staysUp = true
		return a.work(ctx, config)
	})
	return command
}

func (a *app) work(ctx context.Context, config mayfly.Config) error {
	if err := a.joinCluster(config); err != nil {
		return err
	}
	reader, metrics, err := telemetry.Prometheus()
	if err != nil {
		return err
	}
	a.startTelemetry(ctx, reader)
	worker, err := a.cluster.NewWorker()
	if err != nil {
		return err
	}

	if config.Worker.Listen != "" {
		reportLoad(worker)
		server, err := serveProbes(ctx, config, probes(worker, metrics))
		if err != nil {
			return err
		}
		defer server.Close()
	}

	containers, err := cluster.StartContainers(ctx, config)
	if err != nil {
		return err
	}
	defer containers.Close()

	a.announce("offering %d slots to the cluster %q", worker.Slots(), config.Cluster.Name)
	stop := context.AfterFunc(ctx, func() { a.announce("finishing the runs in progress") })
	defer stop()
	return worker.Serve(ctx, containers.Engine, containers.Check)
}

func reportLoad(worker *cluster.Worker) {
	observe := func(_ context.Context, observer metric.Float64Observer) error {
		observer.Observe(float64(worker.Busy()) / float64(worker.Slots()))
		return nil
	}
	// An instrument works even when it comes with an error.
	_, _ = otel.Meter("mayfly").Float64ObservableGauge("mayfly.worker.load",
		metric.WithDescription("The share of a worker's slots that are in use"),
		metric.WithFloat64Callback(observe),
	)
}

func probes(worker *cluster.Worker, metrics http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", metrics)
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := worker.Ready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		}
	})
	return mux
}

// serveProbes serves worker.listen in the background, until the server is closed.
func serveProbes(ctx context.Context, config mayfly.Config, handler http.Handler) (*http.Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", config.Worker.Listen)
	if err != nil {
		return nil, usagef("worker.listen: %w", err)
	}
	server := &http.Server{
		Handler:      handler,
		ReadTimeout:  config.Serve.ClientTimeout,
		WriteTimeout: config.Serve.ClientTimeout,
	}
	go func() {
		_ = server.Serve(listener) // if it fails, so do the probes
	}()
	return server, nil
}
