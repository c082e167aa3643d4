package cpython

import (
	"archive/zip"
	"io"
	"io/fs"
	"iter"
	"path"
	"strings"
)

// zipFolder is a folder of an archive. A zip.Reader sorts all of its names before it opens the first, which for a
// runtime's ten thousand files would be a sixth of a start. So files are listed and read without it.
type zipFolder struct {
	archive *zip.Reader
	byName  map[string]*zip.File
	prefix  string // empty, or ending in a slash
}

func newZipFolder(archive *zip.Reader) zipFolder {
	byName := make(map[string]*zip.File, len(archive.File))
	for _, file := range archive.File {
		byName[file.Name] = file
	}
	return zipFolder{archive: archive, byName: byName}
}

// Open implements [fs.FS].
func (z zipFolder) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	return z.archive.Open(path.Join(z.prefix, name))
}

// Sub implements [fs.SubFS].
func (z zipFolder) Sub(name string) (fs.FS, error) {
	if name != "." {
		z.prefix += name + "/"
	}
	return z, nil
}

// ReadFile implements [fs.ReadFileFS].
func (z zipFolder) ReadFile(name string) ([]byte, error) {
	file, ok := z.byName[z.prefix+name]
	if !ok {
		return nil, &fs.PathError{Op: "read", Path: name, Err: fs.ErrNotExist}
	}
	content, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

// Sizes yields the name and size of each regular file beneath the folder, for memfs.
func (z zipFolder) Sizes() iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		for _, file := range z.archive.File {
			name, inside := strings.CutPrefix(file.Name, z.prefix)
			if !inside || !fs.ValidPath(name) || !file.Mode().IsRegular() {
				continue
			}
			if !yield(name, int64(file.UncompressedSize64)) {
				return
			}
		}
	}
}
