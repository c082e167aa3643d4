// Package telemetry sets OpenTelemetry's SDK up for the command. A program that uses the library sets up its own.
package telemetry

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/contrib/exporters/autoexport"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/stdout/stdoutmetric"
	"go.opentelemetry.io/otel/exporters/stdout/stdouttrace"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"
)

// flushTimeout is how long an exit waits for a collector.
const flushTimeout = 3 * time.Second

// Options are what [Start] needs besides the environment.
type Options struct {
	Version string
	Logger  *slog.Logger

	// Console is where the exporter of that name writes. It must not be standard output, which has the code's own
	// output, or JSON, or MCP.
	Console io.Writer

	// Readers get the metrics, whatever the environment says.
	Readers []metric.Reader
}

// Start exports as the standard OTEL_ variables say. The function that it returns sends what is left.
//
// A variable that cannot be used costs a warning and the signal that it is for, and no more. Such variables are often
// set for a whole machine, with other programs in mind.
func Start(ctx context.Context, options Options) (stop func()) {
	if !wanted("TRACES") && !wanted("METRICS") && len(options.Readers) == 0 {
		return func() {}
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) {
		options.Logger.Warn("telemetry was not exported", "cause", err)
	}))

	self := describeService(ctx, options)
	meters := startMetrics(ctx, self, options)
	tracers := startTraces(ctx, self, options)
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		if err := errors.Join(tracers.Shutdown(ctx), meters.Shutdown(ctx)); err != nil {
			otel.Handle(err)
		}
	}
}

// wanted reports whether the environment says where to send a signal. If it did not, the SDK would try localhost.
func wanted(signal string) bool {
	if strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") {
		return false
	}
	return os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT") != "" ||
		os.Getenv("OTEL_EXPORTER_OTLP_"+signal+"_ENDPOINT") != "" ||
		exporterName(signal) != ""
}

func exporterName(signal string) string { return os.Getenv("OTEL_" + signal + "_EXPORTER") }

func describeService(ctx context.Context, options Options) *resource.Resource {
	self, err := resource.New(ctx,
		resource.WithTelemetrySDK(),
		resource.WithAttributes(
			attribute.String("service.name", "mayfly"),
			attribute.String("service.version", options.Version),
		),
		resource.WithFromEnv(),
	)
	if err != nil { // the resource has all that could be read
		options.Logger.Warn("a part of OTEL_RESOURCE_ATTRIBUTES is ignored", "cause", err)
	}
	return self
}

func startMetrics(ctx context.Context, self *resource.Resource, options Options) *metric.MeterProvider {
	settings := []metric.Option{metric.WithResource(self)}
	for _, reader := range options.Readers {
		settings = append(settings, metric.WithReader(reader))
	}
	if wanted("METRICS") {
		reader, err := newMetricReader(ctx, options.Console)
		if err != nil {
			options.Logger.Warn("metrics are not exported: check the OTEL_ variables", "cause", err)
		} else {
			settings = append(settings, metric.WithReader(reader))
		}
	}
	provider := metric.NewMeterProvider(settings...)
	otel.SetMeterProvider(provider)
	return provider
}

func newMetricReader(ctx context.Context, console io.Writer) (metric.Reader, error) {
	if exporterName("METRICS") != "console" {
		return autoexport.NewMetricReader(ctx)
	}
	exporter, err := stdoutmetric.New(stdoutmetric.WithWriter(console))
	if err != nil {
		return nil, err
	}
	return metric.NewPeriodicReader(exporter), nil
}

// startTraces leaves the global provider alone unless spans have somewhere to go, so that they cost nothing.
func startTraces(ctx context.Context, self *resource.Resource, options Options) *trace.TracerProvider {
	provider := trace.NewTracerProvider(trace.WithResource(self))
	if !wanted("TRACES") {
		return provider
	}
	exporter, err := newSpanExporter(ctx, options.Console)
	if err != nil {
		options.Logger.Warn("traces are not exported: check the OTEL_ variables", "cause", err)
		return provider
	}
	provider.RegisterSpanProcessor(trace.NewBatchSpanProcessor(exporter))
	otel.SetTracerProvider(provider)
	return provider
}

func newSpanExporter(ctx context.Context, console io.Writer) (trace.SpanExporter, error) {
	if exporterName("TRACES") == "console" {
		return stdouttrace.New(stdouttrace.WithWriter(console))
	}
	return autoexport.NewSpanExporter(ctx)
}
