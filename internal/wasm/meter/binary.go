package meter

import (
	"encoding/binary"
	"fmt"
	"math"
)

// A reader consumes the binary format. After an error it yields only zeros.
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

func (r *reader) rest() []byte   { return r.take(len(r.data)) }
func (r *reader) vector() []byte { return r.take(int(r.u32())) }

func (r *reader) byte() byte {
	if b := r.take(1); b != nil {
		return b[0]
	}
	return 0
}

func (r *reader) u32() uint32 {
	v, n := binary.Uvarint(r.data)
	if n <= 0 || v > math.MaxInt32 {
		r.fail("bad integer")
		return 0
	}
	r.take(n)
	return uint32(v)
}

// below reads an index, which must be less than the count.
func (r *reader) below(count int, what string) int64 {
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
	var v int64
	for shift := 0; ; shift += 7 {
		b := r.byte()
		v |= int64(b&0x7f) << shift
		if b&0x80 == 0 {
			if b&0x40 != 0 {
				v |= -1 << (shift + 7)
			}
			return v
		}
	}
}

// activeOffset reads the head of a data or element segment, in the one form that
// a static link produces.
func (r *reader) activeOffset() int64 {
	mode, op, offset, end := r.byte(), r.byte(), r.signed(), r.byte()
	if mode != 0 || op != opI32Const || end != opEnd {
		r.fail("a segment is not active at a constant offset")
	}
	return offset
}

func appendUnsigned[T int | int64 | uint32](out []byte, v T) []byte {
	return binary.AppendUvarint(out, uint64(v))
}

func appendSigned(out []byte, v int64) []byte {
	for ; v < -0x40 || v >= 0x40; v >>= 7 {
		out = append(out, byte(v)|0x80)
	}
	return append(out, byte(v)&0x7f)
}

func appendVector(out, content []byte) []byte {
	return append(appendUnsigned(out, len(content)), content...)
}
