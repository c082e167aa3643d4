package gvisor

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/docker/docker/api/types/container"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/enginetest"
	"github.com/mayfly-sandbox/mayfly/internal/testenv"
)

func spinning(started func()) engines.Job {
	job := engines.Job{Code: "print('spinning')\nwhile True: pass", Limits: enginetest.Limits(), Stdout: writerFunc(sync.OnceFunc(started))}
	job.Limits.Time = time.Hour
	return job
}

func TestNothingOutlivesACancelOrAFailedStart(t *testing.T) {
	e := start(t, Options{Dir: t.TempDir()})
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := e.Run(ctx, spinning(cancel)); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	for _, patience := range []time.Duration{time.Millisecond, 50 * time.Millisecond} {
		e.options.StartTimeout = patience
		if _, err := e.Run(t.Context(), spinning(cancel)); !errors.Is(err, engines.ErrUnavailable) {
			t.Error(err)
		}
	}
	if err := e.Close(); err != nil || len(own(t, e)) > 0 {
		t.Errorf("%v, %v", own(t, e), err)
	}
}

// With the supervisor frozen, only the host can end the run.
func TestTheHostKillsAtTheDeadline(t *testing.T) {
	e := start(t, Options{Dir: t.TempDir()})
	eventually(t, "the inventory's container went", func() bool { return len(own(t, e)) == 0 })
	job := spinning(func() {
		if err := e.daemon.ContainerKill(t.Context(), own(t, e)[0], "STOP"); err != nil {
			t.Error(err)
		}
	})
	job.Limits.Time = 2 * time.Second
	if o, err := e.Run(t.Context(), job); err != nil || o.Status != engines.Timeout {
		t.Errorf("%s, %v", o.Status, err)
	}
	eventually(t, "the container went", func() bool { return len(own(t, e)) == 0 })
}

func TestNothingOutlivesAKilledProcess(t *testing.T) {
	if dir := os.Getenv("VICTIM_DIR"); dir != "" {
		e := start(t, Options{Dir: dir, Pool: 1, PoolLimits: enginetest.Limits()})
		_, _ = e.Run(t.Context(), spinning(func() { _, _ = os.Stdout.WriteString("\n") }))
	}
	e := start(t, Options{Dir: t.TempDir()})
	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), "VICTIM_DIR="+e.options.Dir)
	said, err := victim.StdoutPipe()
	if err := errors.Join(err, victim.Start()); err != nil {
		t.Fatal(err)
	}
	if _, err := said.Read(make([]byte, 1)); err != nil || len(own(t, e)) == 0 {
		t.Fatalf("nothing is running: %v", err)
	}
	_, _ = victim.Process.Kill(), victim.Wait()
	eventually(t, "its containers went", func() bool { return len(own(t, e)) == 0 })
}

func TestTheReaperTakesOnlyWhatHasExpired(t *testing.T) {
	e := start(t, Options{Dir: t.TempDir()})
	leave := func(lifetime time.Duration) (id, staging string) {
		c := &box{shape: e.shapeFor(enginetest.Limits(), 0), engine: e}
		c.christen(lifetime)
		err := c.makeStaging()
		config, host := e.settings(c, time.Minute, nil)
		made, createErr := e.daemon.ContainerCreate(t.Context(), config, host, nil, nil, c.name)
		if err := errors.Join(err, createErr); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = e.daemon.ContainerRemove(context.Background(), made.ID, container.RemoveOptions{}) })
		return made.ID, c.staging
	}
	live, liveStaging := leave(time.Minute)
	stale, staleStaging := leave(-time.Minute)
	e.reap()
	eventually(t, "the stale container went", func() bool { return !slices.Contains(own(t, e), stale) })
	_, liveErr := os.Stat(liveStaging)
	if _, staleErr := os.Stat(staleStaging); !slices.Contains(own(t, e), live) || liveErr != nil || staleErr == nil {
		t.Errorf("%v are left; the live folder: %v; the stale one: %v", own(t, e), liveErr, staleErr)
	}
}

func TestARestartOfDocker(t *testing.T) {
	e, err := New(t.Context(), Options{Host: testenv.DockerAlone(t), Dir: t.TempDir(), Pool: 1, PoolLimits: spinning(nil).Limits})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	_, err = e.Run(t.Context(), spinning(func() {
		if out, err := testenv.Script("restart"); err != nil {
			t.Error(out, err)
		}
	}))
	if !errors.Is(err, engines.ErrUnavailable) {
		t.Errorf("the error is %v", err)
	}
	run(t, e, engines.Job{Code: "1"}, engines.Success)
	if err := e.Close(); err != nil || len(own(t, e)) > 0 {
		t.Errorf("%v, %v", own(t, e), err)
	}
}
