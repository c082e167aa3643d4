package parquet

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"
)

var errBadValues = damaged("the values of a page cannot be decoded")

// oldDictionary is what older writers call format.RLEDictionary. The library has deprecated its own name for it.
const oldDictionary format.Encoding = 2

func errOtherEncoding(name format.Encoding) error {
	return fmt.Errorf("it has the encoding %v, which mayfly does not read: use pandas.read_parquet", name)
}

// Values are in one of three forms: indices of the dictionary, numbers, or bytes.
type Values struct {
	Count   int
	Indices []int32
	Numbers []uint64

	data    []byte
	offsets []uint32 // nil if all values have one length
	length  int
}

// Bytes returns one of the values that are bytes.
func (v *Values) Bytes(i int) []byte {
	if v.offsets == nil {
		return v.data[i*v.length : (i+1)*v.length]
	}
	return v.data[v.offsets[i]:v.offsets[i+1]]
}

// decodeValues checks how many values the data claims before a decoder sees it. Those allocate whatever is claimed.
func (c *chunkReader) decodeValues(name format.Encoding, data []byte, count int) (Values, error) {
	const (
		bytesPerValue = 24 // for the decoder's own output, and for that widened to 64 bits
		dataCopies    = 2  // for a decoder that copies all of the data, and notes where each value in it starts
	)
	if err := c.reserve(bytesPerValue*count + dataCopies*len(data)); err != nil {
		return Values{}, err
	}
	if name == oldDictionary || name == format.RLEDictionary {
		return c.decodeIndices(data, count)
	}
	decoder, err := c.decoderFor(name, data, count)
	if err != nil {
		return Values{}, err
	}

	values := Values{Count: count, length: c.field.length}
	var decoded int
	switch {
	case c.field.physical == format.ByteArray:
		values.data, values.offsets, err = decoder.DecodeByteArray(nil, data, nil)
		decoded = len(values.offsets) - 1
	case c.field.IsBytes():
		values.data, err = decoder.DecodeFixedLenByteArray(nil, data, values.length)
		decoded = len(values.data) / values.length
	default:
		values.Numbers, err = c.decodeNumbers(decoder, data, count)
		decoded = len(values.Numbers)
	}
	if err != nil || decoded < count {
		return Values{}, errBadValues
	}
	return values, nil
}

func (c *chunkReader) decoderFor(name format.Encoding, data []byte, count int) (encoding.Encoding, error) {
	switch {
	case name == format.Plain:
		return new(plain.Encoding), nil
	case name == format.ByteStreamSplit:
		return new(bytestreamsplit.Encoding), nil
	case name == format.RLE && c.field.physical == format.Boolean:
		return &rle.Encoding{BitWidth: 1}, checkBooleanRuns(data, count)
	case name == format.DeltaBinaryPacked:
		_, err := skipDeltas(data, count)
		return new(delta.BinaryPackedEncoding), err
	case name == format.DeltaLengthByteArray:
		_, err := skipDeltas(data, count)
		return new(delta.LengthByteArrayEncoding), err
	case name == format.DeltaByteArray:
		return new(delta.ByteArrayEncoding), c.reserveForPrefixes(data, count)
	default:
		return nil, errOtherEncoding(name)
	}
}

// reserveForPrefixes is for texts that each repeat the start of the one before, and so can be far longer than the page.
func (c *chunkReader) reserveForPrefixes(data []byte, count int) error {
	const growth = 2 // The decoder appends to its output.
	suffixes, err := skipDeltas(data, count)
	if err != nil {
		return err
	}
	if _, err := skipDeltas(suffixes, count); err != nil {
		return err
	}
	prefixes, err := new(delta.BinaryPackedEncoding).DecodeInt32(nil, data)
	if err != nil {
		return errBadValues
	}
	size := 0
	for _, length := range prefixes {
		size += max(int(length), 0)
	}
	if size > maxPageSize {
		return errHugePage
	}
	return c.reserve(growth * size)
}

func (c *chunkReader) decodeIndices(data []byte, count int) (Values, error) {
	const widest = 32
	if len(data) == 0 || data[0] > widest {
		return Values{}, errBadValues
	}
	width := int(data[0])
	runs, total, err := neededRuns(data[1:], width, count)
	if err != nil {
		return Values{}, err
	}
	if err := c.reserve(4 * (total - count)); err != nil {
		return Values{}, err
	}
	indices, err := (&rle.Encoding{BitWidth: width}).DecodeInt32(make([]int32, 0, total), runs)
	if err != nil || len(indices) < count {
		return Values{}, errBadValues
	}
	for _, index := range indices[:count] {
		if index < 0 || int(index) >= c.entries {
			return Values{}, errBadValues
		}
	}
	return Values{Count: count, Indices: indices[:count]}, nil
}

func (c *chunkReader) decodeNumbers(decoder encoding.Encoding, data []byte, count int) ([]uint64, error) {
	switch c.field.physical {
	case format.Boolean:
		bits, err := decoder.DecodeBoolean(nil, data)
		numbers := make([]uint64, min(count, 8*len(bits)))
		for i := range numbers {
			numbers[i] = uint64(bits[i/8] >> (i % 8) & 1)
		}
		return numbers, err
	case format.Int32:
		values, err := decoder.DecodeInt32(nil, data)
		if c.field.Kind == Unsigned {
			return widen(values, count, func(v int32) uint64 { return uint64(uint32(v)) }), err
		}
		return widen(values, count, func(v int32) uint64 { return uint64(v) }), err
	case format.Int64:
		values, err := decoder.DecodeInt64(nil, data)
		return widen(values, count, func(v int64) uint64 { return uint64(v) }), err
	case format.Float:
		values, err := decoder.DecodeFloat(nil, data)
		return widen(values, count, func(v float32) uint64 { return math.Float64bits(float64(v)) }), err
	default:
		values, err := decoder.DecodeDouble(nil, data)
		return widen(values, count, math.Float64bits), err
	}
}

// widen returns the bits of the first values, up to a count.
func widen[T any](values []T, count int, bitsOf func(T) uint64) []uint64 {
	numbers := make([]uint64, min(count, len(values)))
	for i := range numbers {
		numbers[i] = bitsOf(values[i])
	}
	return numbers
}

// maxPadding is how many values too many a page's last run may have. Writers pad it to a block of their own size.
const maxPadding = 4096

// neededRuns returns the runs that hold the first values of some run-length data, and how many values they have in all.
// Five bytes can claim two thousand million.
func neededRuns(data []byte, width, count int) (runs []byte, total int, _ error) {
	end := 0
	for total < count {
		header, headerSize := binary.Uvarint(data[end:])
		if headerSize <= 0 || header>>1 > math.MaxInt32 {
			return nil, 0, errBadValues
		}
		values := int(header >> 1)
		size := (width + 7) / 8
		if header&1 == 1 { // The run is groups of eight packed values, and not one value repeated.
			size = values * width
			values *= 8
		}
		total += values
		end += headerSize + size
		if total > count+maxPadding {
			return nil, 0, errBadValues
		}
		if end > len(data) { // Some writers leave out the bytes of the padding.
			return padRuns(data, end, total, total-count, width)
		}
	}
	return data[:end], total, nil
}

// padRuns fills up a last run, if all that it lacks are values that no row has.
func padRuns(data []byte, size, total, spareValues, width int) ([]byte, int, error) {
	if 8*(size-len(data)) > spareValues*width {
		return nil, 0, errBadValues
	}
	padded := make([]byte, size)
	copy(padded, data)
	return padded, total, nil
}

func checkBooleanRuns(data []byte, count int) error {
	runs, _, err := cutSized(data)
	if err != nil {
		return err
	}
	needed, _, err := neededRuns(runs, 1, count)
	if err != nil || len(needed) != len(runs) {
		return errBadValues
	}
	return nil
}

// skipDeltas returns what follows a series of packed differences. It fails unless that claims exactly a count of them.
func skipDeltas(data []byte, count int) (rest []byte, _ error) {
	const maxBlockSize = 1 << 16
	valid := true
	next := func() int {
		value, size := binary.Uvarint(data)
		valid = valid && size > 0
		data = data[max(size, 0):]
		return int(min(value, math.MaxInt32))
	}
	blockSize, parts, claimed := next(), next(), next()
	next() // the first value
	if !valid || claimed != count || blockSize > maxBlockSize || blockSize == 0 || parts == 0 || blockSize%parts != 0 {
		return nil, errBadValues
	}

	perPart := blockSize / parts
	for left := count - 1; left > 0; {
		next() // the block's least difference
		if !valid || len(data) < parts {
			return nil, errBadValues
		}
		widths := data[:parts]
		data = data[parts:]
		for _, width := range widths {
			if left > 0 {
				data = data[min(len(data), perPart*int(width)/8):]
				left -= perPart
			}
		}
	}
	return data, nil
}
