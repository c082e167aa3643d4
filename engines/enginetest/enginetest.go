// Package enginetest is the suite that every engine must pass. It tries each promise
// with code that no screen has seen. The cases that need only code and a result are
// the Python files in cases/.
package enginetest

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/cases"
)

//go:embed cases
var files embed.FS

// Limits are what the suite's jobs run under, unless a test lowers one.
func Limits() engines.Limits {
	return engines.Limits{
		Time: 2 * time.Minute, Memory: 256 << 20, Processes: 10, WrittenBytes: 8 << 20, WrittenFiles: 100,
		Value: 10_000, Displays: 5, DisplayBytes: 1 << 20,
	}
}

// Run tests the engine, and leaves it open.
func Run(t *testing.T, engine engines.Engine) {
	s := suite{engine}
	keys := strings.Fields("input stdin time status exit stdout stderr value json error line traceback file display truncated")
	cases.Run(t, files, "cases/*.py", keys, s.runCase)
	t.Run("nothing survives a run", s.nothingSurvives)
	t.Run("randomness is fresh", s.freshRandomness)
	t.Run("no network", s.noNetwork)
	t.Run("no host files or environment", s.noHost)
	t.Run("inputs are never written", s.inputsStay)
	t.Run("cancelling ends the code", s.cancelling)
	t.Run("the context's deadline is a timeout", s.contextDeadline)
	t.Run("waiting for stdin ends at the deadline", s.blockedStdin)
	t.Run("the guest can ask", s.asking)
	t.Run("runs at once stay apart", s.concurrent)
}

type suite struct{ engine engines.Engine }

// A ran is an outcome with its output.
type ran struct {
	engines.Outcome
	stdout, stderr string
}

func (r ran) String() string {
	return fmt.Sprintf("%s, value %+v, exception %+v, stdout %.500q, stderr %.500q", r.Status, r.Value, r.Exception, r.stdout, r.stderr)
}

func (r ran) value() string {
	if r.Value == nil {
		return "absent"
	}
	return r.Value.Text
}

func (s suite) run(t *testing.T, job engines.Job) ran {
	t.Helper()
	var stdout, stderr strings.Builder
	job.Limits, job.Stdout, job.Stderr = cmp.Or(job.Limits, Limits()), &stdout, &stderr
	outcome, err := s.engine.Run(t.Context(), job)
	if err != nil {
		t.Errorf("Run: %v", err)
	}
	return ran{outcome, stdout.String(), stderr.String()}
}

func (s suite) expect(t *testing.T, job engines.Job, value string) {
	t.Helper()
	if r := s.run(t, job); r.Status != engines.Success || r.value() != value {
		t.Errorf("got %v; want the value %s", r, value)
	}
}

func input(name, content string) engines.Input {
	return engines.Input{Name: name, Size: int64(len(content)), Content: bytes.NewReader([]byte(content))}
}

func (s suite) runCase(t *testing.T, c cases.Case) {
	t.Parallel()
	job := engines.Job{Code: c.Code, Limits: Limits()}
	for name, content := range c.Files() {
		job.Inputs = append(job.Inputs, input(name, content))
	}
	if stdin, ok := c.Get("stdin"); ok {
		job.Stdin = strings.NewReader(stdin)
	}
	if limit, ok := c.Get("time"); ok {
		job.Limits.Time, _ = time.ParseDuration(limit) // if it is wrong, the case times out
	}
	r := s.run(t, job)
	status, _ := c.Get("status")
	if want := cmp.Or(status, "success"); !strings.Contains(want, string(r.Status)) || r.Status == "" {
		t.Fatalf("got %v; want %s", r, want)
	}
	if r.Status == engines.Failed && r.Exception == nil {
		t.Fatal("it failed with no exception")
	}
	c.Equal(t, "exit", strconv.Itoa(r.ExitCode))
	c.Equal(t, "stdout", r.stdout)
	c.Contains(t, "stderr", r.stderr)
	c.Equal(t, "value", r.value())
	c.Equal(t, "json", cmp.Or(string(cmp.Or(r.Value, &engines.Value{}).JSON), "absent"))
	c.Equal(t, "truncated", strings.Join(r.Truncated, " "))
	e := cmp.Or(r.Exception, &engines.Exception{})
	c.Contains(t, "error", e.Type+": "+e.Message)
	c.Equal(t, "line", strconv.Itoa(e.Line))
	c.Equal(t, "traceback", e.Traceback)
	if strings.Contains(e.Traceback, "/opt/runner") {
		t.Errorf("the runner shows in\n%s", e.Traceback)
	}
	var made, shown []string
	for _, f := range r.Files {
		made = append(made, f.Name+" = "+strconv.Quote(string(f.Data)))
	}
	for _, d := range r.Displays {
		shown = append(shown, d.MIME+" "+string(d.Data))
	}
	lists := map[string][]string{"file": made, "display": shown}
	if r.Status == engines.Timeout && made == nil && slices.Contains(r.Truncated, "files") {
		delete(lists, "file") // a kill need not wait for them, if it says so
	}
	for key, got := range lists {
		if want := c.All(key); want != nil && cmp.Or(strings.Join(got, "\n"), "none") != strings.Join(want, "\n") {
			t.Errorf("%ss are %.200q, want %q", key, got, want)
		}
	}
}
