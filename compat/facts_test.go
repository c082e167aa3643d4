//go:build compat

package compat

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var record = flag.Bool("record", false, "write testdata/released instead of checking it; record.sh sets this")

const fixtures = "testdata/released"

// facts is a set of statements about the command.
type facts map[string]bool

func (f facts) add(format string, args ...any) {
	f[fmt.Sprintf(format, args...)] = true
}

// addLines adds each line of the text.
func (f facts) addLines(text string) {
	for _, line := range lines(text) {
		f[line] = true
	}
}

// addJSON adds a fact for each leaf of a decoded JSON value. Of a member whose name is in volatile, it states only
// the JSON types.
func (f facts) addJSON(path string, value any, volatile []string) {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			if slices.Contains(volatile, name) {
				f.addTypes(path+"."+name, member)
				continue
			}
			f.addJSON(path+"."+name, member, volatile)
		}
	case []any:
		f.add("%s has length %d", path, len(value))
		for i, item := range value {
			f.addJSON(fmt.Sprintf("%s[%d]", path, i), item, volatile)
		}
	default:
		text, _ := json.Marshal(value) // It was decoded from JSON.
		f.add("%s = %s", path, text)
	}
}

// addTypes adds the JSON type of each leaf of a decoded JSON value.
func (f facts) addTypes(path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			f.addTypes(path+"."+name, member)
		}
	case []any:
		f.add("%s is an array", path)
		for _, item := range value {
			f.addTypes(path+"[]", item)
		}
	case string:
		f.add("%s is a string", path)
	case float64:
		f.add("%s is a number", path)
	case bool:
		f.add("%s is a boolean", path)
	default:
		f.add("%s is null", path)
	}
}

// check fails the test for each fact in the named fixture that is not among these. With -record it writes the fixture.
func (f facts) check(t *testing.T, name string) {
	t.Helper()
	path := filepath.Join(fixtures, name)
	current := slices.Sorted(maps.Keys(f))
	if *record {
		writeFile(t, path, strings.Join(current, "\n")+"\n")
		return
	}

	released := lines(readFile(t, path))
	if len(released) == 0 {
		t.Fatalf("%s is empty", path)
	}
	for _, fact := range released {
		if !f[fact] {
			t.Errorf("no longer true: %s\n   nearest now: %s", fact, nearest(current, fact))
		}
	}
}

// nearest returns the one of the sorted facts that starts most like the lost one. It usually shows what changed.
func nearest(sorted []string, lost string) string {
	for length := len(lost); length > 0; length-- {
		i, _ := slices.BinarySearch(sorted, lost[:length])
		if i < len(sorted) && strings.HasPrefix(sorted[i], lost[:length]) {
			return sorted[i]
		}
	}
	return "nothing"
}

// lines returns the lines of the text that are not empty.
func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

func decode[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.500q", err, text)
	}
	return value
}

// decodeLines decodes JSON Lines as one array.
func decodeLines(t *testing.T, text string) []any {
	t.Helper()
	return decode[[]any](t, "["+strings.Join(lines(text), ",")+"]")
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}
