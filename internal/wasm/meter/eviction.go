package meter

import (
	"math"
	"slices"
)

// wazero 1.12 compiles some instructions to several steps, and keeps a partial result in a register between
// them. If a later step has to load an operand from the stack, and that operand is due in the same register,
// the partial result is lost and the code goes on with a wrong number. (For select, it is wazero's issue 2534.)
//
// So each such instruction is made of simpler ones, or is given fresh copies of its operands. A fresh copy is
// due in no register. differential_test.go finds the faults when this pass is left out.

// evicting lists those instructions for each architecture. A select is at fault only for floats and vectors.
var evicting = map[string][]opcode{
	"amd64": {
		opSelect, opF32Copysign, opF64Copysign, opF32ConvertI64U, opF64ConvertI64U,
		opF64x2ReplaceLane, opV128Bitselect, opI8x16Popcnt, opI64x2Mul,
		opF32x4Min, opF32x4Max, opF64x2Min, opF64x2Max,
	},
	"arm64": {
		opF32x4ReplaceLane, opF64x2ReplaceLane, opI64x2Mul,
		opI8x16NarrowS, opI8x16NarrowU, opI16x8NarrowS, opI16x8NarrowU,
	},
}

// A scratch has the locals that the replacements use. None holds a value from one replacement to the next.
type scratch struct {
	condition, i32, i64, vector, mask int64
}

// avoidEvictions takes the types of the function's parameters.
func (w *rewriter) avoidEvictions(f *function, parameters string) {
	atFault := evicting[w.architecture]
	stack := typeStack{module: &w.layout, locals: parameters + string(f.locals), open: []typedBlock{{}}}
	s := scratch{
		condition: f.newLocal(typeI32),
		i32:       f.newLocal(typeI32),
		i64:       f.newLocal(typeI64),
		vector:    f.newLocal(typeV128),
		mask:      f.newLocal(typeV128),
	}
	out := make([]instruction, 0, len(f.code))
	for _, in := range f.code {
		stack.step(in)
		if slices.Contains(atFault, in.op) {
			out = s.replace(out, in, stack.top())
		} else {
			out = append(out, in)
		}
	}
	f.code = out
}

// replace adds the instruction, or what stands in for it. It takes the type of the instruction's result.
func (s scratch) replace(out []instruction, in instruction, result byte) []instruction {
	switch {
	case in.op == opSelect && result == typeF32:
		return s.selectFloat(out, s.f32Bits())
	case in.op == opSelect && result == typeF64:
		return s.selectFloat(out, s.f64Bits())
	case in.op == opSelect && result == typeV128:
		// The mask has every bit set if the condition is not zero, and otherwise none.
		out = append(out, do(opI32Eqz), i32(1), do(opI32Sub), do(opI32x4Splat))
		return s.bitselect(out)
	}

	switch in.op {
	case opF32x4ReplaceLane:
		return append(out, do(opI32ReinterpretF32), instruction{op: opI32x4ReplaceLane, lane: in.lane})
	case opF64x2ReplaceLane:
		return append(out, do(opI64ReinterpretF64), instruction{op: opI64x2ReplaceLane, lane: in.lane})
	case opV128Bitselect:
		return s.bitselect(out)
	case opF32Copysign:
		return s.f32Bits().copysign(out)
	case opF64Copysign:
		return s.f64Bits().copysign(out)
	case opF32ConvertI64U, opF64ConvertI64U:
		out = append(out, with(opI64Const, 0), do(opI64Or))
	case opI8x16Popcnt:
		out = s.freshVector(out)
	case opI64x2Mul, opF32x4Min, opF32x4Max, opF64x2Min, opF64x2Max,
		opI8x16NarrowS, opI8x16NarrowU, opI16x8NarrowS, opI16x8NarrowU:
		out = append(out, with(opLocalSet, s.mask))
		out = s.freshVector(out)
		out = append(out, with(opLocalGet, s.mask))
		out = s.freshVector(out)
	}
	return append(out, in)
}

func (s scratch) freshVector(out []instruction) []instruction {
	return append(out, with(opLocalTee, s.vector), with(opLocalGet, s.vector), do(opV128Or))
}

// bitselect takes a, b and a mask, and leaves (a ^ b) & mask ^ b.
func (s scratch) bitselect(out []instruction) []instruction {
	out = append(out, with(opLocalSet, s.mask), with(opLocalTee, s.vector), do(opV128Xor))
	return append(out, with(opLocalGet, s.mask), do(opV128And), with(opLocalGet, s.vector), do(opV128Xor))
}

// floatBits has what it takes to work on one type of float as an integer.
type floatBits struct {
	local              int64 // of the integer's type
	sign               int64
	toInteger, toFloat opcode
	constant, and, or  opcode
}

func (s scratch) f32Bits() floatBits {
	return floatBits{
		local: s.i32, sign: math.MinInt32,
		toInteger: opI32ReinterpretF32, toFloat: opF32ReinterpretI32,
		constant: opI32Const, and: opI32And, or: opI32Or,
	}
}

func (s scratch) f64Bits() floatBits {
	return floatBits{
		local: s.i64, sign: math.MinInt64,
		toInteger: opI64ReinterpretF64, toFloat: opF64ReinterpretI64,
		constant: opI64Const, and: opI64And, or: opI64Or,
	}
}

func (s scratch) selectFloat(out []instruction, b floatBits) []instruction {
	out = append(out, with(opLocalSet, s.condition), do(b.toInteger), with(opLocalSet, b.local))
	out = append(out, do(b.toInteger), with(opLocalGet, b.local), with(opLocalGet, s.condition))
	return append(out, do(opSelect), do(b.toFloat))
}

func (b floatBits) copysign(out []instruction) []instruction {
	out = append(out, do(b.toInteger), with(b.constant, b.sign), do(b.and), with(opLocalSet, b.local))
	out = append(out, do(b.toInteger), with(b.constant, ^b.sign), do(b.and))
	return append(out, with(opLocalGet, b.local), do(b.or), do(b.toFloat))
}
