package compact

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
)

const (
	// knownVersion is the wazero whose compiler this package was written for. A program may be built with a later one.
	knownVersion = "v1.12.0"
	// testVersion is what wazero calls itself where Go does not tell it, as in a test.
	testVersion = "dev"

	magic = "WAZEVO"
	// noTables ends a file that has no source map and no exception handlers. Those would name places in the code.
	noTables = "\x00\x00\x00\x00\x00"
)

var (
	castagnoli    = crc32.MakeTable(crc32.Castagnoli)
	errFileLayout = errors.New("the file is not laid out as expected")
)

// A cacheFile is a compiled module as wazero stores it.
type cacheFile struct {
	header []byte // the magic, and wazero's version
	starts []int  // where each function is in the code, in rising order
	code   []byte
}

func readCacheFile(content []byte) (cacheFile, error) {
	if len(content) <= len(magic) || len(content) > math.MaxInt32 || !bytes.HasPrefix(content, []byte(magic)) {
		return cacheFile{}, errFileLayout
	}
	headerSize := len(magic) + 1 + int(content[len(magic)])
	if len(content) < headerSize+4 {
		return cacheFile{}, errFileLayout
	}
	if version := string(content[len(magic)+1 : headerSize]); version != knownVersion && version != testVersion {
		return cacheFile{}, fmt.Errorf("the code is of wazero %q, and only that of %s is known", version, knownVersion)
	}
	count := int(binary.LittleEndian.Uint32(content[headerSize:]))
	table := content[headerSize+4:]
	codeStart := 8*count + 8
	codeEnd := len(table) - crc32.Size - len(noTables)
	if codeEnd < codeStart {
		return cacheFile{}, errFileLayout
	}

	f := cacheFile{header: content[:headerSize], starts: make([]int, count), code: table[codeStart:codeEnd]}
	previous := -1
	for i := range f.starts {
		f.starts[i] = int(binary.LittleEndian.Uint64(table[8*i:]))
		if f.starts[i] <= previous || f.starts[i] >= len(f.code) {
			return cacheFile{}, errFileLayout
		}
		previous = f.starts[i]
	}
	codeSize := binary.LittleEndian.Uint64(table[8*count:])
	if codeSize != uint64(len(f.code)) || !bytes.Equal(table[codeEnd:], f.trailer()) {
		return cacheFile{}, errFileLayout
	}
	return f, nil
}

// function returns a function's bytes, with any padding after them.
func (f cacheFile) function(i int) []byte {
	if i == len(f.starts)-1 {
		return f.code[f.starts[i]:]
	}
	return f.code[f.starts[i]:f.starts[i+1]]
}

// trailer returns what follows the code.
func (f cacheFile) trailer() []byte {
	sum := binary.LittleEndian.AppendUint32(nil, crc32.Checksum(f.code, castagnoli))
	return append(sum, noTables...)
}

func (f cacheFile) encode() []byte {
	table := binary.LittleEndian.AppendUint32(nil, uint32(len(f.starts)))
	for _, start := range f.starts {
		table = binary.LittleEndian.AppendUint64(table, uint64(start))
	}
	table = binary.LittleEndian.AppendUint64(table, uint64(len(f.code)))
	return slices.Concat(f.header, table, f.code, f.trailer())
}

// CodeIn returns the machine code in a file that wazero has cached, whether or not it has been compacted.
func CodeIn(content []byte) ([]byte, error) {
	file, err := readCacheFile(content)
	return file.code, err
}
