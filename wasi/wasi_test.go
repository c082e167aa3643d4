package wasi

import (
	"go/build"
	"slices"
	"strings"
	"testing"
)

// A guest's calls end in these two packages, which have no means to open a file or a socket.
func TestNothingHereCanReachTheHost(t *testing.T) {
	const ours, wazero = "github.com/mayfly-sandbox/mayfly/", "github.com/tetratelabs/wazero"
	harmless := append(strings.Fields("bytes cmp context crypto/rand encoding/binary errors fmt hash/fnv io io/fs maps math path slices strconv strings sync time unicode/utf8"),
		ours+"engines", ours+"internal/wasm/memfs", wazero, wazero+"/api", wazero+"/sys")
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
