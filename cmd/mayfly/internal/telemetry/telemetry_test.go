package telemetry

import (
	"log/slog"
	"net/http/httptest"
	"strings"
	"testing"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/sdk/metric"
)

// count adds to a counter named "things", in a span named "counting".
func count(t *testing.T) {
	ctx, span := otel.Tracer("test").Start(t.Context(), "counting")
	defer span.End()
	counter, err := otel.Meter("test").Int64Counter("things")
	if err != nil {
		t.Fatal(err)
	}
	counter.Add(ctx, 3)
}

func TestBadVariablesCostOnlyWarnings(t *testing.T) {
	t.Setenv("OTEL_TRACES_EXPORTER", "unheard-of")
	t.Setenv("OTEL_METRICS_EXPORTER", "unheard-of")
	t.Setenv("OTEL_RESOURCE_ATTRIBUTES", "team=data,nonsense")
	reader, metrics, err := Prometheus()
	if err != nil {
		t.Fatal(err)
	}
	var log strings.Builder
	logger := slog.New(slog.NewTextHandler(&log, nil))
	stop := Start(t.Context(), Options{Logger: logger, Readers: []metric.Reader{reader}})
	defer stop()
	count(t)

	reply := httptest.NewRecorder()
	metrics.ServeHTTP(reply, httptest.NewRequest("GET", "/metrics", nil))
	for _, want := range []string{"things_total 3", `team="data"`} {
		if !strings.Contains(reply.Body.String(), want) {
			t.Errorf("the metrics lack %s", want)
		}
	}
	for _, want := range []string{"traces are not", "metrics are not", "OTEL_RESOURCE_ATTRIBUTES"} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("the log lacks %q: %s", want, log.String())
		}
	}
}

func TestTheConsoleIsWhereItIsSaidToBe(t *testing.T) {
	t.Setenv("OTEL_TRACES_EXPORTER", "console")
	t.Setenv("OTEL_METRICS_EXPORTER", "console")
	var console strings.Builder
	stop := Start(t.Context(), Options{Logger: slog.New(slog.DiscardHandler), Console: &console})
	count(t)
	stop()

	if text := console.String(); !strings.Contains(text, `"counting"`) || !strings.Contains(text, `"things"`) {
		t.Errorf("got %q", text)
	}
}
