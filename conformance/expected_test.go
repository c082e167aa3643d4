//go:build conformance

package conformance

import (
	"flag"
	"path"
	"strings"
	"testing"
)

// expectedFailures has the patterns of the tests that are known to fail, and whether each has matched one yet.
type expectedFailures map[string]bool

// readExpectedFailures reads a file in which each indented line is a pattern, and the lines above it are the reason.
// The runtime may be built from more than one version of CPython, so a pattern can be marked as one that need not
// match.
func readExpectedFailures(name string) expectedFailures {
	patterns := expectedFailures{}
	for line := range strings.Lines(readFile(name)) {
		if strings.HasPrefix(line, " ") {
			pattern, optional := strings.CutSuffix(strings.TrimSpace(line), " (in some versions)")
			patterns[pattern] = optional
		}
	}
	return patterns
}

// covers reports whether a failure is expected, and notes that its pattern was needed.
func (e expectedFailures) covers(id string) bool {
	// A star in a pattern would not match a slash.
	withoutSlashes := strings.ReplaceAll(id, "/", "|")
	found := false
	for pattern := range e {
		matches, _ := path.Match(pattern, withoutSlashes) // An ID that is no valid pattern still matches itself.
		if matches || pattern == id {
			e[pattern] = true
			found = true
		}
	}
	return found
}

// checkAllFailed keeps the list from going stale. It does nothing when only some subtests were run.
func (e expectedFailures) checkAllFailed(t *testing.T) {
	if strings.Contains(flag.Lookup("test.run").Value.String(), "/") {
		return
	}
	for pattern, matched := range e {
		if !matched {
			t.Errorf("%s is listed as a failure, but did not fail", pattern)
		}
	}
}

// makeOptional is for a run of only some of the tests, in which no pattern need match.
func (e expectedFailures) makeOptional() {
	for pattern := range e {
		e[pattern] = true
	}
}
