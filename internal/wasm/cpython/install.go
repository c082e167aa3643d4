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

var errNoRuntime = errors.New("there is no runtime in it of the kind wanted: use an archive from \"make dist\", the binary in one, or a runtime.zip or data.zip")

// Install takes the runtime from a release archive, from the binary in one, or
// from a runtime archive, and puts it in dir.
func (k *Kind) Install(dir, source string) error {
	archive, err := k.extract(source)
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	runtime, err := k.read(bytes.NewReader(archive), int64(len(archive)), nil)
	if err == nil {
		err = runtime.Verify()
	}
	if err != nil {
		return fmt.Errorf("%s in %s cannot be used: %w", k.title, source, err)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(k.Path(dir), archive, 0o644, renameio.WithTempDir(dir))
}

func (k *Kind) extract(source string) ([]byte, error) {
	file, err := os.Open(source)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	content := bufio.NewReader(file)
	if magic, _ := content.Peek(2); string(magic) != "\x1f\x8b" {
		return k.find(io.LimitReader(content, maxSource))
	}
	unzipped, err := gzip.NewReader(content)
	if err != nil {
		return nil, err
	}
	for members := tar.NewReader(io.LimitReader(unzipped, maxSource)); ; {
		if _, err := members.Next(); errors.Is(err, io.EOF) {
			return nil, errNoRuntime
		} else if err != nil {
			return nil, fmt.Errorf("not a whole .tar.gz file: %w", err)
		}
		if archive, err := k.find(members); !errors.Is(err, errNoRuntime) {
			return archive, err
		}
	}
}

// find cuts the runtime archive out of whatever surrounds it. A zip file ends in a
// record that gives its size, and then in its comment.
func (k *Kind) find(source io.Reader) ([]byte, error) {
	data, err := io.ReadAll(source)
	if err != nil {
		return nil, fmt.Errorf("it cannot be read to its end: %w", err)
	}
	const recordSize = 22
	comment := "mayfly " + k.name + " "
	for rest := data; ; {
		at := bytes.LastIndex(rest, []byte(comment))
		if at < recordSize {
			return nil, errNoRuntime
		}
		record := data[at-recordSize : at]
		start := int64(at-recordSize) - int64(binary.LittleEndian.Uint32(record[12:])) - int64(binary.LittleEndian.Uint32(record[16:]))
		end := at + int(binary.LittleEndian.Uint16(record[20:]))
		if bytes.HasPrefix(record, []byte("PK\x05\x06")) && start >= 0 && end <= len(data) {
			return data[start:end], nil
		}
		rest = rest[:at]
	}
}
