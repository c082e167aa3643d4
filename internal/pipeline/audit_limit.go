package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/settings"
)

// A limitHit is a limit that a run reached. The zero value stands for none.
type limitHit struct {
	setting string
	value   string // what was in force for the run, which may be less than the setting
}

func sizeLimit(setting string, bytes int64) limitHit {
	return limitHit{setting: setting, value: settings.Size(bytes)}
}

func countLimit(setting string, count int) limitHit {
	return limitHit{setting: setting, value: strconv.Itoa(count)}
}

func durationLimit(setting string, duration time.Duration) limitHit {
	return limitHit{setting: setting, value: duration.String()}
}

// findLimit returns the limit that ended a run, or else one that cut its result short.
func (p *Pipeline) findLimit(ctx context.Context, r *run, e execution, result *Result, failure error) limitHit {
	if over, ok := errors.AsType[*LimitError](failure); ok {
		return sizeLimit(over.Setting, over.Limit)
	}
	if failure != nil {
		return limitHit{}
	}

	switch {
	case result.Status == engines.Timeout:
		return durationLimit("limits.timeout", timeLimit(ctx, r))
	case result.Status == engines.OutOfMemory:
		return sizeLimit("limits.memory", memoryLimit(r, e.plan))
	case result.Status == engines.ProcessLimit:
		return countLimit("limits.processes", r.limits.Processes)
	case failedWith(result, "ToolError", "") && r.tools != nil && r.tools.limitHit.setting != "":
		return r.tools.limitHit
	case failedWith(result, "OSError", "No space left on device"):
		// The code gets the same error for both limits, and the host is not told which it was.
		value := fmt.Sprintf("%s or %d", settings.Size(r.limits.WrittenBytes), r.limits.WrittenFiles)
		return limitHit{setting: "limits.written_bytes or limits.written_files", value: value}
	case slices.Contains(result.Truncated, "stdout"), slices.Contains(result.Truncated, "stderr"):
		return sizeLimit("limits.output", p.Limits.Output)
	case slices.Contains(result.Truncated, "value"):
		return sizeLimit("limits.value", r.limits.Value)
	case slices.Contains(result.Truncated, "displays"):
		value := fmt.Sprintf("%d or %s", r.limits.Displays, settings.Size(r.limits.DisplayBytes))
		return limitHit{setting: "limits.displays or limits.display_bytes", value: value}
	}
	return limitHit{}
}

// failedWith reports whether the result has an error of the type, with the words in its message.
func failedWith(result *Result, errorType, words string) bool {
	return result.Error != nil && result.Error.Type == errorType && strings.Contains(result.Error.Message, words)
}
