package wasm

import (
	"bytes"
	"context"
	"errors"
	"log"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/enginetest"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

var (
	shared     *Engine
	runtimeDir string
)

func TestMain(m *testing.M) {
	runtimeDir = testenv.Runtime()
	var err error
	shared, err = New(context.Background(), Options{})
	if err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func start(t *testing.T, dir string) *Engine {
	t.Helper()
	e, err := New(t.Context(), Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	return e
}

func value(t *testing.T, e *Engine, job engines.Job) string {
	t.Helper()
	job.Limits = enginetest.Limits()
	o, err := e.Run(t.Context(), job)
	if err != nil || o.Value == nil {
		t.Fatalf("%s, %+v, %v", o.Status, o.Exception, err)
	}
	return o.Value.Text
}

func TestSuite(t *testing.T) { enginetest.Run(t, shared) }

func TestSuiteOnACopiedSnapshot(t *testing.T) {
	e := start(t, "")
	mapped := e.snapshot
	e.snapshot = privateSnapshot(mapped.start, bytes.Clone(mapped.image))
	e.background.Wait()
	if err := mapped.close(); err != nil {
		t.Fatal(err)
	}
	enginetest.Run(t, e)
}

func TestTheSourceIsSplitWhereTheParserSplitsIt(t *testing.T) {
	const code = "import linecache\r\n# a\fb\u2028c\r\r\nlinecache.getlines(__file__)"
	const want = `['import linecache\n', '# a\x0cb\u2028c\n', '\n', 'linecache.getlines(__file__)\n']`
	for _, end := range []string{"", "\n", "\r", "\r\n"} {
		if got := value(t, shared, engines.Job{Code: code + end}); got != want {
			t.Errorf("ending in %q, the lines are %s", end, got)
		}
	}
}

func TestATimeoutLosesNoFile(t *testing.T) {
	const code = "with open('early.txt', 'w') as f: f.write('kept')\nwhile True: pass"
	job := engines.Job{Code: code, Limits: enginetest.Limits()}
	job.Limits.Time = 2 * time.Second
	o, err := shared.Run(t.Context(), job)
	kept := len(o.Files) == 1 && string(o.Files[0].Data) == "kept"
	if err != nil || o.Status != engines.Timeout || !kept || len(o.Truncated) > 0 {
		t.Errorf("%+v, %v", o, err)
	}
}

func TestEveryModuleOnOfferImports(t *testing.T) {
	modules := strings.Join(shared.Info().Modules, " ")
	if !strings.Contains(modules, " sqlite3 ") {
		t.Fatalf("the modules are %s", modules)
	}
	code := "import importlib\nlen([importlib.import_module(name) for name in input().split()]) > 200"
	if got := value(t, shared, engines.Job{Code: code, Stdin: strings.NewReader(modules)}); got != "True" {
		t.Error(got)
	}
}

// sparse is an input too big to copy.
type sparse struct{ read int }

func (s *sparse) ReadAt(p []byte, _ int64) (int, error) {
	s.read += len(p)
	clear(p)
	return len(p), nil
}

func TestABigInputIsReadInPlace(t *testing.T) {
	content := new(sparse)
	job := engines.Job{
		Code:   "f = open('big', 'rb'); f.seek(-2, 2), f.read()",
		Inputs: []engines.Input{{Name: "big", Size: 1 << 40, Content: content}},
	}
	if got := value(t, shared, job); got != `(1099511627774, b'\x00\x00')` || content.read != 2 {
		t.Errorf("got %s, after reading %d bytes", got, content.read)
	}
}

type writerFunc func()

func (f writerFunc) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

// If a guest could hold up the collector, this would never end.
func TestCloseEndsSpinningGuestsAndTheCollectorRunsMeanwhile(t *testing.T) {
	e := start(t, "")
	var spinning, ended sync.WaitGroup
	for range 2 * runtime.GOMAXPROCS(0) {
		spinning.Add(1)
		ended.Go(func() {
			job := engines.Job{
				Code:   "print(end='.'); sum(range(10**15))",
				Limits: enginetest.Limits(),
				Stdout: writerFunc(sync.OnceFunc(spinning.Done)),
			}
			if _, err := e.Run(t.Context(), job); !errors.Is(err, engines.ErrClosed) {
				t.Errorf("the error is %v", err)
			}
		})
	}
	spinning.Wait()
	runtime.GC()
	if err := e.Close(); err != nil {
		t.Error(err)
	}
	ended.Wait()
	if _, err := e.Run(t.Context(), engines.Job{}); !errors.Is(err, engines.ErrClosed) {
		t.Errorf("after Close the error is %v", err)
	}
}

func TestWithoutARuntime(t *testing.T) {
	_, err := New(t.Context(), Options{Dir: filepath.Join(t.TempDir(), "none")})
	if !errors.Is(err, cpython.ErrNotSetUp) {
		t.Errorf("the error is %v", err)
	}
}
