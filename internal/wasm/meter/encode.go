package meter

import (
	"cmp"
	"encoding/binary"
)

// encode returns the function's body in the binary format.
func (f *function) encode() []byte {
	out := make([]byte, 0, 3*len(f.code))
	out = appendUnsigned(out, len(f.locals))
	for _, valueType := range f.locals {
		out = append(out, 1, valueType) // Each local is a group of one.
	}

	depth := 0
	depthOf := make([]int, f.labels+1)
	for _, in := range f.code {
		if in.op >= simd {
			out = f.appendSIMD(out, in)
			continue
		}
		if in.op >= misc {
			out = append(out, opMisc)
		}
		out = append(out, byte(in.op))

		switch in.op {
		case opBlock, opLoop, opIf:
			depth++
			depthOf[in.arg] = depth
			out = appendSigned(out, int64(cmp.Or(in.result, noResult)))
		case opEnd:
			depth--
		case opBrTable:
			out = appendUnsigned(out, len(in.labels))
			for _, label := range in.labels {
				out = appendUnsigned(out, depth-depthOf[label])
			}
			out = appendUnsigned(out, depth-depthOf[in.arg])
		case opBr, opBrIf:
			out = appendUnsigned(out, depth-depthOf[in.arg])
		default:
			out = appendArgument(out, in)
		}
	}
	return append(out, opEnd)
}

// appendArgument adds what follows the opcode of an instruction that names no label.
func appendArgument(out []byte, in instruction) []byte {
	op := in.op
	switch {
	case op == opCall, op.between(opLocalGet, opTableSet), op == opRefFunc,
		op == opMemorySize, op == opMemoryGrow, op == opMemoryFill:
		return appendUnsigned(out, in.arg)
	case op == opCallIndirect, op == opMemoryCopy:
		out = appendUnsigned(out, in.arg)
		return append(out, 0) // It is the index of the only table, or the only memory.
	case op.loads(), op.stores():
		out = append(out, 0) // It is the alignment, which is only a hint.
		return appendUnsigned(out, in.arg)
	case op == opI32Const, op == opI64Const:
		return appendSigned(out, in.arg)
	case op == opF32Const:
		return binary.LittleEndian.AppendUint32(out, uint32(in.arg))
	case op == opF64Const:
		return binary.LittleEndian.AppendUint64(out, uint64(in.arg))
	default:
		return out
	}
}
