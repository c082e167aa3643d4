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

// signed reads a signed LEB128 integer. It also skips an unsigned one of any size.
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
func (r *reader) activeOffset() int32 {
	mode, op, offset, end := r.byte(), r.byte(), r.signed(), r.byte()
	if mode != 0 || op != opI32Const || end != opEnd {
		r.fail("a segment is not active at a constant offset")
	}
	return int32(offset)
}

func appendU32(out []byte, v uint32) []byte { return binary.AppendUvarint(out, uint64(v)) }

func appendI32(out []byte, v int32) []byte {
	for ; v < -0x40 || v >= 0x40; v >>= 7 {
		out = append(out, byte(v)|0x80)
	}
	return append(out, byte(v)&0x7f)
}

func appendVector(out, content []byte) []byte {
	return append(appendU32(out, uint32(len(content))), content...)
}
