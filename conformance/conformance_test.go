//go:build conformance

// Package conformance checks mayfly against other people's tests and data. Run it with "make conformance".
package conformance

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

var (
	pythonDir = flag.String("python", "", "the folder that scripts/python.sh made")
	corpora   = flag.String("corpora", "", "the folder of public test data")
)

// check is for the set-up of a test, whose failure says nothing about mayfly.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

// must is check for a call that also returns a value.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func readFile(path string) string {
	return string(must(os.ReadFile(path)))
}

func toJSON(value any) string {
	return string(must(json.Marshal(value)))
}

// corpus returns the paths in the corpora that match. It skips the test if no corpora were given.
func corpus(t *testing.T, pattern string) []string {
	t.Helper()
	if *corpora == "" {
		t.Skip("SKIPPED: it needs CORPORA=DIR")
	}
	paths := must(filepath.Glob(filepath.Join(*corpora, pattern)))
	if len(paths) == 0 {
		t.Fatalf("the corpora have no %s", pattern)
	}
	return paths
}

// readJSONLines reads a file that may be compressed.
func readJSONLines[T any](path string) []T {
	file := must(os.Open(path))
	defer file.Close()
	var content io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		content = must(gzip.NewReader(file))
	}

	var records []T
	decoder := json.NewDecoder(content)
	for decoder.More() {
		var record T
		check(decoder.Decode(&record))
		records = append(records, record)
	}
	return records
}

// newSandbox returns one that lasts as long as the test. It has no Docker unless the settings name one.
func newSandbox(t *testing.T, config mayfly.Config) *mayfly.Sandbox {
	config.GVisor.Host = cmp.Or(config.GVisor.Host, testenv.NoDocker)
	sandbox := must(mayfly.New(t.Context(), config))
	t.Cleanup(func() { _ = sandbox.Close() })
	return sandbox
}
