package pipeline

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"unicode/utf8"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/state/digest"
)

// These bound a file's name, in bytes.
const (
	maxNamePart = 255
	maxName     = 1024
)

// inputs are a run's files, open.
type inputs struct {
	list    []engines.Input // the request's own, and then its notebook's
	given   int             // how many are the request's own
	bytes   int64           // in those
	scripts []string        // the names that end in .py
	opened  []*os.File

	hashes map[string]func() (string, error) // by name; each is worked out once, when it is first wanted
}

// openInputs checks a request's files and opens them. They must be closed.
func openInputs(files []File, limits Limits, digests *digest.Cache) (*inputs, error) {
	in := &inputs{given: len(files), hashes: make(map[string]func() (string, error), len(files))}
	for _, file := range files {
		if err := in.add(file, limits, digests); err != nil {
			in.close()
			return nil, err
		}
	}
	if err := in.checkFolders(); err != nil {
		in.close()
		return nil, err
	}
	return in, nil
}

func (in *inputs) add(file File, limits Limits, digests *digest.Cache) error {
	input, err := in.open(file)
	if err != nil {
		return err
	}
	if in.hashes[input.Name] != nil {
		return Invalid("two files are named %s", quoted(input.Name))
	}
	in.bytes += input.Size
	if in.bytes > limits.InputBytes {
		return overLimit("with "+quoted(input.Name)+", the size of the files", "limits.input_bytes", limits.InputBytes)
	}
	if isScript(input) {
		if input.Size > limits.Code {
			return overLimit(quoted(input.Name), "limits.code", limits.Code)
		}
		in.scripts = append(in.scripts, input.Name)
	}
	in.list = append(in.list, input)
	in.hashes[input.Name] = sync.OnceValues(func() (string, error) { return digests.Of(input) })
	return nil
}

// withdraw takes out one of the request's own files, by its index.
func (in *inputs) withdraw(i int) {
	input := in.list[i]
	in.list = slices.Delete(in.list, i, i+1)
	in.given--
	in.bytes -= input.Size
	in.scripts = slices.DeleteFunc(in.scripts, func(name string) bool { return name == input.Name })
	delete(in.hashes, input.Name)
}

// addFromNotebook adds a file of an earlier step, which was within the limits when it was kept.
func (in *inputs) addFromNotebook(file File, hash string, limits Limits) error {
	input, err := in.open(file)
	if err != nil {
		return err
	}
	if isScript(input) && input.Size <= limits.Code {
		in.scripts = append(in.scripts, input.Name)
	}
	in.list = append(in.list, input)
	in.hashes[input.Name] = func() (string, error) { return hash, nil }
	return nil
}

func isScript(input engines.Input) bool { return path.Ext(input.Name) == ".py" }

func (in *inputs) open(file File) (engines.Input, error) {
	name, err := inputName(file)
	if err != nil {
		return engines.Input{}, err
	}
	if file.Path == "" {
		return engines.Input{Name: name, Size: int64(len(file.Data)), Content: bytes.NewReader(file.Data)}, nil
	}
	if file.Data != nil {
		return engines.Input{}, Invalid("the file %s has both Data and a Path", quoted(name))
	}

	// Without O_NONBLOCK, opening a named pipe would wait for a writer.
	content, err := os.OpenFile(file.Path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return engines.Input{}, Invalid("the file %s cannot be read: %v", quoted(name), errors.Unwrap(err))
	}
	in.opened = append(in.opened, content)
	info, err := content.Stat()
	if err != nil {
		return engines.Input{}, err
	}
	if !info.Mode().IsRegular() {
		return engines.Input{}, Invalid("%s is not a regular file", quoted(name))
	}
	return engines.Input{Name: name, Size: info.Size(), Content: content}, nil
}

// inputName returns the name under which code finds a file.
func inputName(file File) (string, error) {
	if file.Name == "" && file.Path != "" {
		return CleanName(filepath.Base(file.Path))
	}
	return CleanName(file.Name)
}

// CleanName returns the name under which code would find a file, or says why there can be none.
func CleanName(given string) (string, error) {
	name := path.Clean(given)
	parts := strings.Split(given, "/")
	tooLong := func(part string) bool { return len(part) > maxNamePart }
	switch {
	case given == "":
		return "", Invalid("a file has no name")
	case !utf8.ValidString(given) || strings.ContainsRune(given, 0):
		return "", Invalid("the name of the file %s is not UTF-8 text", quoted(given))
	case len(given) > maxName || slices.ContainsFunc(parts, tooLong):
		return "", Invalid("the name of the file %s is too long", quoted(given))
	case name == "." || !fs.ValidPath(name) || slices.Contains(parts, "..") || strings.HasSuffix(given, "/"):
		const advice = `must be a relative path with no "..", such as "sales.csv"`
		return "", Invalid("the name of the file %s %s", quoted(given), advice)
	}
	return name, nil
}

func (in *inputs) checkFolders() error {
	for _, input := range in.list {
		for folder := path.Dir(input.Name); folder != "."; folder = path.Dir(folder) {
			if in.hashes[folder] != nil {
				return Invalid("%s is the name of both a file and a folder", quoted(folder))
			}
		}
	}
	return nil
}

// own returns the files that came with the request.
func (in *inputs) own() []engines.Input { return in.list[:in.given] }

func (in *inputs) names() []string {
	names := make([]string, len(in.list))
	for i, input := range in.list {
		names[i] = input.Name
	}
	return names
}

// modules returns the top-level names by which the scripts can be imported.
func (in *inputs) modules() []string {
	var modules []string
	for _, script := range in.scripts {
		top, _, _ := strings.Cut(strings.TrimSuffix(script, ".py"), "/")
		modules = append(modules, top)
	}
	return modules
}

// hash returns the SHA-256 of one input.
func (in *inputs) hash(name string) (string, error) { return in.hashes[name]() }

// hashInBackground gets big inputs hashed while the code runs.
func (in *inputs) hashInBackground() {
	const worthwhile = 1 << 20
	if in.bytes <= worthwhile {
		return
	}
	for _, input := range in.own() {
		go in.hashes[input.Name]() //nolint:errcheck // whoever needs the hash asks again, and gets the error
	}
}

// digest hashes what sha256sum would print for the inputs. It is empty if there are none.
func (in *inputs) digest() (string, error) {
	if len(in.list) == 0 {
		return "", nil
	}
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(in.hashes)) {
		hash, err := in.hash(name)
		if err != nil {
			return "", err
		}
		lines.WriteString(hash + "  " + name + "\n")
	}
	return digest.Text(lines.String()), nil
}

func (in *inputs) close() {
	for _, file := range in.opened {
		_ = file.Close() // it was only read
	}
	in.opened = nil
}
