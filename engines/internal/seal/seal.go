// Package seal finds damage in cached files. A sealed file ends in the CRC-32 of the rest.
package seal

import (
	"encoding/binary"
	"errors"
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

// Add seals a file that is already written, and lets anyone read it.
func Add(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	sum, err := checksum(file)
	if err == nil {
		err = binary.Write(file, binary.LittleEndian, sum)
	}
	return errors.Join(err, file.Chmod(0o644), file.Close())
}

// Intact checks a seal without keeping the content.
func Intact(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	sum, err := checksum(file)
	return err == nil && sum == sealedSum
}

func checksum(r io.Reader) (uint32, error) {
	hash := crc32.NewIEEE()
	_, err := io.Copy(hash, r)
	return hash.Sum32(), err
}
