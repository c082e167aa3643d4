package meter

// On arm64, wazero 1.12 compiles a remainder to a division and then a multiply-and-subtract, both into
// one register. If that register is ever saved to the stack, what is saved is the quotient, and the code
// goes on with a wrong number. (They are wazero's issues 2508 and 2516.)
//
// So on arm64 no remainder is left for wazero to compile: a % b becomes a - a/b*b. Other processors
// keep the instruction, which is quicker.

// A remainder has the instructions that one kind of remainder is made from.
type remainder struct {
	valueType byte
	signed    bool

	constant, notEqual         opcode
	divide, multiply, subtract opcode
}

func remainderFor(op opcode) (remainder, bool) {
	switch op {
	case opI32RemS:
		return i32Remainder(opI32DivS), true
	case opI32RemU:
		return i32Remainder(opI32DivU), true
	case opI64RemS:
		return i64Remainder(opI64DivS), true
	case opI64RemU:
		return i64Remainder(opI64DivU), true
	default:
		return remainder{}, false
	}
}

func i32Remainder(divide opcode) remainder {
	return remainder{
		valueType: typeI32,
		signed:    divide == opI32DivS,
		constant:  opI32Const,
		notEqual:  opI32Ne,
		divide:    divide,
		multiply:  opI32Mul,
		subtract:  opI32Sub,
	}
}

func i64Remainder(divide opcode) remainder {
	return remainder{
		valueType: typeI64,
		signed:    divide == opI64DivS,
		constant:  opI64Const,
		notEqual:  opI64Ne,
		divide:    divide,
		multiply:  opI64Mul,
		subtract:  opI64Sub,
	}
}

func replaceRemainders(f *function) {
	out := make([]instruction, 0, len(f.code))
	for i, in := range f.code {
		r, ok := remainderFor(in.op)
		if !ok {
			out = append(out, in)
			continue
		}
		a := f.newLocal(r.valueType)
		b := f.newLocal(r.valueType)

		// The least integer divided by -1 traps, where its remainder is 0. Every remainder by -1 is
		// the same as that by 1, so 1 is used instead.
		knownSafe := i > 0 && f.code[i-1].op == r.constant && f.code[i-1].arg != -1
		if r.signed && !knownSafe {
			out = append(out, with(opLocalTee, b), with(r.constant, 1))
			out = append(out, with(opLocalGet, b), with(r.constant, -1), do(r.notEqual), do(opSelect))
		}

		out = append(out, with(opLocalSet, b), with(opLocalTee, a))
		out = append(out, with(opLocalGet, a), with(opLocalGet, b), do(r.divide))
		out = append(out, with(opLocalGet, b), do(r.multiply), do(r.subtract))
	}
	f.code = out
}
