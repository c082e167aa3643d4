// Package cases reads tests that are written in Python, with what is expected of
// each in comments above it:
//
//	# case: prints
//	# stdout: "1\n"
//	print(1)
//
// A value is the rest of its line, or a Go string literal.
package cases

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A Case is code, and what its comments say.
type Case struct {
	Name  string // its file's, and its title
	Code  string
	notes map[string][]string
}

// All returns each value of a key.
func (c Case) All(key string) []string { return c.notes[key] }

// Get returns the first value of a key.
func (c Case) Get(key string) (string, bool) {
	if values := c.notes[key]; len(values) > 0 {
		return values[0], true
	}
	return "", false
}

// Files returns the name and content of each "input: NAME = CONTENT".
func (c Case) Files() map[string]string {
	files := map[string]string{}
	for _, input := range c.notes["input"] {
		name, content, _ := strings.Cut(input, " = ")
		files[name] = unquote(content)
	}
	return files
}

// Equal checks a result against the key's value, if the case has one.
func (c Case) Equal(t *testing.T, key, got string) {
	t.Helper()
	if want, ok := c.Get(key); ok && got != want {
		t.Errorf("%s is %q, want %q", key, got, want)
	}
}

// Contains checks that a result has each of the key's values in it.
func (c Case) Contains(t *testing.T, key, got string) {
	t.Helper()
	for _, want := range c.All(key) {
		if !strings.Contains(got, want) {
			t.Errorf("%s is %q, want %q in it", key, got, want)
		}
	}
}

var note = regexp.MustCompile(`^# ([a-z]+): (.*)\n`)

// Read returns the cases in the files that match. A key that is not among those given
// is an error, so that a slip cannot turn a check off.
func Read(t *testing.T, files fs.FS, pattern string, keys []string) (all []Case) {
	names, err := fs.Glob(files, pattern)
	if err != nil || len(names) == 0 {
		t.Fatalf("no cases match %s: %v", pattern, err)
	}
	for _, name := range names {
		content, err := fs.ReadFile(files, name)
		if err != nil {
			t.Fatal(err)
		}
		file := strings.TrimSuffix(path.Base(name), ".py")
		texts := strings.Split("\n"+string(content), "\n# case: ")
		for _, text := range texts[1:] { // What comes before the first case is about the file.
			c, err := parse(file, text, keys)
			if err != nil {
				t.Fatal(err)
			}
			all = append(all, c)
		}
	}
	return all
}

// parse reads one case, from its title on.
func parse(file, text string, keys []string) (Case, error) {
	title, rest, _ := strings.Cut(text, "\n")
	c := Case{Name: file + "/" + title, notes: map[string][]string{}}
	for {
		match := note.FindStringSubmatch(rest)
		if match == nil {
			c.Code = rest
			return c, nil
		}
		key := match[1]
		if !slices.Contains(keys, key) {
			return Case{}, fmt.Errorf("%s: unknown key %q", c.Name, key)
		}
		c.notes[key] = append(c.notes[key], unquote(match[2]))
		rest = rest[len(match[0]):]
	}
}

// Run makes a subtest of each case that [Read] finds.
func Run(t *testing.T, files fs.FS, pattern string, keys []string, test func(*testing.T, Case)) {
	for _, c := range Read(t, files, pattern, keys) {
		t.Run(c.Name, func(t *testing.T) { test(t, c) })
	}
}

func unquote(value string) string {
	if text, err := strconv.Unquote(value); err == nil && value[0] == '"' {
		return text
	}
	return value
}
