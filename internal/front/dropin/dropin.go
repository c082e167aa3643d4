// Package dropin is what the routes share that stand in for other services. Those services run a Python process, so
// their clients expect its exit code and its stderr.
package dropin

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

// Decode reads a request's JSON. It ignores unknown fields, as the other services do.
func Decode(body []byte, into any) error {
	err := json.Unmarshal(body, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := cmp.Or(wrong.Field, "the request")
		return web.Refusal(http.StatusBadRequest, "%.100q cannot be a JSON %.40s", field, wrong.Value)
	}
	if err != nil {
		return web.Refusal(http.StatusBadRequest, "the request is not JSON: %v", err)
	}
	return nil
}

// ExitCode is 0 only if the run succeeded, even if the code was never started.
func ExitCode(result *mayfly.Result) int {
	if result.Error == nil {
		return 0
	}
	return cmp.Or(result.ExitCode, 1)
}

// Stderr returns what a Python process would have left on stderr. If the run did not end in an exception of the
// code's own, it also says how it did end.
func Stderr(result *mayfly.Result) string {
	failure := result.Error
	if failure == nil {
		return result.Stderr
	}
	if failure.Type == "SystemExit" && failure.Traceback == "" {
		return result.Stderr
	}

	text := result.Stderr
	if failure.Traceback != "" {
		text = appendLines(text, failure.Traceback)
	}
	if failure.Traceback == "" || result.Status != mayfly.StatusFailed {
		text = appendLines(text, failure.Type+": "+failure.Message)
	}
	return text
}

func appendLines(text, lines string) string {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text + strings.TrimSuffix(lines, "\n") + "\n"
}
