package web

import (
	"context"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/mayfly-sandbox/mayfly"
)

// meters are the server's metrics. They name no user, and no path but those of the routes.
type meters struct {
	requests metric.Int64Counter
	refusals metric.Int64Counter
	gauges   metric.Registration // nil if the meter refused them
}

func newMeters(queue *mayfly.Queue) *meters {
	meter := otel.Meter("mayfly")

	// An instrument works even when it comes with an error.
	requests, _ := meter.Int64Counter("mayfly.http.requests", metric.WithDescription("Requests, by route and status"))
	refusals, _ := meter.Int64Counter("mayfly.refusals",
		metric.WithDescription("Requests and cells that got an error in place of a result, by its type"))
	busy, _ := meter.Int64ObservableGauge("mayfly.workers.busy", metric.WithDescription("Runs in progress"))
	queued, _ := meter.Int64ObservableGauge("mayfly.queue.length",
		metric.WithDescription("Runs that wait for a worker"))

	observeLane := func(observer metric.Observer, engine string, load mayfly.Load) {
		attributes := metric.WithAttributes(attribute.String("mayfly.engine", engine))
		observer.ObserveInt64(busy, int64(load.Running), attributes)
		observer.ObserveInt64(queued, int64(load.Waiting), attributes)
	}
	observe := func(_ context.Context, observer metric.Observer) error {
		wasm, container := queue.Load()
		observeLane(observer, mayfly.EngineWasm, wasm)
		observeLane(observer, mayfly.EngineGVisor, container)
		return nil
	}
	gauges, err := meter.RegisterCallback(observe, busy, queued)
	if err != nil {
		otel.Handle(err)
	}

	// Prometheus sees no increase in a series that begins at its first event.
	for _, problemType := range ProblemTypes {
		refusals.Add(context.Background(), 0, metric.WithAttributes(attribute.String("type", problemType)))
	}
	return &meters{requests: requests, refusals: refusals, gauges: gauges}
}

// refused does nothing outside a server, or for a problem of another service's that has no type.
func (m *meters) refused(ctx context.Context, problemType string) {
	if m != nil && problemType != "" {
		m.refusals.Add(ctx, 1, metric.WithAttributes(attribute.String("type", problemType)))
	}
}

func (m *meters) answered(ctx context.Context, route string, status int) {
	m.requests.Add(ctx, 1, metric.WithAttributes(
		attribute.String("http.route", route),
		attribute.Int("http.response.status_code", status),
	))
}

func (m *meters) close() error {
	if m.gauges == nil {
		return nil
	}
	return m.gauges.Unregister()
}
