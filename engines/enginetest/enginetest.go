// Package enginetest is the suite that every engine must pass. It tries each promise
// with code that no screen has seen. The cases that need only code and a result are
// the Python files in cases/.
package enginetest

import (
	"cmp"
	"embed"
	"fmt"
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
		Time:         2 * time.Minute,
		Memory:       256 << 20,
		Processes:    10,
		WrittenBytes: 8 << 20,
		WrittenFiles: 100,
		Value:        10_000,
		Displays:     5,
		DisplayBytes: 1 << 20,
	}
}

// Run tests the engine, and leaves it open.
func Run(t *testing.T, engine engines.Engine) {
	s := suite{engine: engine}
	cases.Run(t, files, "cases/*.py", caseKeys, s.runCase)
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

// A result is an outcome with its output.
type result struct {
	engines.Outcome
	stdout, stderr string
}

func (r result) String() string {
	return fmt.Sprintf("%s, value %+v, exception %+v, stdout %.500q, stderr %.500q",
		r.Status, r.Value, r.Exception, r.stdout, r.stderr)
}

func (r result) value() string {
	if r.Value == nil {
		return "absent"
	}
	return r.Value.Text
}

func (s suite) run(t *testing.T, job engines.Job) result {
	t.Helper()
	var stdout, stderr strings.Builder
	job.Limits = cmp.Or(job.Limits, Limits())
	job.Stdout = &stdout
	job.Stderr = &stderr
	outcome, err := s.engine.Run(t.Context(), job)
	if err != nil {
		t.Errorf("Run: %v", err)
	}
	return result{Outcome: outcome, stdout: stdout.String(), stderr: stderr.String()}
}

func (s suite) expect(t *testing.T, job engines.Job, value string) {
	t.Helper()
	if r := s.run(t, job); r.Status != engines.Success || r.value() != value {
		t.Errorf("got %v; want the value %s", r, value)
	}
}

func input(name, content string) engines.Input {
	return engines.Input{Name: name, Size: int64(len(content)), Content: strings.NewReader(content)}
}
