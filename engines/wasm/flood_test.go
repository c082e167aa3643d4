package wasm

import (
	"context"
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
