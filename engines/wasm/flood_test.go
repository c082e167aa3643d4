package wasm

import (
	"context"
	"fmt"
	"testing"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/enginetest"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// A guest's own memory is not on Go's heap, so the cap sees only what the host keeps of each frame.
func TestHugeFramesTakeLittleMemory(t *testing.T) {
	for name, c := range map[string]struct {
		frame string
		want  engines.Status
	}{
		"a value":        {frame: `VALUE, pack(big, "", 0)`, want: engines.Success},
		"a value's JSON": {frame: `VALUE, pack("", big, 0)`, want: engines.Success},
		"an error":       {frame: `ERROR, pack("E", big, 1, "", 0)`, want: engines.Failed},
		"its kind":       {frame: `ERROR, pack(big, "", 1, "", 0)`, want: engines.Failed},
		"its line":       {frame: `ERROR, pack("E", "", big, "", 0)`, want: engines.Failed},
		"a display":      {frame: `DISPLAY, pack("text/plain", big)`, want: engines.Success},
		"its media type": {frame: `DISPLAY, pack(big, "")`, want: engines.Failed},
		"an exit code":   {frame: `EXIT, pack(big)`, want: engines.Failed},
		"a request":      {frame: `ASK, pack("name", big)`, want: engines.Success},
		"its name":       {frame: `ASK, pack(big, "")`, want: engines.Failed},
		"empty fields":   {frame: `VALUE, big`, want: engines.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			job := engines.Job{
				Code:   "from mayfly._host import *\nbig = bytes(70 << 20)\n_ = transport(" + c.frame + ")",
				Limits: enginetest.Limits(),
				Ask:    func(context.Context, string, []byte) ([]byte, error) { return nil, nil },
			}
			testenv.CapHeap(t, 16<<20)
			o, err := shared.Run(t.Context(), job)
			if err != nil || o.Status != c.want || o.Exception != nil && o.Exception.Type == "NameError" {
				t.Errorf("got %s, %.200v, %v", o.Status, o.Exception, err)
			}
		})
	}
}

func TestFilesTakeNoMoreThanTheirQuota(t *testing.T) {
	const code = `
refused = 0
for name in range(90):
    try:
        with open(str(name), "wb") as file:
            file.truncate(7 << 20)
            file.truncate(1)
            file.truncate(1 << 30)
    except OSError:
        refused += 1
refused`
	testenv.CapHeap(t, 64<<20)
	if got := value(t, shared, engines.Job{Code: code}); got != "90" {
		t.Errorf("%s were refused", got)
	}
}

func TestTheMemoryLimitCoversWhatTheHostHolds(t *testing.T) {
	const (
		allocate = "kept = bytearray(30 << 20)\n"
		write    = "open('f', 'wb').truncate(30 << 20)\n"
		ask      = "from mayfly._host import ask; ask('hold')\n"
		display  = "from mayfly._host import *\nfor _ in range(30): send(DISPLAY, 'text/plain', bytes(1 << 20))\n"
	)
	for code, want := range map[string]engines.Status{
		allocate:           engines.Success,
		write:              engines.Success,
		ask:                engines.Success,
		display:            engines.Success,
		allocate + write:   engines.OutOfMemory,
		write + allocate:   engines.OutOfMemory,
		ask + allocate:     engines.OutOfMemory,
		ask + write:        engines.OutOfMemory,
		display + allocate: engines.OutOfMemory,

		write + "import os; os.remove('f')\n" + allocate: engines.Success,
	} {
		job := engines.Job{Code: code, Limits: enginetest.Limits(), Memory: new(engines.MemoryUse)}
		job.Limits.Memory = 64 << 20
		job.Limits.WrittenBytes = 64 << 20
		job.Limits.Displays = 100
		job.Limits.DisplayBytes = 64 << 20
		job.Ask = func(context.Context, string, []byte) ([]byte, error) {
			job.Memory.Host.Store(30 << 20)
			return nil, nil
		}
		if o, err := shared.Run(t.Context(), job); err != nil || o.Status != want {
			t.Errorf("%s: got %s, %+v, %v; want %s", code, o.Status, o.Exception, err, want)
		}
	}
}

func TestTheStackOfCompiledCodeIsCounted(t *testing.T) {
	taken := func(depth int) int64 {
		const code = `
import sys
from mayfly._host import ask
sys.setrecursionlimit(10**6)
def down(n):
    return sum(map(down, [n - 1])) if n else len(ask("how much"))
down(%d)`
		job := engines.Job{Code: fmt.Sprintf(code, depth), Limits: enginetest.Limits(), Memory: new(engines.MemoryUse)}
		var sandbox int64
		job.Ask = func(context.Context, string, []byte) ([]byte, error) {
			sandbox = job.Memory.Sandbox.Load()
			return nil, nil
		}
		o, err := shared.Run(t.Context(), job)
		if err != nil || o.Status != engines.Success {
			t.Fatalf("%s, %+v, %v", o.Status, o.Exception, err)
		}
		return sandbox - o.PeakMemory
	}
	if shallow, deep := taken(0), taken(500); deep < shallow+100<<10 {
		t.Errorf("beside its memory it held %d bytes, and %d when it was deep", shallow, deep)
	}
}
