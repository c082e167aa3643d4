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
	job := engines.Job{
		Code:   "print('spinning')\nwhile True: pass",
		Limits: enginetest.Limits(),
		Stdout: writerFunc(sync.OnceFunc(started)),
	}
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
	o, err := e.Run(t.Context(), job)
	if err != nil || o.Status != engines.Timeout || !slices.Equal(o.Truncated, []string{"files"}) {
		t.Errorf("%s, %q truncated, %v", o.Status, o.Truncated, err)
	}
	eventually(t, "the container went", func() bool { return len(own(t, e)) == 0 })
}

// A supervisor that the code had taken over could send its ending and stay.
func TestAContainerThatDoesNotExitIsKilled(t *testing.T) {
	e := start(t, Options{Dir: t.TempDir()})
	s, err := e.start(t.Context(), order{limits: enginetest.Limits(), wait: time.Hour})
	if err != nil {
		t.Fatal(err)
	}
	s.exiting = true
	s.destroy()
	if slices.Contains(own(t, e), s.id) {
		t.Error("it is still there")
	}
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
	_ = victim.Process.Kill()
	_ = victim.Wait()
	eventually(t, "its containers went", func() bool { return len(own(t, e)) == 0 })
}

// createIdle makes a container that is never started, with all the files that one has.
func createIdle(t *testing.T, s *sandbox) (id string) {
	e := s.engine
	host := s.hostConfig()
	host.Mounts[0].Source = e.options.Dir // No reaper removes this meanwhile.
	made, err := e.daemon.ContainerCreate(t.Context(), s.config(order{wait: time.Minute}), host, nil, nil, s.name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.destroy)
	s.watch, err = trace.Listen(t.Context(), e.watchDir, made.ID, s.name, e.daemon.About.Architecture)
	if err != nil {
		t.Fatal(err)
	}
	return made.ID
}

func TestTheReaperTakesOnlyWhatHasExpiredOrIsAbandoned(t *testing.T) {
	e := start(t, Options{Dir: t.TempDir()})
	for _, left := range []struct {
		lifetime time.Duration
		lock     string
		stays    bool
	}{
		{lifetime: time.Minute, lock: "none", stays: true},
		{lifetime: time.Minute, lock: "held", stays: true},
		{lifetime: time.Minute, lock: "released"},
		{lifetime: -time.Minute, lock: "none"},
	} {
		s := e.newSandbox(e.resourcesFor(enginetest.Limits(), 0), left.lifetime)
		if left.lock != "none" {
			s.lock = e.lock(s.name)
		}
		if err := s.makeStaging(); err != nil && left.stays {
			t.Fatal(err)
		}
		id := createIdle(t, s)
		if left.lock == "released" {
			s.unlock(false)
		}

		e.reap()
		asExpected := func() bool { return slices.Contains(own(t, e), id) == left.stays }
		eventually(t, "the container was as it should be", asExpected)
		paths := []string{s.staging, filepath.Join(e.watchDir, s.name), filepath.Join(e.watchDir, id+".json")}
		for _, path := range paths {
			if _, err := os.Stat(path); (err == nil) != left.stays {
				t.Errorf("%+v: %s: %v", left, path, err)
			}
		}
	}
}

func TestARestartOfDocker(t *testing.T) {
	options := Options{Host: testenv.DockerAlone(t), Dir: t.TempDir(), Pool: 1, PoolLimits: spinning(nil).Limits}
	e, err := New(t.Context(), options)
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
