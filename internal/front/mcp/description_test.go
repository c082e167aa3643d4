package mcp

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
)

func numbered(format string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf(format, i)
	}
	return names
}

func TestADescriptionFitsHoweverMuchThereIs(t *testing.T) {
	crowded := setting{
		config:     mayfly.DefaultConfig(),
		python:     "3.13.10",
		packages:   append(numbered("a_package_%d", 200), "matplotlib", "statsmodels"),
		notebook:   true,
		aboutFiles: uploads{}.about(),
		files:      []entry{{name: strings.Repeat("\x00", 300)}, {name: "sales.csv"}},
	}
	crowded.config.Policy.Deny = numbered("denied_%d", 200)
	for _, name := range numbered("export-%d.csv", 500) {
		crowded.files = append(crowded.files, entry{name: name})
	}
	restricted := crowded
	restricted.config.Policy.AllowOnly = slices.Concat([]string{"mayfly", "statsmodels"}, crowded.packages)

	for _, s := range []setting{crowded, restricted} {
		text := s.describe()
		if len(text) > maxDescription {
			t.Errorf("it has %d bytes: %s", len(text), text)
		}
		for _, want := range []string{"statsmodels", "carry over", "Limits: 30s", `"sales.csv"`, `"export-3.csv"`} {
			if !strings.Contains(text, want) {
				t.Errorf("it lacks %s: %s", want, text)
			}
		}
	}
}

func TestADescriptionFitsWithFunctionsToo(t *testing.T) {
	crowded := setting{
		config:     mayfly.DefaultConfig(),
		python:     "3.13.10",
		packages:   append(numbered("a_package_%d", 200), "matplotlib"),
		notebook:   true,
		aboutFiles: Folder{}.about(),
		files:      []entry{{name: "sales.csv"}},
		functions:  manyFunctions(),
	}
	crowded.config.Policy.Deny = numbered("denied_%d", 200)
	text := crowded.describe()
	if len(text) > maxDescription || !strings.Contains(text, "get_thing_5,") || !strings.Contains(text, "sales.csv") {
		t.Errorf("it has %d bytes: %s", len(text), text)
	}
}

func TestAListSaysWhatItLeavesOut(t *testing.T) {
	names := []string{"one", "a very long second one", "three"}
	for size, want := range map[int]string{
		34: "one, a very long second one, three",
		33: "one, three, and 1 more",
		10: "and 3 more",
	} {
		if got := joinWithin(names, len(names), size); got != want {
			t.Errorf("in %d bytes: %q", size, got)
		}
	}
}
