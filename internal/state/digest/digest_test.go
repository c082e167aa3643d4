package digest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestHashes(t *testing.T) {
	const abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
	if got := Text("abc"); got != abc {
		t.Error(got)
	}
	for _, text := range []string{"", "abc", strings.Repeat("long", bufferBytes)} {
		input := engines.Input{Size: int64(len(text)), Content: strings.NewReader(text + "past its size")}
		if got := must(NewCache().Of(input)); got != Text(text) {
			t.Errorf("%.10q has the hash %s", text, got)
		}
	}
}

func TestAFileIsHashedAgainOnlyIfItMayHaveChanged(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	must(0, os.WriteFile(path, []byte("old"), 0o600))
	file := must(os.Open(path))
	defer file.Close()
	input := engines.Input{Size: 3, Content: file}
	cache := NewCache()
	check := func(content string, remembered int) {
		t.Helper()
		if got := must(cache.Of(input)); got != Text(content) || cache.sums.Len() != remembered {
			t.Errorf("%q has the hash %s, and %d are remembered", content, got, cache.sums.Len())
		}
	}

	time.Sleep(settleTime + 50*time.Millisecond)
	check("old", 1)

	// Neither its size nor its time of modification shows this change.
	modified := must(file.Stat()).ModTime()
	must(0, os.WriteFile(path, []byte("new"), 0o600))
	must(0, os.Chtimes(path, modified, modified))
	check("new", 1)
}
