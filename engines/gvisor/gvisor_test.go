package gvisor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/system"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/enginetest"
	"github.com/mayfly-sandbox/mayfly/internal/container/docker"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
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

// own returns the containers that have the engine's staging folder mounted.
func own(t *testing.T, e *Engine) (ids []string) {
	t.Helper()
	all, err := e.daemon.ContainerList(context.Background(), container.ListOptions{All: true})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range all {
		if len(c.Mounts) > 0 && strings.HasPrefix(c.Mounts[0].Source, e.options.Dir) {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

// eventually is for what nothing waits for. It is no measure of speed.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for began := time.Now(); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatal("it never came about that " + what)
		}
	}
}

type writerFunc func()

func (f writerFunc) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

func text(name, content string) []engines.Input {
	return []engines.Input{{Name: name, Size: int64(len(content)), Content: strings.NewReader(content)}}
}

func TestEachSettingFromOutsideAndInside(t *testing.T) {
	e := start(t, Options{Dir: t.TempDir()})
	eventually(t, "the inventory's container went", func() bool { return len(own(t, e)) == 0 })
	code, err := os.ReadFile("testdata/inside.py")
	if err != nil {
		t.Fatal(err)
	}
	stdin, proceed := io.Pipe()
	var seen container.InspectResponse
	look := sync.OnceFunc(func() {
		defer proceed.Close()
		seen, _ = e.daemon.ContainerInspect(t.Context(), own(t, e)[0])
	})
	o, err := e.Run(t.Context(), engines.Job{Code: string(code), Inputs: text("in.txt", "x"), Stdin: stdin, Stdout: writerFunc(look), Limits: enginetest.Limits()})
	if err != nil || o.Status != engines.Success {
		t.Fatalf("%s: %+v, %v", o.Status, o.Exception, err)
	}
	h := seen.HostConfig
	got := fmt.Sprint(h.Runtime, " ", h.NetworkMode, " ", h.CapDrop, h.CapAdd, h.SecurityOpt, " ", seen.Config.User, " ", h.ReadonlyRootfs, h.Privileged,
		h.Memory, h.MemorySwap, h.NanoCPUs, *h.PidsLimit > 0, len(seen.Mounts), seen.Mounts[0].RW, " ", h.LogConfig.Type)
	if want := "runsc none [ALL] [] [no-new-privileges] 1000:1000 true false 268435456 268435456 1000000000 true 1 false none"; got != want {
		t.Errorf("the settings are\n%s, want\n%s", got, want)
	}
	if strings.Contains(fmt.Sprint(seen.Args, seen.Config.Env), "looking") {
		t.Error("the code is on the command line")
	}
	if err := e.Close(); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(e.stagingRoot()); len(left)+len(own(t, e)) > 0 {
		t.Errorf("left behind: %v, %v", left, own(t, e))
	}
}

func TestProcesses(t *testing.T) {
	e := start(t, Options{})
	const children = "import os, time\nfor _ in range(%d):\n    if os.fork() == 0: time.sleep(99)\ntime.sleep(%v)"
	for name, c := range map[string]struct {
		code string
		want engines.Status
	}{
		"ten":                 {fmt.Sprintf(children, 9, 0.2), engines.Success},
		"eleven":              {fmt.Sprintf(children, 10, 99), engines.ProcessLimit},
		"eleven at the end":   {fmt.Sprintf(children, 10, 0), engines.ProcessLimit},
		"a storm that copes":  {"import os\nwhile True:\n    try: os.fork()\n    except OSError: pass", engines.ProcessLimit},
		"many, one by one":    {"import os\nfor _ in range(15): assert os.system('true') == 0", engines.Success},
		"a pool of threads":   {"import time, concurrent.futures as c\nlist(c.ThreadPoolExecutor(16).map(time.sleep, [0.1] * 16))", engines.Success},
		"a pool of processes": {"import multiprocessing as m\ndef f(x): return -x\nwith m.Pool(3) as p: assert p.map(f, [1]) == [-1]", engines.Success},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t, e, engines.Job{Code: c.code}, c.want)
		})
	}
}

func TestThreadsAreWaitedFor(t *testing.T) {
	if _, out := run(t, start(t, Options{}), engines.Job{Code: "import threading; threading.Timer(0.2, print, ['late']).start()"}, engines.Success); out != "late\n" {
		t.Errorf("the output is %q", out)
	}
}

func TestThePoolGivesEachContainerOnce(t *testing.T) {
	for _, stream := range []bool{false, true} {
		e := start(t, Options{Pool: 1, PoolLimits: enginetest.Limits(), StreamInputs: stream})
		drawn := map[string]bool{}
		for _, name := range []string{"a.txt", "deep/b.txt"} {
			code := "import glob, sys; print('pandas' in sys.modules, [open(f).read() for f in glob.glob('/inputs/**/*.txt', recursive=True)])\n" +
				"import numpy; numpy.random.random()"
			o, out := run(t, e, engines.Job{Code: code, Inputs: text(name, name)}, engines.Success)
			if out != "True ['"+name+"']\n" || drawn[o.Value.Text] {
				t.Errorf("streaming %v: the output is %q, and it drew %s", stream, out, o.Value.Text)
			}
			drawn[o.Value.Text] = true
		}
	}
}

func TestInputsAreStreamedIfTheyCannotBeStaged(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "staging"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	e := start(t, Options{Dir: dir})
	o, _ := run(t, e, engines.Job{Code: "len(open('big').read())", Inputs: text("big", strings.Repeat("x", 20<<20))}, engines.Success)
	if o.Value.Text != "20971520" || !e.streams.Load() {
		t.Errorf("got %s", o.Value.Text)
	}
}

func TestPandasInLittleMemory(t *testing.T) {
	job := engines.Job{Code: "import pandas; int(pandas.read_csv('a.csv').groupby('k').v.sum().iloc[0])", Inputs: text("a.csv", "k,v\na,1\na,2\n"), Limits: enginetest.Limits()}
	job.Limits.Memory = 128 << 20
	if o, _ := run(t, start(t, Options{}), job, engines.Success); o.Value.Text != "3" {
		t.Error(o.Value.Text)
	}
}

func TestTheImageHasWhatItsListSays(t *testing.T) {
	modules := start(t, Options{}).Info().Modules
	for _, name := range docker.RecipeModules() {
		if !slices.Contains(modules, name) {
			t.Errorf("it has no %s", name)
		}
	}
}

func TestADamagedListOfModulesIsMadeAgain(t *testing.T) {
	dir := t.TempDir()
	want := start(t, Options{Dir: dir}).Info().Modules
	files, _ := filepath.Glob(filepath.Join(dir, "image-cache", "*"))
	sound, err := os.ReadFile(files[0])
	if err := errors.Join(err, os.WriteFile(files[0], []byte(strings.ReplaceAll(string(sound), "pandas", "pandaw")), 0o644)); err != nil {
		t.Fatal(err)
	}
	got := start(t, Options{Dir: dir}).Info().Modules
	if now, _ := os.ReadFile(files[0]); !slices.Equal(got, want) || !slices.Equal(now, sound) {
		t.Errorf("the modules are %q", got)
	}
}

func TestItRefusesWithoutRunsc(t *testing.T) {
	e := start(t, Options{})
	about := e.daemon.About
	about.Runtimes = map[string]system.RuntimeWithStatus{"runc": {}}
	without := &Engine{options: e.options, daemon: &docker.Daemon{Client: e.daemon.Client, About: about}}
	if err := without.prepare(t.Context()); err == nil || !strings.Contains(err.Error(), "no runtime named runsc") {
		t.Error(err)
	}
	if _, err := New(t.Context(), Options{Host: e.options.Host, Image: "no-such-image"}); !errors.Is(err, engines.ErrUnavailable) || !strings.Contains(err.Error(), "image build") {
		t.Error(err)
	}
}

func TestAttemptsAtTheNetworkAreSeen(t *testing.T) {
	e := start(t, Options{})
	host, port := testenv.Outside(t)
	code := fmt.Sprintf(`import socket as s
for _ in range(3000): s.socket().connect_ex(("127.0.0.1", 9))
for attempt in (lambda: s.socket().connect(to), lambda: s.socket(type=s.SOCK_DGRAM).sendto(b"x", to), lambda: s.gethostbyname("name.invalid")):
    to = (%q, %d)
    try: attempt()
    except OSError: print("failed")`, host, port)
	o, out := run(t, e, engines.Job{Code: code}, engines.Success)
	want := []engines.Egress{
		{Kind: "connect", Destination: "127.0.0.1:9", Count: 3000},
		{Kind: "connect", Destination: fmt.Sprint(host, ":", port), Outside: true, Count: 1},
		{Kind: "send", Destination: "unknown", Outside: true, Count: 1},
	}
	if out != strings.Repeat("failed\n", 3) || len(o.Egress) < 4 || !slices.Equal(o.Egress[:3], want) || o.Egress[3].Kind != "lookup" || o.Egress[3].Outside {
		t.Errorf("%q, %+v", out, o.Egress)
	}
}
