// Package parquet reads the flat columns of a Parquet file, a page at a time.
//
// parquet-go supplies the metadata's types and the decoders. The walk over the pages is here, because the library's own
// allocates whatever a page claims to need, and unpacks a page however large it turns out to be.
package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/parquet-go/parquet-go/format"

	"github.com/mayfly-sandbox/mayfly/internal/table/grid"
)

// Magic starts and ends a file. EncryptedMagic does so if the footer is encrypted.
const (
	Magic          = "PAR1"
	EncryptedMagic = "PARE"
)

var errEncrypted = errors.New("it is an encrypted Parquet file: decrypt it first")

func damaged(reason string) error { return fmt.Errorf("the Parquet file is damaged: %s", reason) }

// These are the few fields of the footer that are needed. The library's own types take many times the memory.
type (
	footer struct {
		Schema    []format.SchemaElement `thrift:"2,required"`
		RowGroups []rowGroup             `thrift:"4,required"`
		Metadata  []keyValue             `thrift:"5,optional"`
		Encrypted *struct{}              `thrift:"8,optional"`
	}
	keyValue struct {
		Key   string `thrift:"1,required"`
		Value string `thrift:"2,optional"`
	}
	rowGroup struct {
		Chunks []chunk `thrift:"1,required"`
		Rows   int64   `thrift:"3,required"`
	}
	chunk struct {
		OtherFile string     `thrift:"1,optional"`
		Pages     chunkPages `thrift:"3,optional"`
	}
	chunkPages struct {
		Codec            format.CompressionCodec `thrift:"4,required"`
		Size             int64                   `thrift:"7,required"`
		DataOffset       int64                   `thrift:"9,required"`
		DictionaryOffset int64                   `thrift:"11,optional"`
	}
)

// A File is a Parquet file whose footer has been read.
type File struct {
	Rows     int
	Fields   []Field
	Metadata map[string]string

	content   io.ReaderAt
	size      int64
	spend     grid.Spend
	rowGroups []rowGroup
}

// Open reads the footer.
func Open(content io.ReaderAt, size int64, spend grid.Spend) (*File, error) {
	f := &File{Metadata: map[string]string{}, content: content, size: size, spend: spend}
	footer, err := f.readFooter()
	if err != nil {
		return nil, err
	}
	if footer.Encrypted != nil {
		return nil, errEncrypted
	}
	f.Fields, err = fieldsOf(footer.Schema)
	if err != nil {
		return nil, err
	}
	for _, pair := range footer.Metadata {
		f.Metadata[pair.Key] = pair.Value
	}
	applyArrowSchema(f.Fields, f.Metadata[arrowSchemaKey])

	f.rowGroups = footer.RowGroups
	for _, group := range f.rowGroups {
		if group.Rows < 0 || group.Rows > int64(math.MaxInt32-f.Rows) {
			return nil, errors.New("it claims more rows than a table can have")
		}
		f.Rows += int(group.Rows)
	}
	return f, nil
}

func (f *File) readFooter() (*footer, error) {
	const (
		trailerSize = int64(4 + len(Magic)) // the footer's length, and the magic
		// The footer's texts are in memory as they were read, as strings, and perhaps decoded from base64.
		moreCopies = 2
	)
	trailer, err := f.read(f.size-trailerSize, trailerSize)
	switch {
	case err != nil:
		return nil, err
	case bytes.HasSuffix(trailer, []byte(EncryptedMagic)):
		return nil, errEncrypted
	case !bytes.HasSuffix(trailer, []byte(Magic)):
		return nil, damaged("its end is missing")
	}

	length := int64(binary.LittleEndian.Uint32(trailer))
	encoded, err := f.read(f.size-trailerSize-length, length)
	if err != nil {
		return nil, err
	}
	if err := f.spend(moreCopies * length); err != nil {
		return nil, err
	}
	decoded := new(footer)
	_, err = decodeThrift(bytes.NewReader(encoded), decoded, f.spend)
	return decoded, err
}

// read returns a part of the file, and charges for it.
func (f *File) read(offset, length int64) ([]byte, error) {
	if offset < 0 || length < 0 || offset > f.size || length > f.size-offset {
		return nil, damaged("it refers to bytes that it does not have")
	}
	if err := f.spend(length); err != nil {
		return nil, err
	}
	data := make([]byte, length)
	n, err := f.content.ReadAt(data, offset)
	if n < len(data) {
		return nil, fmt.Errorf("the file could not be read to its end, or has shrunk: %w", err)
	}
	return data, nil
}
