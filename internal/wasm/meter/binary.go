package meter

import (
	"encoding/binary"
	"fmt"
	"math"
)

// Each byte of a LEB128 integer has seven bits of the value, and a flag that says that more follow.
const (
	lebBits = 7
	lebMask = 0x7f
	lebMore = 0x80
	lebSign = 0x40 // in the last byte of a signed integer
)

// A reader consumes WebAssembly's binary format. It keeps its first error and yields only zeros
// from then on, so a caller need not check each read.
type reader struct {
	data []byte
	err  error
}

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
	r.data = nil
}

func (r *reader) more() bool { return len(r.data) > 0 }

func (r *reader) take(n int) []byte {
	if n > len(r.data) {
		r.fail("unexpected end")
		return nil
	}
	taken := r.data[:n]
	r.data = r.data[n:]
	return taken
}

// entries reads a count, and then has a function read that many entries, which must be all that is left.
func (r *reader) entries(readEntry func(*reader)) {
	for count := r.u32(); count > 0 && r.err == nil; count-- {
		readEntry(r)
	}
	if r.more() {
		r.fail("bytes after the last entry")
	}
}

// rest reads all that is left.
func (r *reader) rest() []byte { return r.take(len(r.data)) }

// vector reads a length, and then that many bytes.
func (r *reader) vector() []byte { return r.take(int(r.u32())) }

func (r *reader) byte() byte {
	if b := r.take(1); b != nil {
		return b[0]
	}
	return 0
}

func (r *reader) u32() uint32 {
	value, size := binary.Uvarint(r.data)
	if size <= 0 || value > math.MaxInt32 {
		r.fail("bad integer")
		return 0
	}
	r.take(size)
	return uint32(value)
}

// index reads an index, which must be less than the count.
func (r *reader) index(count int, what string) int64 {
	index := int64(r.u32())
	if index >= int64(count) {
		r.fail("unknown %s %d", what, index)
		return 0
	}
	return index
}

// fixed reads a little-endian integer of so many bytes.
func (r *reader) fixed(size int) int64 {
	var bytes [8]byte
	copy(bytes[:], r.take(size))
	return int64(binary.LittleEndian.Uint64(bytes[:]))
}

// signed reads a signed LEB128 integer.
func (r *reader) signed() int64 {
	var value int64
	for shift := 0; ; shift += lebBits {
		b := r.byte()
		value |= int64(b&lebMask) << shift
		if b&lebMore != 0 {
			continue
		}
		if b&lebSign != 0 {
			value |= -1 << (shift + lebBits)
		}
		return value
	}
}

// activeOffset reads the head of a data or element segment, in the one form that a static link produces.
func (r *reader) activeOffset() int64 {
	mode := r.byte()
	op := r.byte()
	offset := r.signed()
	end := r.byte()
	if mode != 0 || op != opI32Const || end != opEnd {
		r.fail("a segment is not active at a constant offset")
	}
	return offset
}

func appendUnsigned[T int | int64 | uint32](out []byte, value T) []byte {
	return binary.AppendUvarint(out, uint64(value))
}

func appendSigned(out []byte, value int64) []byte {
	for value < -lebSign || value >= lebSign {
		out = append(out, byte(value)|lebMore)
		value >>= lebBits
	}
	return append(out, byte(value)&lebMask)
}

func appendVector(out, content []byte) []byte {
	out = appendUnsigned(out, len(content))
	return append(out, content...)
}
