package pipeline

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/store"
)

// The statuses of a record whose run has no result.
const (
	statusCancelled = "cancelled"
	statusFault     = "fault"
)

// log writes a run's one line. A log goes to more places than the audit trail does, so the line has no text that the
// code or its data could have chosen. That rules out the error's message, and the reason for the route.
func (p *Pipeline) log(ctx context.Context, r *run, e execution, record store.Record) {
	logger := cmp.Or(r.request.Logger, p.RunLogger)
	level := levelOf(record.Status)
	if logger == nil || !logger.Enabled(ctx, level) {
		return
	}

	attributes := make([]slog.Attr, 0, 16)
	addText := func(name, text string) {
		if text != "" {
			attributes = append(attributes, slog.String(name, text))
		}
	}
	addText("run", record.ID)
	addText("user", record.User)
	addText("status", record.Status)
	addText("error_type", loggedErrorType(record.ErrorType))
	if record.ErrorLine > 0 {
		attributes = append(attributes, slog.Int("error_line", record.ErrorLine))
	}
	addText("rule", record.Rule)
	addText("limit", record.Limit)
	addText("limit_value", record.LimitValue)
	if record.Engine != "" {
		addText("engine", record.Engine)
		addText("target", p.Targets[e.plan.target].Name)
	}
	if record.Route.Escalated {
		attributes = append(attributes, slog.Bool("escalated", true))
	}

	used := r.limits.Time - r.clock.left()
	attributes = append(attributes,
		slog.Float64("wall_ms", record.Usage.WallMS),
		slog.Float64("code_ms", float64(used.Microseconds())/1000),
		slog.Int64("peak_memory_bytes", record.Usage.PeakMemoryBytes),
	)
	logger.LogAttrs(ctx, level, "run", attributes...)
}

// levelOf keeps warnings for the runs that mayfly stopped. Code that fails by itself is an everyday thing.
func levelOf(status string) slog.Level {
	switch status {
	case string(engines.Success), string(engines.Failed), statusCancelled:
		return slog.LevelInfo
	case statusFault:
		return slog.LevelError
	default:
		return slog.LevelWarn
	}
}
