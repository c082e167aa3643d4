package backup

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/mayfly-sandbox/mayfly/internal/state/sqlite"
)

const bufferBytes = 256 << 10

// A member is one of the store's files, on its way into an archive.
type member struct {
	name string // in the archive
	path string
	size int64
}

// writeArchive writes a new file, as far as the disk. It returns the info with its size filled in.
func writeArchive(ctx context.Context, file string, snapshot *sqlite.Snapshot, info Info) (Info, error) {
	members, err := listMembers(ctx, snapshot)
	if err != nil {
		return Info{}, err
	}
	for _, m := range members {
		info.Bytes += m.size
	}

	out, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return Info{}, err
	}
	defer out.Close()
	buffered := bufio.NewWriterSize(out, bufferBytes)
	compressed := gzip.NewWriter(buffered)
	w := &writer{archive: tar.NewWriter(compressed), created: info.Created, buffer: make([]byte, bufferBytes)}
	if err := w.addAll(ctx, info, members); err != nil {
		return Info{}, err
	}
	for _, finish := range []func() error{w.archive.Close, compressed.Close, buffered.Flush, out.Sync, out.Close} {
		if err := finish(); err != nil {
			return Info{}, err
		}
	}
	return info, nil
}

func listMembers(ctx context.Context, snapshot *sqlite.Snapshot) ([]member, error) {
	members := []member{{name: sqlite.DatabaseFile, path: snapshot.Database}}
	for _, name := range snapshot.BlobNames() {
		content, err := snapshot.Blob(ctx, name)
		if err != nil {
			return nil, err
		}
		members = append(members, member{name: path.Join(sqlite.BlobFolder, name), path: content})
	}
	for i := range members {
		info, err := os.Stat(members[i].path)
		if err != nil {
			return nil, err
		}
		members[i].size = info.Size()
	}
	return members, nil
}

type writer struct {
	archive   *tar.Writer
	created   time.Time
	buffer    []byte
	checksums []byte
}

func (w *writer) addAll(ctx context.Context, info Info, members []member) error {
	m := manifest{Format: formatName, Version: formatVersion, Blobs: int64(len(members) - 1), Info: info}
	text, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	if err := w.addText(manifestFile, append(text, '\n')); err != nil {
		return err
	}
	for _, member := range members {
		if err := w.addFile(ctx, member); err != nil {
			return err
		}
	}
	return w.addText(checksumsFile, w.checksums)
}

func (w *writer) addText(name string, text []byte) error {
	return w.add(name, int64(len(text)), bytes.NewReader(text))
}

func (w *writer) addFile(ctx context.Context, m member) error {
	content, err := os.Open(m.path)
	if err != nil {
		return err
	}
	err = w.add(m.name, m.size, cancellable{ctx: ctx, reader: content})
	return errors.Join(err, content.Close())
}

func (w *writer) add(name string, size int64, content io.Reader) error {
	header := &tar.Header{Typeflag: tar.TypeReg, Name: name, Size: size, Mode: int64(modeOf(name)), ModTime: w.created}
	if err := w.archive.WriteHeader(header); err != nil {
		return err
	}
	hash := sha256.New()
	if _, err := io.CopyBuffer(io.MultiWriter(w.archive, hash), content, w.buffer); err != nil {
		return err
	}
	w.checksums = append(w.checksums, checksumLine(hash.Sum(nil), name)...)
	return nil
}

// modeOf returns the mode that a store gives a file. A container's user must be able to read a link to a blob.
func modeOf(name string) os.FileMode {
	if path.Dir(name) == sqlite.BlobFolder {
		return 0o444
	}
	return 0o600
}
