// Package telemetry sets OpenTelemetry's SDK up for the command. A program that uses
// the library sets up its own.
package telemetry

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/contrib/exporters/autoexport"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"
)

// lastWords is how long an exit waits for a collector.
const lastWords = 3 * time.Second

// wanted is false unless the environment says where to: the SDK would try localhost.
func wanted(signal string) bool {
	return !strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") &&
		os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT")+os.Getenv("OTEL_EXPORTER_OTLP_"+signal+"_ENDPOINT")+os.Getenv("OTEL_"+signal+"_EXPORTER") != ""
}

// Start exports as the standard OTEL_ variables say, and to the readers. The function
// that it returns sends what is left.
func Start(ctx context.Context, version string, readers ...metric.Reader) (stop func(), err error) {
	if !wanted("TRACES") && !wanted("METRICS") && len(readers) == 0 {
		return func() {}, nil
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { slog.Warn("telemetry was not exported", "cause", err) }))
	self, err := resource.New(ctx, resource.WithTelemetrySDK(),
		resource.WithAttributes(attribute.String("service.name", "mayfly"), attribute.String("service.version", version)), resource.WithFromEnv())
	if err != nil {
		return nil, err
	}
	options := []metric.Option{metric.WithResource(self)}
	for _, reader := range readers {
		options = append(options, metric.WithReader(reader))
	}
	if wanted("METRICS") {
		reader, err := autoexport.NewMetricReader(ctx)
		if err != nil {
			return nil, err
		}
		options = append(options, metric.WithReader(reader))
	}
	meters, tracers := metric.NewMeterProvider(options...), trace.NewTracerProvider(trace.WithResource(self))
	otel.SetMeterProvider(meters)
	if wanted("TRACES") {
		exporter, err := autoexport.NewSpanExporter(ctx)
		if err != nil {
			return nil, err
		}
		tracers.RegisterSpanProcessor(trace.NewBatchSpanProcessor(exporter))
		otel.SetTracerProvider(tracers)
	}
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastWords)
		defer cancel()
		if err := errors.Join(tracers.Shutdown(ctx), meters.Shutdown(ctx)); err != nil {
			otel.Handle(err)
		}
	}, nil
}
