package gvisor

import (
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/enginetest"
	"github.com/mayfly-sandbox/mayfly/internal/testenv"
)

func start(t *testing.T, options Options) *Engine {
	t.Helper()
	options.Host = testenv.Docker(t)
	e, err := New(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	return e
}

func run(t *testing.T, e *Engine, job engines.Job, want engines.Status) (engines.Outcome, string) {
	t.Helper()
	var stdout, stderr strings.Builder
	if job.Limits.Time == 0 {
		job.Limits = enginetest.Limits()
	}
	job.Stdout, job.Stderr = &stdout, &stderr
	o, err := e.Run(t.Context(), job)
	if err != nil || o.Status != want {
		t.Fatalf("%s, want %s: %+v, %v\n%s%s", o.Status, want, o.Exception, err, &stdout, &stderr)
	}
	return o, stdout.String() + stderr.String()
}

func TestSuite(t *testing.T) { enginetest.Run(t, start(t, Options{})) }
