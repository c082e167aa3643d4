package pipeline_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/pipeline"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/scripted"
	"github.com/mayfly-sandbox/mayfly/store"
)

func (f *fixture) logRuns() *strings.Builder {
	var log strings.Builder
	f.args.RunLogger = slog.New(slog.NewTextHandler(&log, nil))
	return &log
}

func TestAGuestCannotWriteInTheLog(t *testing.T) {
	for _, name := range []string{"Card4111Error", "ValueError\nlevel=ERROR msg=Card4111", "ValueError Card4111"} {
		f := newFixture(t)
		log := f.logRuns()
		f.args.Audit.Content = true
		f.base.Script = func(g *scripted.Guest) (engines.Outcome, error) {
			_, _ = g.Ask("network", "Card4111.invalid")
			outcome := failure(name, "Card4111")
			outcome.Exception.Line = 411141114
			return outcome, nil
		}
		f.run(pipeline.Request{Code: "Card4111", Notebook: "Card4111"}, engines.Failed)

		line := log.String()
		if strings.Count(line, "\n") != 1 || strings.Contains(line, "Card") || strings.Contains(line, "error_line") {
			t.Errorf("the log is %q", line)
		}
		expectText(t, line, "level=INFO msg=run", " status=failed error_type=Other engine=wasm target=base wall_ms=")
	}
}

func TestTheRecordAndTheLogNameTheLimit(t *testing.T) {
	cases := []struct {
		outcome      engines.Outcome
		limit, value string
	}{
		{outcome: success},
		{outcome: failure("ToolError", "the tool failed")},
		{outcome: failure("ValueError", "No space left on device")},
		{outcome: engines.Outcome{Status: engines.Timeout}, limit: "limits.timeout", value: "30s"},
		{outcome: engines.Outcome{Status: engines.OutOfMemory}, limit: "limits.memory", value: "40 MiB"},
		{outcome: engines.Outcome{Status: engines.ProcessLimit}, limit: "limits.processes", value: "7"},
		{
			outcome: failure("OSError", "[Errno 51] No space left on device"),
			limit:   "limits.written_bytes or limits.written_files",
			value:   "1 MiB or 9",
		},
		{
			outcome: engines.Outcome{Status: engines.Success, Truncated: []string{"value"}},
			limit:   "limits.value",
			value:   "1 KiB",
		},
	}
	for _, c := range cases {
		f := newFixture(t)
		log := f.logRuns()
		f.args.Limits.Job.Processes = 7
		f.args.Limits.Job.WrittenBytes = 1 << 20
		f.args.Limits.Job.WrittenFiles = 9
		f.args.Limits.Job.Value = 1 << 10
		f.base.Script = ending(c.outcome)
		f.run(pipeline.Request{Timeout: 30 * time.Second, Memory: 40 << 20}, c.outcome.Status)

		if record := f.onlyRecord(); record.Limit != c.limit || record.LimitValue != c.value {
			t.Errorf("want %q and %q in %+v", c.limit, c.value, record)
		}
		expectText(t, log.String(), c.limit, c.value)
	}
}

func TestARunThatCannotBeRecordedIsLoggedAsAFault(t *testing.T) {
	f := newFixture(t)
	log := f.logRuns()
	f.store.appendErr = store.ErrFull
	_ = f.fail(pipeline.Request{})
	expectText(t, log.String(), "level=ERROR msg=run run="+f.onlyRecord().ID+" user=local status=fault")
}
