// Package cpython finds, builds and installs the runtimes: CPython for WASI with
// its standard library, each in one archive, which assets/runtime/pack.py describes.
package cpython

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"

	"github.com/mayfly-sandbox/mayfly/assets"
)

// format is the version of the archive's layout.
const format = 1

// ErrNotSetUp means that there is no usable runtime, and that setting up makes one.
var ErrNotSetUp = errors.New("the Python runtime is not set up")

// ErrNoData is ErrNotSetUp for the data runtime.
var ErrNoData = errors.New("the data runtime is not set up")

// A Kind is one of the runtimes.
type Kind struct {
	name     string // of its recipe's folder in assets, and of its archive
	title    string
	embedded []byte
	missing  error

	// Recipe identifies the build of it that this program needs.
	Recipe func() string
}

var (
	// Base is CPython and its standard library.
	Base = &Kind{
		name: "runtime", title: "the runtime", embedded: embeddedBase, missing: ErrNotSetUp,
		Recipe: sync.OnceValue(func() string { return HashFolder(assets.Recipes(), "runtime") }),
	}
	// Data is Base with numpy and pandas linked in.
	Data = &Kind{
		name: "data", title: "the data runtime", embedded: embeddedData, missing: ErrNoData,
		Recipe: sync.OnceValue(func() string { return Base.Recipe() + "-" + HashFolder(assets.Recipes(), "data") }),
	}
)

// HashFolder hashes the files directly in an embedded folder, as pack.py does.
func HashFolder(files fs.FS, folder string) string {
	hash := sha256.New()
	names, _ := fs.Glob(files, path.Join(folder, "*"))
	for _, name := range names {
		if content, err := fs.ReadFile(files, name); err == nil { // or it is a folder
			_, _ = fmt.Fprintf(hash, "%s %d\n%s", path.Base(name), len(content), content)
		}
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// Dir returns the folder for the runtime: the given one, or else the user's cache.
func Dir(configured string) (string, error) {
	if configured != "" {
		return filepath.Abs(configured)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no folder for the runtime (%w): set runtime.dir", err)
	}
	return filepath.Join(cache, "mayfly"), nil
}

// Path is where the archive is kept in dir.
func (k *Kind) Path(dir string) string { return filepath.Join(dir, k.name+"-"+k.Recipe()+".zip") }

// Embedded reports whether the runtime is inside this program.
func (k *Kind) Embedded() bool { return len(k.embedded) > 0 }

// Present reports whether there is an archive for Open to try, and reads none of it.
func (k *Kind) Present(dir string) bool {
	if k.Embedded() {
		return true
	}
	_, err := os.Stat(k.Path(dir))
	return dir != "" && err == nil
}

// A Runtime is an open archive: python.wasm, usr/ and NOTICES.
type Runtime struct {
	fs.FS
	io.Closer
	Python string // its version
}

// Open opens the runtime inside this program, or else the one in dir.
func (k *Kind) Open(dir string) (*Runtime, error) {
	if k.Embedded() {
		return k.read(bytes.NewReader(k.embedded), int64(len(k.embedded)), io.NopCloser(nil))
	}
	file, err := os.Open(k.Path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, k.missing
	} else if err != nil {
		return nil, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	runtime, err := k.read(file, size, file)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%w: its archive is damaged: %w", k.missing, err), file.Close())
	}
	return runtime, nil
}

func (k *Kind) read(content io.ReaderAt, size int64, closer io.Closer) (*Runtime, error) {
	archive, err := zip.NewReader(content, size)
	if err != nil {
		return nil, err
	}
	text, err := fs.ReadFile(archive, "manifest.json")
	if err != nil {
		return nil, err
	}
	var manifest struct {
		Format         int
		Recipe, Python string
	}
	if err := json.Unmarshal(text, &manifest); err != nil {
		return nil, fmt.Errorf("manifest.json: %w", err)
	}
	if manifest.Format != format || manifest.Recipe != k.Recipe() {
		return nil, fmt.Errorf("it is for another version of mayfly (recipe %.40q, where this one needs %q)",
			manifest.Recipe, k.Recipe())
	}
	return &Runtime{FS: archive, Closer: closer, Python: manifest.Python}, nil
}

// Verify reads the whole archive against its checksums.
func (r *Runtime) Verify() error {
	if _, err := fs.Stat(r, "python.wasm"); err != nil {
		return err
	}
	return fs.WalkDir(r, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := r.Open(name)
		if err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, file); err != nil {
			return errors.Join(fmt.Errorf("%s: %w", name, err), file.Close())
		}
		return file.Close()
	})
}

// Check returns nil if Open would give a runtime with nothing wrong in it.
func (k *Kind) Check(dir string) error {
	runtime, err := k.Open(dir)
	if err != nil {
		return err
	}
	if err := runtime.Verify(); err != nil {
		return errors.Join(fmt.Errorf("%w: its archive is damaged: %w", k.missing, err), runtime.Close())
	}
	return runtime.Close()
}
