package pipeline

import (
	"cmp"
	"context"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/store"
)

// signals are spans and metrics. They go to OpenTelemetry's global providers, which do nothing until the program sets
// them. They hold what an audit record holds, and no more.
type signals struct {
	tracer                           trace.Tracer
	runs, escalations, egress, calls metric.Int64Counter
	duration                         metric.Float64Histogram
}

func newSignals() *signals {
	meter := otel.Meter("mayfly")
	s := &signals{tracer: otel.Tracer("agent.kernel.audit")}

	// An instrument works even when it comes with an error.
	s.runs, _ = meter.Int64Counter("mayfly.runs", metric.WithDescription("Runs, by engine and status"))
	s.escalations, _ = meter.Int64Counter("mayfly.escalations",
		metric.WithDescription("Runs that began again on another runtime or engine"))
	s.egress, _ = meter.Int64Counter("mayfly.egress.attempts", metric.WithDescription("Attempts to use the network"))
	s.calls, _ = meter.Int64Counter("mayfly.tool.calls", metric.WithDescription("Calls of tools, by status"))
	s.duration, _ = meter.Float64Histogram("mayfly.run.duration",
		metric.WithUnit("s"),
		metric.WithDescription("From admission to the result"),
		metric.WithExplicitBucketBoundaries(
			.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60))
	s.startAtZero()
	return s
}

// startAtZero makes the series that alerts watch. Prometheus sees no increase in one that begins at its first event.
func (s *signals) startAtZero() {
	ctx := context.Background()
	s.escalations.Add(ctx, 0)
	s.egress.Add(ctx, 0, metric.WithAttributes(attribute.Bool("outside", true)))
	s.calls.Add(ctx, 0, metric.WithAttributes(attribute.String("mayfly.status", callSucceeded)))
	s.runs.Add(ctx, 0, metric.WithAttributes(
		attribute.String("mayfly.engine", "none"),
		attribute.String("mayfly.status", string(Unavailable)),
	))
}

// begin starts the span of a whole run.
func (s *signals) begin(ctx context.Context) (context.Context, trace.Span) {
	return s.tracer.Start(ctx, "kernel_execution")
}

func (s *signals) stage(ctx context.Context, name string) (context.Context, trace.Span) {
	return s.tracer.Start(ctx, name)
}

func (s *signals) attempt(ctx context.Context, engine string) (context.Context, trace.Span) {
	ctx, span := s.tracer.Start(ctx, "run")
	span.SetAttributes(attribute.String("mayfly.engine", engine))
	return ctx, span
}

// describe counts a record, and adds it to the run's span.
func (s *signals) describe(ctx context.Context, record store.Record) {
	engine := attribute.String("mayfly.engine", cmp.Or(record.Engine, "none"))
	status := attribute.String("mayfly.status", record.Status)
	labels := metric.WithAttributeSet(attribute.NewSet(engine, status))
	s.runs.Add(ctx, 1, labels)
	s.duration.Record(ctx, record.Usage.WallMS/1000, labels)
	if record.Route.Escalated {
		s.escalations.Add(ctx, 1)
	}
	for _, e := range record.Egress {
		s.egress.Add(ctx, int64(e.Count), metric.WithAttributes(attribute.Bool("outside", e.Outside)))
	}
	for _, call := range record.Calls {
		s.calls.Add(ctx, 1, metric.WithAttributes(attribute.String("mayfly.status", call.Status)))
	}

	if span := trace.SpanFromContext(ctx); span.IsRecording() {
		span.SetAttributes(engine, status)
		annotate(span, record)
	}
}

func annotate(span trace.Span, record store.Record) {
	span.SetAttributes(
		attribute.String("mayfly.run.id", record.ID),
		attribute.String("user.id", record.User),
		attribute.String("mayfly.verdict", record.Verdict),
		attribute.String("mayfly.code.sha256", record.CodeSHA256),
		attribute.String("mayfly.route.reason", record.Route.Reason),
		attribute.Bool("mayfly.route.escalated", record.Route.Escalated),
		attribute.Int64("mayfly.peak_memory_bytes", record.Usage.PeakMemoryBytes),
	)
	if record.Code != "" {
		span.SetAttributes(attribute.String("mayfly.code", record.Code))
	}
	for _, e := range record.Egress {
		span.AddEvent("egress", trace.WithAttributes(
			attribute.String("kind", e.Kind),
			attribute.String("destination", e.Destination),
		))
	}
	if record.ErrorType != "" {
		span.AddEvent("exception", trace.WithAttributes(
			attribute.String("exception.type", record.ErrorType),
			attribute.String("exception.message", record.Error),
		))
	}
}

func annotateCall(span trace.Span, call store.ToolCall) {
	span.SetAttributes(
		attribute.String("mayfly.tool.name", call.Name),
		attribute.String("mayfly.status", call.Status),
		attribute.Int64("mayfly.tool.argument_bytes", call.ArgumentBytes),
		attribute.String("mayfly.tool.arguments.sha256", call.ArgumentsSHA256),
		attribute.Int64("mayfly.tool.result_bytes", call.ResultBytes),
	)
	if call.Status != callSucceeded {
		span.SetStatus(codes.Error, call.Status)
	}
}

// end ends the span of a whole run.
func (s *signals) end(span trace.Span, result *Result, err error) {
	if err != nil {
		span.RecordError(err)
		span.SetStatus(codes.Error, "no result")
	} else if result != nil && result.Status != engines.Success {
		span.SetStatus(codes.Error, string(result.Status))
	}
	span.End()
}
