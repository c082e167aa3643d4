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

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/system"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/enginetest"
	"github.com/mayfly-sandbox/mayfly/internal/build/recipe"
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
	job.Stdout = &stdout
	job.Stderr = &stderr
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
	if !testenv.Eventually(done) {
		t.Fatal("it never came about that " + what)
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

func checkSettings(t *testing.T, seen container.InspectResponse) {
	host := seen.HostConfig
	for _, setting := range []struct {
		name string
		got  any
		want string
	}{
		{name: "the runtime", got: host.Runtime, want: "runsc"},
		{name: "the network", got: host.NetworkMode, want: "none"},
		{name: "dropped capabilities", got: host.CapDrop, want: "[ALL]"},
		{name: "added capabilities", got: host.CapAdd, want: "[]"},
		{name: "security options", got: host.SecurityOpt, want: "[no-new-privileges]"},
		{name: "the user", got: seen.Config.User, want: "1000:1000"},
		{name: "a read-only root", got: host.ReadonlyRootfs, want: "true"},
		{name: "privileged", got: host.Privileged, want: "false"},
		{name: "memory", got: host.Memory, want: "268435456"},
		{name: "memory and swap", got: host.MemorySwap, want: "268435456"},
		{name: "processors", got: host.NanoCPUs, want: "1000000000"},
		{name: "a limit on tasks", got: *host.PidsLimit > 0, want: "true"},
		{name: "mounts", got: len(seen.Mounts), want: "1"},
		{name: "a writable mount", got: seen.Mounts[0].RW, want: "false"},
		{name: "the log", got: host.LogConfig.Type, want: "none"},
	} {
		if got := fmt.Sprint(setting.got); got != setting.want {
			t.Errorf("%s: got %s, want %s", setting.name, got, setting.want)
		}
	}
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
	o, err := e.Run(t.Context(), engines.Job{
		Code:   string(code),
		Inputs: text("in.txt", "x"),
		Stdin:  stdin,
		Stdout: writerFunc(look),
		Limits: enginetest.Limits(),
	})
	if err != nil || o.Status != engines.Success {
		t.Fatalf("%s: %+v, %v", o.Status, o.Exception, err)
	}
	checkSettings(t, seen)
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
		"ten": {
			code: fmt.Sprintf(children, 9, 0.2),
			want: engines.Success,
		},
		"eleven": {
			code: fmt.Sprintf(children, 10, 99),
			want: engines.ProcessLimit,
		},
		"eleven at the end": {
			code: fmt.Sprintf(children, 10, 0),
			want: engines.ProcessLimit,
		},
		"a storm that copes": {
			code: "import os\nwhile True:\n    try: os.fork()\n    except OSError: pass",
			want: engines.ProcessLimit,
		},
		"many, one by one": {
			code: "import os\nfor _ in range(15): assert os.system('true') == 0",
			want: engines.Success,
		},
		"a pool of threads": {
			code: "import time, concurrent.futures as c\nlist(c.ThreadPoolExecutor(16).map(time.sleep, [0.1] * 16))",
			want: engines.Success,
		},
		"a pool of processes": {
			code: "import multiprocessing as m\ndef f(x): return -x\nwith m.Pool(3) as p: assert p.map(f, [1]) == [-1]",
			want: engines.Success,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t, e, engines.Job{Code: c.code}, c.want)
		})
	}
}

// Its JSON would be some twenty times the limit, which is more than the host holds of a value's frame.
func TestAValueOfManyLongNumbersIsOnlyCut(t *testing.T) {
	job := engines.Job{Code: "[-1.2345678901234567e-100] * 1_000_000", Limits: enginetest.Limits()}
	job.Limits.Value = 1 << 20
	o, _ := run(t, start(t, Options{}), job, engines.Success)
	if o.Value.JSON != nil || !slices.Equal(o.Truncated, []string{"value"}) {
		t.Errorf("there are %d bytes of JSON, and %q is truncated", len(o.Value.JSON), o.Truncated)
	}
}

func TestThreadsAreWaitedFor(t *testing.T) {
	job := engines.Job{Code: "import threading; threading.Timer(0.2, print, ['late']).start()"}
	_, out := run(t, start(t, Options{}), job, engines.Success)
	if out != "late\n" {
		t.Errorf("the output is %q", out)
	}
}

func TestThePoolGivesEachContainerOnce(t *testing.T) {
	const code = `import glob, sys
print('pandas' in sys.modules, [open(f).read() for f in glob.glob('/inputs/**/*.txt', recursive=True)])
import numpy
numpy.random.random()`
	for _, stream := range []bool{false, true} {
		e := start(t, Options{Pool: 1, PoolLimits: enginetest.Limits(), StreamInputs: stream})
		drawn := map[string]bool{}
		for _, name := range []string{"a.txt", "deep/b.txt"} {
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
	job := engines.Job{Code: "len(open('big').read())", Inputs: text("big", strings.Repeat("x", 20<<20))}
	o, _ := run(t, e, job, engines.Success)
	if o.Value.Text != "20971520" || !e.streams.Load() {
		t.Errorf("got %s", o.Value.Text)
	}
}

func TestPandasInLittleMemory(t *testing.T) {
	job := engines.Job{
		Code:   "import pandas; int(pandas.read_csv('a.csv').groupby('k').v.sum().iloc[0])",
		Inputs: text("a.csv", "k,v\na,1\na,2\n"),
		Limits: enginetest.Limits(),
	}
	job.Limits.Memory = 128 << 20
	if o, _ := run(t, start(t, Options{}), job, engines.Success); o.Value.Text != "3" {
		t.Error(o.Value.Text)
	}
}

func TestTheImageHasWhatItsListSays(t *testing.T) {
	modules := start(t, Options{}).Info().Modules
	for _, name := range recipe.Image.Modules() {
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
	if err != nil {
		t.Fatal(err)
	}
	damaged := strings.ReplaceAll(string(sound), "pandas", "pandaw")
	if err := os.WriteFile(files[0], []byte(damaged), 0o644); err != nil {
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
	_, err := New(t.Context(), Options{Host: e.options.Host, Image: "no-such-image"})
	if !errors.Is(err, engines.ErrUnavailable) || !strings.Contains(err.Error(), "image build") {
		t.Error(err)
	}
}

func TestAttemptsAtTheNetworkAreSeen(t *testing.T) {
	checkAttemptsAreSeen(t, start(t, Options{}), "", "")
}

// checkAttemptsAreSeen first runs the prelude, which must print what is given.
func checkAttemptsAreSeen(t *testing.T, e *Engine, prelude, printed string) {
	host, port := testenv.Outside(t)
	code := fmt.Sprintf(`import socket as s
for _ in range(3000): s.socket().connect_ex(("127.0.0.1", 9))
for attempt in (
    lambda: s.socket().connect(to),
    lambda: s.socket(type=s.SOCK_DGRAM).sendto(b"x", to),
    lambda: s.gethostbyname("name.invalid"),
):
    to = (%q, %d)
    try: attempt()
    except OSError: print("failed")`, host, port)
	o, out := run(t, e, engines.Job{Code: prelude + code}, engines.Success)
	want := []engines.Egress{
		{Kind: "connect", Destination: "127.0.0.1:9", Count: 3000},
		{Kind: "connect", Destination: fmt.Sprint(host, ":", port), Outside: true, Count: 1},
		{Kind: "send", Destination: "unknown", Outside: true, Count: 1},
	}
	if out != printed+strings.Repeat("failed\n", 3) || len(o.Egress) < 4 {
		t.Fatalf("%q, %+v", out, o.Egress)
	}
	if !slices.Equal(o.Egress[:3], want) || o.Egress[3].Kind != "lookup" || o.Egress[3].Outside {
		t.Errorf("%+v", o.Egress)
	}
}
