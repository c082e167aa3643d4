package meter

// otherType stands for an integer, or for any value in code that cannot be reached.
const otherType = 0

// A typeStack follows which values on a function's stack are floats or vectors. It trusts that the code is
// valid, which wazero checks later.
type typeStack struct {
	module *layout
	locals string // the type of each, with the parameters first
	values []byte
	open   []typedBlock // with the function's own body first
}

type typedBlock struct {
	height int // how many values are below it
	result int8
}

// top returns the type of the last value.
func (s *typeStack) top() byte {
	if len(s.values) == s.innermost().height {
		return otherType
	}
	return s.values[len(s.values)-1]
}

func (s *typeStack) innermost() typedBlock { return s.open[len(s.open)-1] }

// drop stops at the block's own values, since code that cannot be reached may take more than there are.
func (s *typeStack) drop(count int) {
	s.values = s.values[:max(len(s.values)-count, s.innermost().height)]
}

func (s *typeStack) step(in instruction) {
	switch in.op {
	case opNop:
	case opBlock, opLoop, opIf:
		if in.op == opIf {
			s.drop(1)
		}
		s.open = append(s.open, typedBlock{height: len(s.values), result: in.result})
	case opElse, opBr, opBrTable, opReturn, opUnreachable:
		s.drop(len(s.values))
	case opEnd:
		s.drop(len(s.values))
		if ended := pop(&s.open); ended.result != 0 {
			s.values = append(s.values, byte(ended.result)&lebMask)
		}
	case opBrIf:
		s.drop(1)
	case opSelect:
		s.drop(2) // The first value is left, and has the result's type.
	case opMemoryCopy, opMemoryFill:
		s.drop(3)
	case opCall:
		callee, _ := s.module.signatureOf(in.arg)
		s.drop(len(callee.parameters))
		s.values = append(s.values, callee.results...)
	case opCallIndirect:
		callee := s.module.types[in.arg]
		s.drop(len(callee.parameters) + 1)
		s.values = append(s.values, callee.results...)
	default:
		takes, leaves := s.module.stackEffect(in)
		s.drop(takes)
		if leaves > 0 {
			s.values = append(s.values, s.resultOf(in))
		}
	}
}

// resultOf returns the type of the one value that an instruction leaves.
func (s *typeStack) resultOf(in instruction) byte {
	op := in.op
	switch {
	case op == opLocalGet, op == opLocalTee:
		return s.locals[in.arg]
	case op == opF32Load, op == opF32Const, op == opF32ReinterpretI32, op == opF32x4ExtractLane,
		op.between(opF32Abs, opF32Copysign), op.between(opF32ConvertI32S, opF32DemoteF64):
		return typeF32
	case op == opF64Load, op == opF64Const, op == opF64ReinterpretI64, op == opF64x2ExtractLane,
		op.between(opF64Abs, opF64Copysign), op.between(opF64ConvertI32S, opF64PromoteF32):
		return typeF64
	case op >= simd && op.simdForm() != simdExtractLane && op.simdForm() != simdTest:
		return typeV128
	default:
		return otherType // That includes globals, which are all integers.
	}
}
