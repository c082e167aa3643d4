package wasi

import (
	"go/build"
	"slices"
	"testing"
)

// A guest's calls end in these two packages, which have no means to open a file or a socket.
func TestNothingHereCanReachTheHost(t *testing.T) {
	const ours = "github.com/mayfly-sandbox/mayfly/"
	const wazero = "github.com/tetratelabs/wazero"
	harmless := []string{
		"bytes", "cmp", "context", "crypto/rand", "encoding/binary", "errors", "fmt", "hash/fnv", "io", "io/fs",
		"iter", "maps", "math", "path", "slices", "strconv", "strings", "sync", "time", "unicode/utf8",
		ours + "engines", ours + "internal/wasm/memfs", wazero, wazero + "/api", wazero + "/sys",
		"golang.org/x/text/unicode/norm",
	}
	for _, dir := range []string{".", "../internal/wasm/memfs"} {
		found, err := build.ImportDir(dir, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range found.Imports {
			if !slices.Contains(harmless, name) {
				t.Errorf("%s imports %s", found.Name, name)
			}
		}
	}
}
