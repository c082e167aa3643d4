//go:build conformance

// Package conformance holds mayfly against other people's tests and data. Run it
// with "make conformance".
package conformance

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"flag"
	"io"
	"os"
	"path"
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

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func corpus(t *testing.T, pattern string) []string {
	if *corpora == "" {
		t.Skip("SKIPPED: it needs CORPORA=DIR")
	}
	names := must(filepath.Glob(filepath.Join(*corpora, pattern)))
	if len(names) == 0 {
		t.Fatalf("the corpora have no %s", pattern)
	}
	return names
}

func readLines[T any](name string) (records []T) {
	file := must(os.Open(name))
	defer file.Close()
	var content io.Reader = file
	if strings.HasSuffix(name, ".gz") {
		content = must(gzip.NewReader(file))
	}
	for decoder := json.NewDecoder(content); decoder.More(); {
		var record T
		if err := decoder.Decode(&record); err != nil {
			panic(err)
		}
		records = append(records, record)
	}
	return records
}

func start(t *testing.T, config mayfly.Config) *mayfly.Sandbox {
	config.GVisor.Host = cmp.Or(config.GVisor.Host, testenv.NoDocker)
	sandbox := must(mayfly.New(t.Context(), config))
	t.Cleanup(func() { _ = sandbox.Close() })
	return sandbox
}

// expected is a list of failures. In its file, each indented line is a pattern, and
// the lines above it are the reason.
type expected map[string]bool

func readExpected(name string) expected {
	file := must(os.Open(name))
	defer file.Close()
	patterns := expected{}
	for lines := bufio.NewScanner(file); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), " ") {
			patterns[strings.TrimSpace(lines.Text())] = false
		}
	}
	return patterns
}

// covers reports whether a failure is expected, and notes that its pattern was needed.
func (e expected) covers(id string) (found bool) {
	for pattern := range e {
		if matches, _ := path.Match(pattern, strings.ReplaceAll(id, "/", "|")); matches || pattern == id {
			e[pattern], found = true, true
		}
	}
	return found
}

func (e expected) checkAllFailed(t *testing.T) {
	for pattern, used := range e {
		if !used && !strings.Contains(flag.Lookup("test.run").Value.String(), "/") {
			t.Errorf("%s is listed as a failure, but did not fail", pattern)
		}
	}
}

func TestHumanEval(t *testing.T) {
	type problem struct {
		ID       string `json:"task_id"`
		Prompt   string `json:"prompt"`
		Solution string `json:"canonical_solution"`
		Test     string `json:"test"`
		Entry    string `json:"entry_point"`
	}
	problems := readLines[problem](corpus(t, "humaneval/*.jsonl*")[0])
	sandbox, passed := start(t, mayfly.DefaultConfig()), 0
	for _, p := range problems {
		result := must(sandbox.Run(t.Context(), mayfly.Request{Code: p.Prompt + p.Solution + "\n" + p.Test + "\ncheck(" + p.Entry + ")"}))
		if result.Status != mayfly.StatusSuccess || result.Engine != mayfly.EngineWasm {
			t.Errorf("%s on %s: %+v", p.ID, result.Engine, result.Error)
		} else {
			passed++
		}
	}
	if t.Logf("%d of %d pass", passed, len(problems)); passed != 164 {
		t.Fail()
	}
}
