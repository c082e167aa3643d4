package cpython

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
)

// format is the version of the archive's layout.
const format = 1

// A manifest is an archive's manifest.json.
type manifest struct {
	Format int
	Recipe string
	Python string
}

// A Runtime is an open archive: python.wasm, usr/ and NOTICES.
type Runtime struct {
	fs.FS
	io.Closer

	// Python is the interpreter's version.
	Python string

	// ID identifies the archive's content, for naming what is derived from it. The recipe's
	// ID would not do, since Debian may update the compiler or the C library between builds.
	ID string

	// File is the archive, unless that is inside this program.
	File *os.File

	recipeID string
}

// Open opens the runtime that is inside this program or was installed with it, or else the one in dir.
func (k *Kind) Open(dir string) (*Runtime, error) {
	if k.Embedded() {
		return k.readBytes(k.embedded)
	}
	file, err := os.Open(k.Path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, k.errMissing
	}
	if err != nil {
		return nil, err
	}
	return k.OpenFile(file)
}

// OpenFile takes over a [Runtime.File], which may come from another process of this program.
func (k *Kind) OpenFile(file *os.File) (*Runtime, error) {
	if file == nil {
		return k.readBytes(k.embedded)
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	runtime, err := k.read(file, info.Size(), file)
	if err != nil {
		return nil, errors.Join(k.damaged(err), file.Close())
	}
	runtime.File = file
	return runtime, nil
}

// Check returns nil if Open would give a runtime with nothing wrong in it.
func (k *Kind) Check(dir string) error {
	runtime, err := k.Open(dir)
	if err != nil {
		return err
	}
	if err := runtime.Verify(); err != nil {
		return errors.Join(k.damaged(err), runtime.Close())
	}
	return runtime.Close()
}

// damaged makes a bad archive count as a missing one, since setting up cures both. It would not cure one that was
// installed with this program.
func (k *Kind) damaged(cause error) error {
	if k.installed() {
		return fmt.Errorf("%s is damaged (%w): %s again", k.Path(""), cause, k.installAdvice())
	}
	return fmt.Errorf("%w: its archive is damaged: %w", k.errMissing, cause)
}

func (k *Kind) readBytes(archive []byte) (*Runtime, error) {
	return k.read(bytes.NewReader(archive), int64(len(archive)), io.NopCloser(nil))
}

func (k *Kind) read(content io.ReaderAt, size int64, closer io.Closer) (*Runtime, error) {
	archive, err := zip.NewReader(content, size)
	if err != nil {
		return nil, err
	}
	files := newZipFolder(archive)
	text, err := files.ReadFile("manifest.json")
	if err != nil {
		return nil, err
	}
	var m manifest
	if err := json.Unmarshal(text, &m); err != nil {
		return nil, fmt.Errorf("manifest.json: %w", err)
	}
	if m.Format != format || !slices.Contains(k.usableRecipes(), m.Recipe) {
		return nil, fmt.Errorf("it is for another version of mayfly (recipe %.40q, where this one needs %q)",
			m.Recipe, k.Recipe())
	}
	return &Runtime{
		FS:       files,
		Closer:   closer,
		Python:   m.Python,
		ID:       contentID(archive),
		recipeID: m.Recipe,
	}, nil
}

// contentID hashes the checksums in the archive's directory, so it reads none of the files.
func contentID(archive *zip.Reader) string {
	var checksums []byte
	for _, file := range archive.File {
		checksums = binary.LittleEndian.AppendUint32(checksums, file.CRC32)
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(checksums))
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
