package main

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"runtime"
	"time"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/metric"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/cmd/mayfly/internal/telemetry"
	"github.com/mayfly-sandbox/mayfly/internal/cluster/remote"
	"github.com/mayfly-sandbox/mayfly/internal/container/docker"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

func (a *app) worker() *cobra.Command {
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
	listen := command.Flags().String("listen", "", "serve /healthz, /readyz and /metrics on this `ADDRESS` (default worker.listen)")
	command.RunE = func(command *cobra.Command, _ []string) error {
		config, err := a.config()
		if err != nil {
			return err
		}
		config.Worker.Slots = cmp.Or(int(*slots), config.Worker.Slots, runtime.GOMAXPROCS(0))
		config.Worker.Listen, a.patient = cmp.Or(*listen, config.Worker.Listen), true
		return a.work(command.Context(), config)
	}
	return command
}

func (a *app) work(ctx context.Context, config mayfly.Config) error {
	if err := a.dial(config); err != nil {
		return err
	}
	reader, metrics, err := telemetry.Prometheus()
	if err != nil {
		return err
	} else if err := a.startTelemetry(ctx, reader); err != nil {
		return err
	}
	w := &remote.Worker{Conn: a.conn, Slots: config.Worker.Slots, DrainTimeout: config.Serve.DrainTimeout}
	if w.Dir, err = cpython.Dir(config.Runtime.Dir); err != nil {
		return err
	} else if err := os.MkdirAll(w.Dir, 0o755); err != nil {
		return fmt.Errorf("runtime.dir: %w", err)
	}
	if config.Worker.Listen != "" {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", config.Worker.Listen)
		if err != nil {
			return usagef("worker.listen: %w", err)
		}
		web := &http.Server{Handler: probes(w, metrics), ReadTimeout: config.Serve.ClientTimeout, WriteTimeout: config.Serve.ClientTimeout}
		defer web.Close()
		go web.Serve(listener) //nolint:errcheck // it ends when it is closed
	}
	if w.Engine, err = mayfly.NewContainerEngine(ctx, config); err != nil {
		return err
	}
	defer w.Engine.Close()
	daemon, err := docker.Connect(ctx, config.GVisor.Host)
	if err != nil {
		return err
	}
	defer daemon.Close()
	w.Check = func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		_, err := daemon.ImageID(ctx, config.GVisor.Image)
		return err
	}
	say("offering %d slots to the cluster %q", w.Slots, config.Cluster.Name)
	defer context.AfterFunc(ctx, func() { say("finishing the runs in progress") })()
	return w.Serve(ctx)
}

func probes(w *remote.Worker, metrics http.Handler) http.Handler {
	// An instrument works even when it comes with an error.
	_, _ = otel.Meter("mayfly").Float64ObservableGauge("mayfly.worker.load", metric.WithDescription("The share of a worker's slots that are in use"),
		metric.WithFloat64Callback(func(_ context.Context, o metric.Float64Observer) error {
			o.Observe(float64(w.Busy()) / float64(w.Slots))
			return nil
		}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", metrics)
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /readyz", func(reply http.ResponseWriter, _ *http.Request) {
		if err := w.Ready(); err != nil {
			http.Error(reply, err.Error(), http.StatusServiceUnavailable)
		}
	})
	return mux
}
