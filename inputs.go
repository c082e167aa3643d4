package mayfly

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"unicode/utf8"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/state/digest"
)

const (
	maxNamePart = 255
	maxName     = 1024
)

// inputs are a request's files, open.
type inputs struct {
	list    []engines.Input
	bytes   int64
	scripts []string // the names that end in .py
	opened  []*os.File

	digests map[string]func() (string, error) // by name; each is worked out once
}

func (in *inputs) open(files []File, limits LimitsConfig) error {
	if len(files) > limits.InputFiles {
		return invalid("%d files are over the limit of %d (limits.input_files)", len(files), limits.InputFiles)
	}
	for _, file := range files {
		input, err := in.openOne(file)
		if err != nil {
			return err
		}
		if in.bytes += input.Size; in.bytes > limits.InputBytes {
			return overLimit("with "+quoted(input.Name)+", the size of the files", "input_bytes", limits.InputBytes)
		}
		if path.Ext(input.Name) == ".py" {
			if input.Size > limits.Code {
				return overLimit(quoted(input.Name), "code", limits.Code)
			}
			in.scripts = append(in.scripts, input.Name)
		}
		in.list = append(in.list, input)
	}
	return in.checkClashes()
}

func (in *inputs) openOne(file File) (engines.Input, error) {
	if file.Name == "" && file.Path != "" {
		file.Name = filepath.Base(file.Path)
	}
	name, err := inputName(file.Name)
	switch {
	case err != nil:
		return engines.Input{}, err
	case file.Path == "":
		return engines.Input{Name: name, Size: int64(len(file.Data)), Content: bytes.NewReader(file.Data)}, nil
	case file.Data != nil:
		return engines.Input{}, invalid("the file %s has both Data and a Path", quoted(name))
	}
	content, err := os.OpenFile(file.Path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // or a pipe would wait for a writer
	if err != nil {
		return engines.Input{}, invalid("the file %s cannot be read: %v", quoted(name), errors.Unwrap(err))
	}
	in.opened = append(in.opened, content)
	info, err := content.Stat()
	if err != nil {
		return engines.Input{}, err
	} else if !info.Mode().IsRegular() {
		return engines.Input{}, invalid("%s is not a regular file", quoted(name))
	}
	return engines.Input{Name: name, Size: info.Size(), Content: content}, nil
}

func inputName(given string) (string, error) {
	name, parts := path.Clean(given), strings.Split(given, "/")
	switch {
	case given == "":
		return "", invalid("a file has no name")
	case !utf8.ValidString(given) || strings.ContainsRune(given, 0):
		return "", invalid("the name of the file %s is not UTF-8 text", quoted(given))
	case len(given) > maxName || slices.ContainsFunc(parts, func(part string) bool { return len(part) > maxNamePart }):
		return "", invalid("the name of the file %s is too long", quoted(given))
	case name == "." || !fs.ValidPath(name) || slices.Contains(parts, "..") || strings.HasSuffix(given, "/"):
		return "", invalid(`the name of the file %s must be a relative path with no "..", such as "sales.csv"`, quoted(given))
	}
	return name, nil
}

func (in *inputs) checkClashes() error {
	names := make(map[string]bool, len(in.list))
	for _, input := range in.list {
		if names[input.Name] {
			return invalid("two files are named %s", quoted(input.Name))
		}
		names[input.Name] = true
	}
	for _, input := range in.list {
		for folder := path.Dir(input.Name); folder != "."; folder = path.Dir(folder) {
			if names[folder] {
				return invalid("%s is the name of both a file and a folder", quoted(folder))
			}
		}
	}
	return nil
}

// modules returns the top-level names by which the scripts can be imported.
func (in *inputs) modules() (names []string) {
	for _, script := range in.scripts {
		top, _, _ := strings.Cut(strings.TrimSuffix(script, ".py"), "/")
		names = append(names, top)
	}
	return names
}

func (in *inputs) prepareDigests(cache *digest.Cache) {
	in.digests = make(map[string]func() (string, error), len(in.list))
	for _, input := range in.list {
		in.digests[input.Name] = sync.OnceValues(func() (string, error) { return cache.Of(input) })
	}
}

// carry adds a notebook's file, which was within the limits when it was kept.
func (in *inputs) carry(file File, hash string, limits LimitsConfig) error {
	input, err := in.openOne(file)
	if err != nil {
		return err
	}
	if in.list = append(in.list, input); path.Ext(input.Name) == ".py" && input.Size <= limits.Code {
		in.scripts = append(in.scripts, input.Name)
	}
	in.digests[input.Name] = func() (string, error) { return hash, nil }
	return nil
}

// digest hashes what sha256sum would print for the inputs. It is empty if there are none.
func (in *inputs) digest() (string, error) {
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(in.digests)) {
		sum, err := in.digests[name]()
		if err != nil {
			return "", err
		}
		lines.WriteString(sum + "  " + name + "\n")
	}
	if lines.Len() == 0 {
		return "", nil
	}
	return digest.Text(lines.String()), nil
}

func (in *inputs) close() {
	for _, file := range in.opened {
		_ = file.Close() // it was only read
	}
}

func quoted(name string) string {
	if runes := []rune(name); len(runes) > 100 {
		name = string(runes[:100]) + "…"
	}
	return strconv.Quote(name)
}
