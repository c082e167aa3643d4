package cpython

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/google/renameio/v2"
)

// maxSource bounds what is read from a file that may be anything.
const maxSource = 512 << 20

const gzipMagic = "\x1f\x8b"

var errNoRuntime = errors.New(`there is no runtime in it of the kind wanted: ` +
	`use an archive from "make dist", the binary in one, or a runtime.zip or data.zip`)

// Install takes the runtime from a release archive, from the binary in one, or
// from a runtime archive, and puts it in dir.
func (k *Kind) Install(dir, source string) error {
	archive, err := k.extract(source)
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	runtime, err := k.readBytes(archive)
	if err == nil {
		err = runtime.Verify()
	}
	if err != nil {
		return fmt.Errorf("%s in %s cannot be used: %w", k.title, source, err)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(k.pathOf(dir, runtime.recipeID), archive, 0o644, renameio.WithTempDir(dir))
}

// extract returns the runtime's archive from any of the files that Install takes.
func (k *Kind) extract(source string) ([]byte, error) {
	file, err := os.Open(source)
	if err != nil {
		return nil, errors.Unwrap(err) // the caller names the file
	}
	defer file.Close()

	content := bufio.NewReader(file)
	if magic, _ := content.Peek(len(gzipMagic)); string(magic) == gzipMagic {
		return k.findInRelease(content)
	}
	return k.find(io.LimitReader(content, maxSource))
}

// findInRelease looks in each member of a .tar.gz file.
func (k *Kind) findInRelease(release io.Reader) ([]byte, error) {
	unzipped, err := gzip.NewReader(release)
	if err != nil {
		return nil, err
	}
	members := tar.NewReader(io.LimitReader(unzipped, maxSource))
	for {
		_, err := members.Next()
		if errors.Is(err, io.EOF) {
			return nil, errNoRuntime
		}
		if err != nil {
			return nil, fmt.Errorf("not a whole .tar.gz file: %w", err)
		}
		if archive, err := k.find(members); !errors.Is(err, errNoRuntime) {
			return archive, err
		}
	}
}

// find cuts the runtime's archive out of whatever surrounds it, by the archive's comment.
// The same words are also in a binary's own text, so each place that has them is tried.
func (k *Kind) find(source io.Reader) ([]byte, error) {
	data, err := io.ReadAll(source)
	if err != nil {
		return nil, fmt.Errorf("it cannot be read to its end: %w", err)
	}
	comment := []byte("mayfly " + k.name + " ")
	unsearched := data
	for {
		commentStart := bytes.LastIndex(unsearched, comment)
		if commentStart < 0 {
			return nil, errNoRuntime
		}
		if archive, ok := zipWithCommentAt(data, commentStart); ok {
			return archive, nil
		}
		unsearched = unsearched[:commentStart]
	}
}

// A zip file ends in its directory, a record with these fields, and its comment.
const (
	endRecordMagic    = "PK\x05\x06"
	directorySizeAt   = 12
	directoryOffsetAt = 16
	commentSizeAt     = 20
	endRecordSize     = 22
)

// zipWithCommentAt returns the zip file in data whose comment starts at the position, if there is one.
func zipWithCommentAt(data []byte, commentStart int) ([]byte, bool) {
	recordStart := commentStart - endRecordSize
	if recordStart < 0 || !bytes.HasPrefix(data[recordStart:], []byte(endRecordMagic)) {
		return nil, false
	}
	record := data[recordStart:commentStart]
	directorySize := int64(binary.LittleEndian.Uint32(record[directorySizeAt:]))
	directoryOffset := int64(binary.LittleEndian.Uint32(record[directoryOffsetAt:]))
	commentSize := int(binary.LittleEndian.Uint16(record[commentSizeAt:]))

	start := int64(recordStart) - directorySize - directoryOffset
	end := commentStart + commentSize
	if start < 0 || end > len(data) {
		return nil, false
	}
	return data[start:end], true
}
