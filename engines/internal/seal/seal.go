// Package seal finds damage in cached files. A sealed file ends in the CRC-32 of the rest.
package seal

import (
	"encoding/binary"
	"errors"
	"hash"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
)

// sealedSum is the CRC-32 of the whole of any sealed file.
const sealedSum = 0x2144df1c

// Write makes a sealed file, whole or not at all.
func Write(path string, content []byte) error {
	sum := crc32.ChecksumIEEE(content)
	sealed := binary.LittleEndian.AppendUint32(slices.Clip(content), sum) // Clip spares the caller's array
	return renameio.WriteFile(path, sealed, 0o644, renameio.WithTempDir(filepath.Dir(path)))
}

// Read returns what was written, unless it is missing or damaged.
func Read(path string) (content []byte, ok bool) {
	content, err := os.ReadFile(path)
	if err != nil || len(content) <= crc32.Size || crc32.ChecksumIEEE(content) != sealedSum {
		return nil, false
	}
	return content[:len(content)-crc32.Size], true
}

// ErrDamaged is what a [Reader] gives in place of [io.EOF] if the seal is broken.
var ErrDamaged = errors.New("the file is damaged")

// A Reader reads what was written, for a file that is too big to copy needlessly. Nothing that it has read can be
// trusted until it returns [io.EOF].
type Reader struct {
	file    *os.File
	content io.Reader
	sum     hash.Hash32
}

// Open starts to read a sealed file.
func Open(path string) (*Reader, error) {
	file, size, err := openWithSize(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	sum := crc32.NewIEEE()
	return &Reader{file: file, content: io.TeeReader(io.LimitReader(file, size-crc32.Size), sum), sum: sum}, nil
}

func (r *Reader) Read(p []byte) (int, error) {
	n, err := r.content.Read(p)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	if _, err := io.Copy(r.sum, r.file); err != nil || r.sum.Sum32() != sealedSum {
		return n, ErrDamaged
	}
	return n, io.EOF
}

// Close closes the file.
func (r *Reader) Close() error { return r.file.Close() }

// AddToEnds seals so many bytes at each end of a file that is already written, and lets anyone read it. That is for a
// big file whose middle has a checksum of its own.
func AddToEnds(path string, length int64) error {
	file, size, err := openWithSize(path, os.O_RDWR|os.O_APPEND)
	if err != nil {
		return err
	}
	sum, err := checksum(ends(file, size, length))
	if err == nil {
		err = binary.Write(file, binary.LittleEndian, sum)
	}
	return errors.Join(err, file.Chmod(0o644), file.Close())
}

// EndsIntact checks a seal that [AddToEnds] made with the same length.
func EndsIntact(path string, length int64) bool {
	file, size, err := openWithSize(path, os.O_RDONLY)
	if err != nil {
		return false
	}
	defer file.Close()
	size -= crc32.Size
	if size <= 0 {
		return false
	}
	sum, err := checksum(io.MultiReader(ends(file, size, length), io.NewSectionReader(file, size, crc32.Size)))
	return err == nil && sum == sealedSum
}

// ends reads the start and then the end of the first size bytes. The two may overlap.
func ends(file *os.File, size, length int64) io.Reader {
	length = min(length, size)
	return io.MultiReader(io.NewSectionReader(file, 0, length), io.NewSectionReader(file, size-length, length))
}

func openWithSize(path string, flags int) (*os.File, int64, error) {
	file, err := os.OpenFile(path, flags, 0)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, info.Size(), nil
}

func checksum(r io.Reader) (uint32, error) {
	sum := crc32.NewIEEE()
	_, err := io.Copy(sum, r)
	return sum.Sum32(), err
}

// WithoutSum returns what was written, given the whole of a sealed file. It checks nothing.
func WithoutSum(sealed []byte) []byte { return sealed[:max(0, len(sealed)-crc32.Size)] }
