//go:build data

package doctest

import "testing"

// TestDataExamples needs the data runtime. Run it with "make test-data".
func TestDataExamples(t *testing.T) { runExamples(t, "data") }
