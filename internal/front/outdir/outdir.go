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

// extensions are those of the displays that are saved as files.
var extensions = map[string]string{
	"image/png":        ".png",
	"image/jpeg":       ".jpg",
	"image/gif":        ".gif",
	"image/webp":       ".webp",
	"application/pdf":  ".pdf",
	"application/json": ".json",
	"text/latex":       ".tex",
	"image/svg+xml":    ".svg",
	"text/markdown":    ".md",
	"text/html":        ".html",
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
		for hasName(files, name) {
			name = "_" + name
		}
		files = append(files, mayfly.ResultFile{Name: name, Size: int64(len(display.Data)), Data: display.Data})
	}
	return files
}

func hasName(files []mayfly.ResultFile, name string) bool {
	return slices.ContainsFunc(files, func(file mayfly.ResultFile) bool { return file.Name == name })
}

// A Dir is a folder that no name or link leads out of.
type Dir struct {
	root *os.Root
	info os.FileInfo
}

// Open makes the folder if there is none.
func Open(folder string) (*Dir, error) {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return nil, err
	}
	info, err := os.Stat(folder)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	return &Dir{root: root, info: info}, nil
}

// Close lets go of the folder.
func (d *Dir) Close() error { return d.root.Close() }

// Is reports whether the info describes this folder.
func (d *Dir) Is(info os.FileInfo) bool { return os.SameFile(d.info, info) }

// Save writes each file that it can, whole, and returns their paths. A file that would replace one of the spared
// paths, such as an input, gets another name.
func (d *Dir) Save(files []mayfly.ResultFile, spared []string) (saved []string, err error) {
	var sparedFiles []os.FileInfo
	for _, name := range spared {
		if info, err := os.Stat(name); err == nil {
			sparedFiles = append(sparedFiles, info)
		}
	}

	var failures []error
	for _, file := range files {
		name := d.freeName(file.Name, sparedFiles, files)
		if err := d.write(name, file.Data); err != nil {
			failures = append(failures, fmt.Errorf("%q was not saved: %w", name, err))
			continue
		}
		saved = append(saved, filepath.Join(d.root.Name(), name))
	}
	return saved, errors.Join(failures...)
}

// freeName returns the name, unless a spared file has it. It then returns one such as "a.new.csv" that neither a spared
// file nor another of the run's files has.
func (d *Dir) freeName(name string, spared []os.FileInfo, others []mayfly.ResultFile) string {
	if !d.isAmong(name, spared) {
		return name
	}
	for {
		extension := path.Ext(name)
		name = strings.TrimSuffix(name, extension) + ".new" + extension
		if !d.isAmong(name, spared) && !hasName(others, name) {
			return name
		}
	}
}

func (d *Dir) isAmong(name string, files []os.FileInfo) bool {
	info, err := d.root.Stat(name)
	if err != nil {
		return false
	}
	return slices.ContainsFunc(files, func(file os.FileInfo) bool { return os.SameFile(file, info) })
}

// write replaces a name rather than writing through it, because it may be a link or a pipe.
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
		_ = d.root.Remove(partial) // the first error says more
	}
	return err
}
