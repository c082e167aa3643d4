package gvisor

import (
	"slices"
	"sync"
	"testing"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/enginetest"
)

// startAhead returns an engine that expects a job with the usual limits, and the container that it has started for it.
func startAhead(t *testing.T, dir string) (e *Engine, id string) {
	t.Helper()
	e = start(t, Options{Dir: dir, FirstJob: &engines.Job{Limits: enginetest.Limits()}})
	eventually(t, "a container was started", func() bool { return len(own(t, e)) == 1 })
	return e, own(t, e)[0]
}

func TestAContainerIsStartedForTheFirstJob(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := start(t, Options{Dir: dir}).Close(); err != nil { // This takes the inventory, in a container of its own.
		t.Fatal(err)
	}

	t.Run("only the first job gets it", func(t *testing.T) {
		e, id := startAhead(t, dir)
		var running []string
		job := engines.Job{
			Code:   "open('/tmp/x', 'w').close(); print(1); import time; time.sleep(0.2); open('a.txt').read()",
			Inputs: text("a.txt", "input"),
			Limits: enginetest.Limits(),
			Stdout: writerFunc(sync.OnceFunc(func() { running = own(t, e) })),
		}
		o, err := e.Run(t.Context(), job)
		if err != nil || o.Value == nil || o.Value.Text != "'input'" || !slices.Equal(running, []string{id}) {
			t.Errorf("%+v, %v, in %v and not %s", o, err, running, id)
		}
		_, out := run(t, e, engines.Job{Code: "import os; print(os.listdir('/tmp'))"}, engines.Success)
		if out != "[]\n" {
			t.Errorf("the second job sees %s", out)
		}
	})
	t.Run("a job with other limits does not", func(t *testing.T) {
		e, _ := startAhead(t, dir)
		job := engines.Job{Code: "held = b'x' * (150 << 20)", Limits: enginetest.Limits()}
		job.Limits.Memory = 128 << 20
		run(t, e, job, engines.OutOfMemory)
		eventually(t, "both containers went", func() bool { return len(own(t, e)) == 0 })
	})
	t.Run("Close removes it", func(t *testing.T) {
		e, _ := startAhead(t, dir)
		if err := e.Close(); err != nil || len(own(t, e)) > 0 {
			t.Errorf("left behind: %v, %v", own(t, e), err)
		}
	})
}
