package wasm

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// checkCompacted fails if the engine fell back on wazero's own code, which nothing else would show but its speed.
func checkCompacted(t *testing.T, e *Engine) {
	if runtime.GOARCH != "amd64" {
		t.Skip("only code for x86-64 is compacted")
	}
	dir := e.cacheDir.compiled()
	code, err := os.ReadFile(filepath.Join(dir, wazeroFiles(dir)[0]))
	check(t, err)

	// Every copy of a trap's code takes its own address. wazero makes one in every 200 bytes or so.
	const takeOwnAddress = "\x48\x8d\x2d\xf9\xff\xff\xff"
	if traps := bytes.Count(code, []byte(takeOwnAddress)); traps == 0 || len(code)/traps < 350 {
		t.Errorf("there are %d traps in %d bytes of code", traps, len(code))
	}
}

func TestTheCodeIsCompacted(t *testing.T) { checkCompacted(t, shared) }
