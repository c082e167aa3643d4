package mayfly

import (
	"cmp"
	"context"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/mayfly-sandbox/mayfly/store"
)

// signals go to OpenTelemetry's global providers, which do nothing until the program
// sets them. They hold what an audit record holds, and no more.
type signals struct {
	tracer                    trace.Tracer
	runs, escalations, egress metric.Int64Counter
	duration                  metric.Float64Histogram
}

func newSignals() *signals {
	meter, s := otel.Meter("mayfly"), &signals{tracer: otel.Tracer("agent.kernel.audit")}
	// An instrument works even when it comes with an error.
	s.runs, _ = meter.Int64Counter("mayfly.runs", metric.WithDescription("Runs, by engine and status"))
	s.escalations, _ = meter.Int64Counter("mayfly.escalations", metric.WithDescription("Runs that began again in a container"))
	s.egress, _ = meter.Int64Counter("mayfly.egress.attempts", metric.WithDescription("Attempts to use the network"))
	s.duration, _ = meter.Float64Histogram("mayfly.run.duration", metric.WithUnit("s"), metric.WithDescription("From admission to the result"),
		metric.WithExplicitBucketBoundaries(.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60))
	return s
}

func (s *signals) begin(ctx context.Context) (context.Context, trace.Span) {
	return s.tracer.Start(ctx, "kernel_execution")
}

func (s *signals) stage(ctx context.Context, name, engine string) (context.Context, trace.Span) {
	ctx, span := s.tracer.Start(ctx, name)
	if engine != "" {
		span.SetAttributes(attribute.String("mayfly.engine", engine))
	}
	return ctx, span
}

// describe adds the record to the run's span, and counts it.
func (s *signals) describe(ctx context.Context, r store.Record) {
	kind := []attribute.KeyValue{attribute.String("mayfly.engine", cmp.Or(r.Engine, "none")), attribute.String("mayfly.status", r.Status)}
	labels := metric.WithAttributeSet(attribute.NewSet(kind...))
	s.runs.Add(ctx, 1, labels)
	s.duration.Record(ctx, r.Usage.WallMS/1000, labels)
	if r.Route.Escalated {
		s.escalations.Add(ctx, 1)
	}
	span := trace.SpanFromContext(ctx)
	for _, e := range r.Egress {
		s.egress.Add(ctx, int64(e.Count), metric.WithAttributes(attribute.Bool("outside", e.Outside)))
		span.AddEvent("egress", trace.WithAttributes(attribute.String("kind", e.Kind), attribute.String("destination", e.Destination)))
	}
	if !span.IsRecording() {
		return
	}
	span.SetAttributes(append(kind,
		attribute.String("mayfly.run.id", r.ID), attribute.String("user.id", r.User), attribute.String("mayfly.verdict", r.Verdict),
		attribute.String("mayfly.code.sha256", r.CodeSHA256), attribute.String("mayfly.route.reason", r.Route.Reason),
		attribute.Bool("mayfly.route.escalated", r.Route.Escalated), attribute.Int64("mayfly.peak_memory_bytes", r.Usage.PeakMemoryBytes))...)
	if r.Code != "" {
		span.SetAttributes(attribute.String("mayfly.code", r.Code))
	}
	if r.ErrorType != "" {
		span.AddEvent("exception", trace.WithAttributes(attribute.String("exception.type", r.ErrorType), attribute.String("exception.message", r.Error)))
	}
}

func (s *signals) end(span trace.Span, result *Result, err error) {
	if err != nil {
		span.RecordError(err)
		span.SetStatus(codes.Error, "no result")
	} else if result != nil && result.Status != StatusSuccess {
		span.SetStatus(codes.Error, string(result.Status))
	}
	span.End()
}
