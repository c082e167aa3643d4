// Package outdir writes what a run made into a folder of the host, and nowhere else.
package outdir

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly"
)

var extensions = map[string]string{
	"image/png": ".png", "image/jpeg": ".jpg", "image/svg+xml": ".svg", "text/markdown": ".md", "text/html": ".html",
}

// Files returns the result's files, and then as files its displays other than plain text.
func Files(result *mayfly.Result) []mayfly.ResultFile {
	files := slices.Clone(result.Files)
	for i, display := range result.Displays {
		extension, ok := extensions[display.MIME]
		if !ok {
			continue
		}
		name := fmt.Sprintf("display-%d%s", i+1, extension)
		for slices.ContainsFunc(files, func(f mayfly.ResultFile) bool { return f.Name == name }) {
			name = "_" + name
		}
		files = append(files, mayfly.ResultFile{Name: name, Size: int64(len(display.Data)), Data: display.Data})
	}
	return files
}

// A Dir is a folder that no name or link leads out of.
type Dir struct{ root *os.Root }

// Open makes the folder if there is none.
func Open(folder string) (*Dir, error) {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(folder)
	return &Dir{root}, err
}

// Close lets go of the folder.
func (d *Dir) Close() error { return d.root.Close() }

// Save writes each file that it can, whole, and returns their paths. A file that
// would replace one of the spared paths, such as an input, gets another name.
func (d *Dir) Save(files []mayfly.ResultFile, spared []string) (saved []string, err error) {
	var precious []os.FileInfo
	for _, name := range spared {
		if info, err := os.Stat(name); err == nil {
			precious = append(precious, info)
		}
	}
	taken := func(name string) bool {
		info, err := d.root.Stat(name)
		return err == nil && slices.ContainsFunc(precious, func(p os.FileInfo) bool { return os.SameFile(p, info) })
	}
	for _, file := range files {
		name := file.Name
		for taken(name) || name != file.Name && slices.ContainsFunc(files, func(f mayfly.ResultFile) bool { return f.Name == name }) {
			name = strings.TrimSuffix(name, path.Ext(name)) + ".new" + path.Ext(name)
		}
		if failure := d.write(name, file.Data); failure != nil {
			err = errors.Join(err, fmt.Errorf("%q was not saved: %w", name, failure))
		} else {
			saved = append(saved, filepath.Join(d.root.Name(), name))
		}
	}
	return saved, err
}

// write replaces a name rather than writing through it: it may be a link, or a pipe.
func (d *Dir) write(name string, data []byte) error {
	if err := d.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	partial := path.Join(path.Dir(name), ".mayfly-"+rand.Text())
	err := d.root.WriteFile(partial, data, 0o644)
	if err == nil {
		err = d.root.Rename(partial, name)
	}
	if err != nil {
		_ = d.root.Remove(partial)
	}
	return err
}
