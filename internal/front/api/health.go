package api

import (
	"context"
	"net/http"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/admission"
	"github.com/mayfly-sandbox/mayfly/store"
)

// probeTime is how long a probe waits for the store. Other requests wait out a failover.
const probeTime = 2 * time.Second

type health struct {
	Status string `json:"status" enum:"ok"`
}

func (s *server) alive(x *exchange) error { return x.reply(http.StatusOK, health{"ok"}) }

// ready does not ask after Docker, since most code runs without it.
func (s *server) ready(x *exchange) error {
	ctx, cancel := context.WithTimeout(x.ctx, probeTime)
	defer cancel()
	if s.draining.Load() {
		return errDraining
	} else if _, err := s.Store.Get(ctx, store.Keys, "ready"); err != nil {
		return storeIsAway(err)
	}
	return s.alive(x)
}

func (s *server) metrics(x *exchange) error {
	if !x.key.Metrics {
		return refusal(http.StatusForbidden, "the metrics count every user's runs: they need a key made with --metrics")
	}
	s.Metrics.ServeHTTP(x, x.request)
	return nil
}

// meters name no user, and no path but those of the routes.
type meters struct{ requests metric.Int64Counter }

func newMeters(lanes *admission.Lanes) *meters {
	meter := otel.Meter("mayfly")
	gauge := func(name, description string, of func(admission.Load) int) {
		// An instrument works even when it comes with an error.
		_, _ = meter.Int64ObservableGauge(name, metric.WithDescription(description), metric.WithInt64Callback(func(_ context.Context, o metric.Int64Observer) error {
			wasm, container := lanes.Load()
			o.Observe(int64(of(wasm)), metric.WithAttributes(attribute.String("mayfly.engine", mayfly.EngineWasm)))
			o.Observe(int64(of(container)), metric.WithAttributes(attribute.String("mayfly.engine", mayfly.EngineGVisor)))
			return nil
		}))
	}
	gauge("mayfly.workers.busy", "Runs in progress", func(l admission.Load) int { return l.Running })
	gauge("mayfly.queue.length", "Runs that wait for a worker", func(l admission.Load) int { return l.Waiting })
	requests, _ := meter.Int64Counter("mayfly.http.requests", metric.WithDescription("Requests, by route and status"))
	return &meters{requests}
}

func (m *meters) answered(ctx context.Context, route string, status int) {
	m.requests.Add(ctx, 1, metric.WithAttributes(attribute.String("http.route", route), attribute.Int("http.response.status_code", status)))
}
