package meter

import "math"

// On amd64, wazero 1.12 compiles some instructions to several steps, and keeps a partial result in a register
// between them. If a later step has to load an operand from the stack, and that operand is due in the same
// register, the partial result is lost and the code goes on with a wrong number. (For select, it is wazero's
// issue 2534.)
//
// So on amd64 each such instruction is made of simpler ones, or is given fresh copies of its operands. A
// fresh copy is due in no register. differential_test.go finds the faults when this pass is left out.

// A scratch has the locals that the replacements use. None holds a value from one replacement to the next.
type scratch struct {
	condition, i32, i64, vector, mask int64
}

// avoidEvictions takes the types of the function's parameters.
func (l *layout) avoidEvictions(f *function, parameters string) {
	stack := typeStack{module: l, locals: parameters + string(f.locals), open: []typedBlock{{}}}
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
		out = s.replace(out, in, stack.top())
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
	case in.op == opF64x2ReplaceLane && in.lane == 0:
		return append(out, do(opI64ReinterpretF64), do(opI64x2ReplaceLane))
	}

	switch in.op {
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
	case opI64x2Mul, opF32x4Min, opF32x4Max, opF64x2Min, opF64x2Max:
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
