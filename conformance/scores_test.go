//go:build conformance

package conformance

import (
	"bytes"
	"io/fs"
	"sync"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// This file has what the runs of CPython's and the libraries' own test suites share.

// suiteLimits are high enough for any of those suites.
var suiteLimits = engines.Limits{
	Time:         20 * time.Minute,
	Memory:       2 << 30,
	WrittenBytes: 1 << 30,
	WrittenFiles: 100_000,
	Value:        16 << 20,
}

// readInputs makes an input of each file whose name is wanted.
func readInputs(files fs.FS, wanted func(name string) bool) []engines.Input {
	var inputs []engines.Input
	check(fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !wanted(name) {
			return err
		}
		content := must(fs.ReadFile(files, name))
		inputs = append(inputs, engines.Input{Name: name, Size: int64(len(content)), Content: bytes.NewReader(content)})
		return nil
	}))
	return inputs
}

// A tally is what a test driver in the guest reports.
type tally struct {
	Passed   int
	Skipped  int
	Failures map[string]string // This has the reason for each test's ID.
}

// scores adds up the tallies of parallel tests, and checks them against the expected failures.
type scores struct {
	mutex    sync.Mutex
	expected expectedFailures
	passed   int
	skipped  int
	failed   int
}

func (s *scores) add(t *testing.T, got tally) {
	if got.Passed == 0 {
		t.Fatalf("no test passed: %.500v", got)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.passed += got.Passed
	s.skipped += got.Skipped
	s.failed += len(got.Failures)
	for id, reason := range got.Failures {
		if !s.expected.covers(id) {
			t.Errorf("%s: %s", id, reason)
		}
	}
}

func (s *scores) report(t *testing.T) {
	s.expected.checkAllFailed(t)
	t.Logf("%d tests pass, %d skip themselves, and %d fail", s.passed, s.skipped, s.failed)
}
