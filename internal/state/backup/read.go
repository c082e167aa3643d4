package backup

// An archive may have come from anywhere. The reader takes only the files that the format has, in their order and
// within the sizes that the manifest gave. It keeps nothing in memory for each.

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/mayfly-sandbox/mayfly/internal/state/sqlite"
	"github.com/mayfly-sandbox/mayfly/store"
)

const (
	// maxPaddingBytes bounds what is unpacked between two files, and after the last.
	maxPaddingBytes = 64 << 10

	// fileBytes is about what a file takes on a disk besides its content.
	fileBytes = 4096

	// maxSyncs is how many files may wait for the disk at once. Those that wait together share its commits.
	maxSyncs = 64

	// No manifest may claim more than these, so that no sum overflows.
	maxBytes = 1 << 60
	maxBlobs = 1 << 40
)

var (
	errForeign = badArchivef(`it is not a file that "mayfly backup" wrote`)
	errNoRoom  = errors.New("there is no room for the backup")
)

// A reader unpacks an archive to a folder, which then holds a store.
type reader struct {
	dir       string
	skipBlobs bool // they are checked, but not written

	unpacked *io.LimitedReader // lets through only as much as is expected next
	archive  *tar.Reader
	buffer   []byte
	syncs    errgroup.Group

	bytesLeft int64 // of what the manifest gave

	// These are the hash and the length of the list of checksums that the archive should end with.
	checksums      hash.Hash
	checksumsBytes int64
}

// unpack checks all of an archive. After an error, the folder may hold part of it.
func unpack(ctx context.Context, archive io.Reader, dir string, skipBlobs bool) (Info, error) {
	r := &reader{dir: dir, skipBlobs: skipBlobs, buffer: make([]byte, bufferBytes), checksums: sha256.New()}
	r.syncs.SetLimit(maxSyncs)
	info, err := r.readAll(cancellable{ctx: ctx, reader: archive})
	err = cmp.Or(err, r.syncs.Wait())
	if ctx.Err() != nil {
		return Info{}, ctx.Err()
	}
	if err != nil {
		return Info{}, explain(err)
	}

	err = sqlite.Verify(ctx, filepath.Join(dir, sqlite.DatabaseFile))
	if ctx.Err() != nil {
		return Info{}, ctx.Err()
	}
	if err != nil {
		return Info{}, badArchivef("%w", err)
	}
	return info, nil
}

// explain blames the archive for the errors of gzip and tar, but not for those of a disk.
func explain(err error) error {
	_, isOfDisk := errors.AsType[*fs.PathError](err)
	switch {
	case isOfDisk || errors.Is(err, ErrBadArchive) || errors.Is(err, errNoRoom):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return badArchivef("it is cut short")
	}
	return badArchivef("it is damaged: %w", err)
}

func (r *reader) readAll(archive io.Reader) (Info, error) {
	stream, err := gzip.NewReader(archive)
	if errors.Is(err, io.EOF) {
		return Info{}, badArchivef("it is empty")
	}
	if errors.Is(err, gzip.ErrHeader) {
		return Info{}, errForeign
	}
	if err != nil {
		return Info{}, err
	}
	r.unpacked = &io.LimitedReader{R: stream}
	r.archive = tar.NewReader(r.unpacked)

	m, err := r.readManifest()
	if err != nil {
		return Info{}, err
	}
	r.bytesLeft = m.Bytes
	if err := r.readDatabase(m); err != nil {
		return Info{}, err
	}
	if err := r.readBlobs(m.Blobs); err != nil {
		return Info{}, err
	}
	if err := r.readChecksums(); err != nil {
		return Info{}, err
	}
	return m.Info, r.readEnd()
}

// next moves to the next entry.
func (r *reader) next() (*tar.Header, error) {
	r.unpacked.N = maxPaddingBytes
	header, err := r.archive.Next()
	switch {
	case r.unpacked.N == 0:
		return nil, badArchivef("a file in it has a header of over %s", humanize.IBytes(maxPaddingBytes))
	case errors.Is(err, io.EOF):
		return nil, io.ErrUnexpectedEOF
	case err != nil:
		return nil, err
	}
	r.unpacked.N = header.Size
	return header, nil
}

// nextNamed moves to the next file, which must be an ordinary one whose name passes the test.
func (r *reader) nextNamed(expected string, passes func(name string) bool) (*tar.Header, error) {
	header, err := r.next()
	if err != nil {
		return nil, err
	}
	if header.Typeflag != tar.TypeReg {
		return nil, badArchivef("%.200q in it is a link, or is otherwise no ordinary file", header.Name)
	}
	if !passes(header.Name) {
		return nil, badArchivef("it has %.200q where %s should be", header.Name, expected)
	}
	return header, nil
}

func (r *reader) readManifest() (manifest, error) {
	header, err := r.next()
	if errors.Is(err, tar.ErrHeader) {
		return manifest{}, errForeign
	}
	if err != nil {
		return manifest{}, err
	}
	if header.Name != manifestFile {
		return manifest{}, errForeign
	}
	if header.Size > maxManifestBytes {
		return manifest{}, badArchivef("its manifest has over %s", humanize.IBytes(maxManifestBytes))
	}
	var text bytes.Buffer
	if err := r.copyContent(&text, header); err != nil {
		return manifest{}, err
	}
	return decodeManifest(text.Bytes())
}

func decodeManifest(text []byte) (manifest, error) {
	var m manifest
	err := json.Unmarshal(text, &m)
	switch {
	case m.Format == formatName && m.Version > formatVersion: // its other fields need not fit
		const problem = "it has version %d, from a newer mayfly: this one reads up to %d"
		return manifest{}, badArchivef(problem, m.Version, formatVersion)
	case err != nil:
		return manifest{}, badArchivef("its manifest is damaged: %w", err)
	case m.Format != formatName || m.Version != formatVersion:
		return manifest{}, errForeign
	case m.Bytes < 0 || m.Bytes > maxBytes || m.Blobs < 0 || m.Blobs > maxBlobs:
		return manifest{}, badArchivef("its manifest claims %d bytes and %d blobs", m.Bytes, m.Blobs)
	}
	return m, nil
}

func (r *reader) readDatabase(m manifest) error {
	header, err := r.nextNamed(sqlite.DatabaseFile, func(name string) bool { return name == sqlite.DatabaseFile })
	if err != nil {
		return err
	}
	needed := m.Bytes + m.Blobs*fileBytes
	if r.skipBlobs {
		needed = header.Size
	}
	if err := checkRoom(r.dir, needed); err != nil {
		return err
	}
	return r.extract(header, true)
}

func checkRoom(dir string, needed int64) error {
	var disk unix.Statfs_t
	known := unix.Statfs(dir, &disk) == nil && disk.Blocks > 0
	free := disk.Bavail * uint64(disk.Bsize)
	if !known || uint64(needed) <= free {
		return nil
	}
	const problem = "%w: it unpacks to %s, and %s has %s free"
	return fmt.Errorf(problem, errNoRoom, humanize.IBytes(uint64(needed)), filepath.Dir(dir), humanize.IBytes(free))
}

func (r *reader) readBlobs(count int64) error {
	if err := os.Mkdir(filepath.Join(r.dir, sqlite.BlobFolder), 0o700); err != nil {
		return err
	}
	// The names are in order, so none can come twice.
	previous := ""
	isNextBlob := func(name string) bool {
		blob, inFolder := strings.CutPrefix(name, sqlite.BlobFolder+"/")
		return inFolder && store.ValidBlobName(blob) && name > previous
	}
	for range count {
		header, err := r.nextNamed("the next blob", isNextBlob)
		if err != nil {
			return err
		}
		if err := r.extract(header, !r.skipBlobs); err != nil {
			return err
		}
		previous = header.Name
	}
	return nil
}

// extract reads one of the store's files. If it is to be kept, it is on the disk once r.syncs has ended.
func (r *reader) extract(header *tar.Header, keep bool) error {
	if header.Size > r.bytesLeft {
		return badArchivef("with %s it unpacks to more than its manifest says", header.Name)
	}
	r.bytesLeft -= header.Size
	if !keep {
		return r.copyContent(io.Discard, header)
	}

	file, err := os.OpenFile(filepath.Join(r.dir, header.Name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := r.copyContent(file, header); err != nil {
		_ = file.Close() // the first error says more
		return err
	}
	r.syncs.Go(func() error { return errors.Join(file.Chmod(modeOf(header.Name)), file.Sync(), file.Close()) })
	return nil
}

// copyContent copies the current file, and notes its checksum.
func (r *reader) copyContent(to io.Writer, header *tar.Header) error {
	sum, err := r.hashContent(to)
	if err != nil {
		return err
	}
	line := checksumLine(sum, header.Name)
	r.checksums.Write(line)
	r.checksumsBytes += int64(len(line))
	return nil
}

func (r *reader) hashContent(to io.Writer) ([]byte, error) {
	hash := sha256.New()
	if _, err := io.CopyBuffer(io.MultiWriter(to, hash), r.archive, r.buffer); err != nil {
		return nil, err
	}
	return hash.Sum(nil), nil
}

func (r *reader) readChecksums() error {
	header, err := r.nextNamed(checksumsFile, func(name string) bool { return name == checksumsFile })
	if err != nil {
		return err
	}
	mismatch := badArchivef("it is damaged: its files do not have the checksums that it lists")
	if header.Size != r.checksumsBytes {
		return mismatch
	}
	sum, err := r.hashContent(io.Discard)
	if err != nil {
		return err
	}
	if !bytes.Equal(sum, r.checksums.Sum(nil)) {
		return mismatch
	}
	return nil
}

// readEnd reads the zeros with which a tar archive ends, after which gzip checks its own checksum.
func (r *reader) readEnd() error {
	r.unpacked.N = maxPaddingBytes
	rest, err := io.ReadAll(r.unpacked)
	if err != nil {
		return err
	}
	if r.unpacked.N == 0 || len(bytes.Trim(rest, "\x00")) > 0 {
		return badArchivef("it goes on after %s, which should be its end", checksumsFile)
	}
	return nil
}
