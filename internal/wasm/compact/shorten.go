package compact

// shorten does the block's work with fewer instructions.
func (b *block) shorten() {
	out := b.code[:0]
	for i, in := range b.code {
		if in.op == opGuard && hasOwnContext(in.immediate) {
			out = leaveContextToTrap(out, &in)
		}
		if last := len(out) - 1; last >= 0 && b.flagsUnusedAfter(i) {
			if sum, ok := asLea(&out[last], &in); ok {
				out[last] = sum
				continue
			}
		}
		out = append(out, in)
	}
	b.code = out
}

// leaveContextToTrap removes the copy of the context that is made for a guard, and has the trap use the original.
// The code ends in the guard's comparison.
func leaveContextToTrap(code []instruction, guard *instruction) []instruction {
	if len(code) < 2 {
		return code
	}
	copied, comparison := code[len(code)-2], code[len(code)-1]
	context := guard.rm.base
	if !comparison.compares() || comparison.reg == context || comparison.rm.names(context) {
		return code
	}
	switch {
	case copied.isCopy() && copied.wide && copied.rm.base == context:
		guard.rm = inRegister(copied.reg)
	case copied.is(opLoad) && copied.wide && copied.reg == context && copied.rm.base == rsp:
		guard.rm = copied.rm
	default:
		return code
	}
	return append(code[:len(code)-2], comparison)
}

// compares reports whether the instruction sets all the flags, and nothing else.
func (in *instruction) compares() bool {
	return in.is(opCompare) || in.is(opCompareLoad) || in.is(opTest) || in.withConstant(selectCompare)
}

// asLea returns one instruction for a copy and an addition to that copy. It leaves the flags as they were.
func asLea(copied, add *instruction) (instruction, bool) {
	sum := copied.rm.base
	if !copied.isCopy() || add.rm != inRegister(sum) || add.wide && !copied.wide || sum == rsp {
		return instruction{}, false
	}
	address := inMemory(copied.reg, 0)
	switch {
	case add.withConstant(selectAdd):
		address.displacement = int32(add.immediate)
	case add.is(opAdd) && add.reg != sum && add.reg != rsp:
		address.index = add.reg
	default:
		return instruction{}, false
	}
	return withOperand(opLea, add.wide, sum, address), true
}

// flagsUnusedAfter reports whether the flags are set again before anything can look at them.
func (b *block) flagsUnusedAfter(i int) bool {
	for _, in := range b.code[i+1:] {
		switch {
		case in.compares(), in.isCall(), in.is(opAdd), in.withConstant(selectAdd):
			return true
		case in.op == opGuard, in.op&^0xf == opMoveIf, in.op&^0xf == opSetIf:
			return false
		}
	}
	return false
}
