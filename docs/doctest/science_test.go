//go:build science

package doctest

import "testing"

// TestScienceExamples needs the science runtime. Run it with "make test-science".
func TestScienceExamples(t *testing.T) { runExamples(t, "science") }
