package wasm

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// checkCompacted fails if the engine fell back on wazero's own code, which nothing else would show but its speed.
func checkCompacted(t *testing.T, e *Engine) {
	if !isCompacted(t, e) {
		t.Error("the code is not compacted")
	}
}

func isCompacted(t *testing.T, e *Engine) bool {
	if runtime.GOARCH != "amd64" {
		t.Skip("only code for x86-64 is compacted")
	}
	dir := e.cacheDir.compiled()
	code, err := os.ReadFile(filepath.Join(dir, wazeroFiles(dir)[0]))
	check(t, err)

	// Every copy of a trap's code takes its own address. wazero makes one in every 200 bytes or so.
	const takeOwnAddress = "\x48\x8d\x2d\xf9\xff\xff\xff"
	traps := bytes.Count(code, []byte(takeOwnAddress))
	if traps == 0 {
		t.Fatal("the code has no traps")
	}
	return len(code)/traps >= 350
}

func TestTheCodeIsCompacted(t *testing.T) { checkCompacted(t, shared) }

func TestPlainCodeIsNotCompacted(t *testing.T) {
	e, err := New(t.Context(), Options{Dir: testenv.Runtime(), PlainCode: true})
	check(t, err)
	defer e.Close()
	if isCompacted(t, e) {
		t.Error("the code is compacted")
	}
}
