package gvisor

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/enginetest"
	"github.com/mayfly-sandbox/mayfly/internal/container/trace"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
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

// With the supervisor frozen, only the host can end the run, and no file can come.
func TestTheHostKillsAtTheDeadline(t *testing.T) {
	e := start(t, Options{Dir: t.TempDir()})
	eventually(t, "the inventory's container went", func() bool { return len(own(t, e)) == 0 })
	job := spinning(func() {
		if err := e.daemon.ContainerKill(t.Context(), own(t, e)[0], "STOP"); err != nil {
			t.Error(err)
		}
	})
	job.Limits.Time = 2 * time.Second
	if o, err := e.Run(t.Context(), job); err != nil || o.Status != engines.Timeout || !slices.Equal(o.Truncated, []string{"files"}) {
		t.Errorf("%s, %q truncated, %v", o.Status, o.Truncated, err)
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

func TestTheReaperTakesOnlyWhatHasExpiredOrIsAbandoned(t *testing.T) {
	e := start(t, Options{Dir: t.TempDir()})
	for _, left := range []struct {
		lifetime time.Duration
		hold     string
		stays    bool
	}{{time.Minute, "none", true}, {time.Minute, "held", true}, {time.Minute, "let go", false}, {-time.Minute, "none", false}} {
		c := &box{shape: e.shapeFor(enginetest.Limits(), 0), engine: e}
		if c.christen(left.lifetime); left.hold != "none" {
			c.held = e.hold(c.name)
		}
		if err := c.makeStaging(); err != nil && left.stays {
			t.Fatal(err)
		}
		config, host := e.settings(c, time.Minute, nil)
		host.Mounts[0].Source = e.options.Dir // which no reaper removes meanwhile
		made, err := e.daemon.ContainerCreate(t.Context(), config, host, nil, nil, c.name)
		if err != nil {
			t.Fatal(err)
		} else if c.watch, err = trace.Listen(t.Context(), e.watchDir, made.ID, c.name, e.daemon.About.Architecture); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(c.destroy)
		if left.hold == "let go" {
			c.letGo(false)
		}
		e.reap()
		eventually(t, "the container was as it should be", func() bool { return slices.Contains(own(t, e), made.ID) == left.stays })
		for _, path := range []string{c.staging, filepath.Join(e.watchDir, c.name), filepath.Join(e.watchDir, made.ID+".json")} {
			if _, err := os.Stat(path); (err == nil) != left.stays {
				t.Errorf("%+v: %s: %v", left, path, err)
			}
		}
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
