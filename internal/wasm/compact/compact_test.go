package compact

import (
	"bytes"
	"encoding/binary"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/meter"
)

// The tests of package meter run compacted code. Those here look at it.

var every = flag.Int("every", 97, "audit one in so many of the runtime's functions, besides the interpreter's")

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// cut returns the first of the vectors in the data, and the rest.
func cut(data []byte) (vector, rest []byte) {
	size, n := binary.Uvarint(data)
	return data[n:][:size], data[n:][size:]
}

func appendVector(out, vector []byte) []byte {
	return append(binary.AppendUvarint(out, uint64(len(vector))), vector...)
}

// thinned empties most of a module's functions, since wazero would take long to compile them all.
func thinned(module []byte) []byte {
	const headerSize, codeSection, hugeBody = 8, 10, 100_000
	out := slices.Clone(module[:headerSize])
	rest := module[headerSize:]
	for rest[0] != codeSection {
		content, after := cut(rest[1:])
		out = appendVector(append(out, rest[0]), content)
		rest = after
	}

	bodies, _ := cut(rest[1:])
	count, n := binary.Uvarint(bodies)
	code := slices.Clone(bodies[:n])
	bodies = bodies[n:]
	for i := range int(count) {
		var body []byte
		body, bodies = cut(bodies)
		if i%*every != 0 && len(body) < hugeBody {
			body = []byte("\x00\x00\x0b") // It has no locals, and traps.
		}
		code = appendVector(code, body)
	}
	return appendVector(append(out, codeSection), code)
}

// compileRuntime returns the file that wazero caches for a part of the base runtime.
func compileRuntime(t *testing.T) []byte {
	if runtime.GOARCH != "amd64" {
		t.Skip("wazero compiles only for the processor that it runs on")
	}
	archive, err := cpython.Base.Open(testenv.Runtime())
	check(t, err)
	defer archive.Close()
	original, err := fs.ReadFile(archive, "python.wasm")
	check(t, err)
	module, _, err := meter.Rewrite(original)
	check(t, err)

	dir := t.TempDir()
	cache, err := wazero.NewCompilationCacheWithDir(dir)
	check(t, err)
	defer cache.Close(t.Context())
	compiler := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfig().WithCompilationCache(cache))
	defer compiler.Close(t.Context())
	_, err = compiler.CompileModule(t.Context(), thinned(module))
	check(t, err)

	paths, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
	content, err := os.ReadFile(paths[0])
	check(t, err)
	return content
}

func TestCompactedCodeKeepsEveryCheck(t *testing.T) {
	before := compileRuntime(t)
	after, err := rewrite(before)
	check(t, err)

	var a audit
	a.old.cacheFile, err = readCacheFile(before)
	check(t, err)
	a.new.cacheFile, err = readCacheFile(after)
	check(t, err)
	for i := range a.old.starts {
		check(t, a.function(i))
	}
	if a.exits < 5000 || len(after) >= len(before) {
		t.Errorf("%d traps were compared, and %d bytes became %d", a.exits, len(before), len(after))
	}
}

// fileOf returns a cached module with one function.
func fileOf(version, code string) []byte {
	header := append([]byte(magic), byte(len(version)))
	return cacheFile{header: append(header, version...), starts: []int{0}, code: []byte(code)}.encode()
}

func TestWhatIsNotKnownIsLeftAlone(t *testing.T) {
	const ret = "\xc3"
	sound := fileOf(knownVersion, ret)
	_, err := rewrite(sound)
	check(t, err)

	for name, content := range map[string][]byte{
		"another version":            fileOf("v1.13.0", ret),
		"a cut file":                 sound[:len(sound)-1],
		"an empty file":              nil,
		"damaged code":               bytes.Replace(fileOf(knownVersion, "PQ"+ret), []byte("PQ"), []byte("PP"), 1),
		"a source map":               slices.Concat(sound[:len(sound)-len(noTables)], []byte{1, 0, 0, 0, 0}),
		"an unknown instruction":     fileOf(knownVersion, "\x0f\x05"+ret),
		"a short jump":               fileOf(knownVersion, "\xeb\x00"+ret),
		"a jump through a register":  fileOf(knownVersion, "\xff\xe0"+ret),
		"a jump out of the function": fileOf(knownVersion, "\xe9\x09\x00\x00\x00"+ret),
		"a jump into an instruction": fileOf(knownVersion, "\x0f\x84\x01\x00\x00\x00\xb8\x00\x00\x00\x00"+ret),
		"a call into a function":     fileOf(knownVersion, "\xe8\x00\x00\x00\x00"+ret),
		"the address of code":        fileOf(knownVersion, "\x48\x8d\x05\x00\x00\x00\x00\x50\x50"+ret),
		"code with no end":           fileOf(knownVersion, "\x50"),
		"a branch at the end":        fileOf(knownVersion, "\x0f\x84\xfa\xff\xff\xff"),
	} {
		path := filepath.Join(t.TempDir(), "code")
		check(t, os.WriteFile(path, content, 0o600))
		err := RewriteFile(path)
		if left, _ := os.ReadFile(path); err == nil || !bytes.Equal(left, content) {
			t.Errorf("%s was rewritten", name)
		}
	}
}

// A new wazero would otherwise pass every test, which calls it by another name, and then run uncompacted.
func TestTheKnownWazeroIsTheOneInUse(t *testing.T) {
	goMod, err := os.ReadFile("../../../go.mod")
	check(t, err)
	if !strings.Contains(string(goMod), "github.com/tetratelabs/wazero "+knownVersion+"\n") {
		t.Error("wazero has changed: run these tests with -every=1 and those of package meter, then set knownVersion")
	}
}
