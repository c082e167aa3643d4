package parquet

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var errWrongSize = errors.New("it is not of the size that it claims")

// decompress fills the output exactly. A page that has more in it is never unpacked past the size that it claims.
func decompress(codec format.CompressionCodec, input, output []byte) error {
	var err error
	switch codec {
	case format.Snappy:
		err = decompressSnappy(input, output)
	case format.Gzip:
		err = decompressGzip(input, output)
	case format.Brotli:
		err = readExactly(brotli.NewReader(bytes.NewReader(input)), output)
	case format.Zstd:
		err = decompressZstd(input, output)
	case format.Lz4Raw:
		err = decompressLZ4(input, output)
	case format.Lz4: // Some writers meant Hadoop's framing by this, and others none.
		if decompressHadoopLZ4(input, output) != nil {
			err = decompressLZ4(input, output)
		}
	default:
		return fmt.Errorf("it is compressed with %v, which mayfly does not read: write it with snappy or zstd", codec)
	}
	if err != nil {
		return damaged("a page cannot be unpacked: " + err.Error())
	}
	return nil
}

func readExactly(stream io.Reader, output []byte) error {
	if _, err := io.ReadFull(stream, output); err != nil {
		return err
	}
	if _, err := io.ReadFull(stream, make([]byte, 1)); err != io.EOF {
		return errWrongSize
	}
	return nil
}

func decompressSnappy(input, output []byte) error {
	size, err := s2.DecodedLen(input)
	if err != nil || size != len(output) {
		return errWrongSize
	}
	_, err = s2.Decode(output, input)
	return err
}

func decompressGzip(input, output []byte) error {
	stream, err := gzip.NewReader(bytes.NewReader(input))
	if err != nil {
		return err
	}
	return readExactly(stream, output)
}

func decompressZstd(input, output []byte) error {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
	if err != nil {
		return err
	}
	defer decoder.Close()
	decoded, err := decoder.DecodeAll(input, output[:0:len(output)])
	if err == nil && len(decoded) != len(output) {
		return errWrongSize
	}
	copy(output, decoded) // The decoder may have moved it.
	return err
}

func decompressLZ4(input, output []byte) error {
	size, err := lz4.UncompressBlock(input, output)
	if err == nil && size != len(output) {
		return errWrongSize
	}
	return err
}

// decompressHadoopLZ4 reads blocks that each start with their two sizes.
func decompressHadoopLZ4(input, output []byte) error {
	const headerSize = 8
	for len(input) >= headerSize {
		unpacked := int(binary.BigEndian.Uint32(input))
		packed := int(binary.BigEndian.Uint32(input[4:]))
		input = input[headerSize:]
		if packed > len(input) || unpacked > len(output) {
			return errWrongSize
		}
		if err := decompressLZ4(input[:packed], output[:unpacked]); err != nil {
			return err
		}
		input = input[packed:]
		output = output[unpacked:]
	}
	if len(input) > 0 || len(output) > 0 {
		return errWrongSize
	}
	return nil
}
