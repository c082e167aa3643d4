package compact

// A form says what follows an opcode.
type form struct {
	known      bool
	hasOperand bool
	size       int8 // of the immediate
}

// forms has the instructions that wazero makes of a metered module.
var forms = listForms()

func listForms() []form {
	all := make([]form, 0x3b00)
	add := func(f form, ranges ...opcode) {
		f.known = true
		for i := 0; i < len(ranges); i += 2 {
			for op := ranges[i]; op <= ranges[i+1]; op++ {
				all[op] = f
			}
		}
	}

	// Each pair of opcodes is the first and the last of a range.
	add(form{}, 0x50, 0x5f, 0x99, 0x99, opReturn, opReturn, opUndefined, opUndefined)
	add(form{size: 4}, 0xb8, 0xbf, opCall, opJump, opBranch, opBranch+0xf)
	const or, and, subtract, xor = 0x09, 0x21, 0x29, 0x31
	for _, op := range []opcode{opAdd, or, and, subtract, xor, opCompare} {
		add(form{hasOperand: true}, op, op, op+2, op+2)
	}
	add(form{hasOperand: true}, 0x63, 0x63, opTest, opTest, 0x87, opStore, opLoad, opLoad, opLea, opLea)
	add(form{hasOperand: true}, 0xd3, 0xd3, 0xf7, 0xf7, opIndirect, opIndirect)
	add(form{hasOperand: true, size: 1}, 0x6b, 0x6b, opWithInt8, opWithInt8, 0xc1, 0xc1)
	add(form{hasOperand: true, size: 4}, 0x69, 0x69, opWithInt32, opWithInt32, 0xc7, 0xc7)

	add(form{hasOperand: true}, 0x0f10, 0x0f17, 0x0f28, 0x0f2f, 0x0f40, 0x0f6f, 0x0f74, 0x0f76, 0x0f7e, 0x0f7f)
	add(form{hasOperand: true}, 0x0f90, 0x0f9f, 0x0faf, 0x0faf, 0x0fb6, 0x0fb8, 0x0fbc, 0x0fbf)
	add(form{hasOperand: true}, 0x0fd1, 0x0ff6, 0x0ff8, 0x0ffe, 0x3800, 0x3841)
	add(form{hasOperand: true, size: 1}, 0x0f70, 0x0f73, 0x0fc2, 0x0fc2, 0x0fc4, 0x0fc6, 0x3a08, 0x3a22)
	return all
}

// A reader reads machine code. Past the end it gives zeros, and then it has failed.
type reader struct {
	code   []byte
	at     int
	failed bool
}

func (r *reader) byte() byte {
	if r.at >= len(r.code) {
		r.failed = true
		return 0
	}
	r.at++
	return r.code[r.at-1]
}

// signed reads an integer of so many bytes.
func (r *reader) signed(size int8) int64 {
	if size == 0 {
		return 0
	}
	var value int64
	for i := range size {
		value |= int64(r.byte()) << (8 * i)
	}
	unused := 64 - 8*size
	return value << unused >> unused
}

func (r *reader) instruction() instruction {
	in := instruction{reg: noRegister, rm: inRegister(noRegister)}
	next := r.byte()
	if next == 0x66 || next == 0xf2 || next == 0xf3 {
		in.prefix = next
		next = r.byte()
	}
	if next&0xf0 == rexPresent {
		in.rex = next
		in.wide = next&rexWide != 0
		next = r.byte()
	}
	in.op = opcode(next)
	if in.op == 0x0f {
		in.op = 0x0f00 | opcode(r.byte())
	}
	if in.op == 0x0f38 || in.op == 0x0f3a {
		in.op = in.op<<8 | opcode(r.byte())
	}
	if int(in.op) >= len(forms) || !forms[in.op].known {
		r.failed = true
		return in
	}

	if forms[in.op].hasOperand {
		r.operands(&in)
	}
	in.size = immediateSize(&in)
	in.immediate = r.signed(in.size)

	// A prefix would change the size of a long immediate, and the distance from rip must come last to be changed.
	if in.prefix != 0 && in.size > 1 || in.rm.base == rip && in.size > 0 {
		r.failed = true
	}
	return in
}

func immediateSize(in *instruction) int8 {
	const opConstant, opTestOrDivide = 0xb8, 0xf7
	switch {
	case in.op&^7 == opConstant && in.wide:
		return 8
	case in.op == opTestOrDivide && in.reg&7 < 2:
		return 4
	default:
		return forms[in.op].size
	}
}

// extend gives the low three bits of a field their fourth, from the REX prefix.
func extend(field, fourth byte) register {
	if fourth != 0 {
		return register(field&7 | 8)
	}
	return register(field & 7)
}

func (r *reader) operands(in *instruction) {
	first := r.byte()
	mode := first >> 6
	in.reg = extend(first>>3, in.rex&rexReg)
	in.rm = inRegister(extend(first, in.rex&rexBase))
	if mode == modeRegister {
		return
	}

	o := &in.rm
	o.inMemory = true
	if mode == modeNoDisplacement && o.base&7 == rbp {
		*o = inMemory(rip, int32(r.signed(4)))
		return
	}
	if o.base&7 == rsp {
		second := r.byte()
		o.base = extend(second, in.rex&rexBase)
		if index := extend(second>>3, in.rex&rexIndex); index != rsp {
			o.index = index
			o.scale = second >> 6
		}
	}

	switch {
	case mode == modeInt8:
		o.displacement = int32(r.signed(1))
	case mode == modeInt32:
		o.displacement = int32(r.signed(4))
	case o.base&7 == rbp:
		r.failed = true // The address has no base.
	}
}
