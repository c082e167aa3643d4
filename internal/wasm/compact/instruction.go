package compact

import (
	"encoding/binary"
	"math"
)

// An opcode is one byte, or else 0x0f, 0x38 or 0x3a followed by one. The last two stand for 0x0f38 and 0x0f3a.
type opcode uint16

// These are the opcodes that the package treats specially. Where two operands are registers, opAdd and opStore
// write to the one that would otherwise be in memory.
const (
	opAdd         opcode = 0x01
	opAddLoad     opcode = 0x03
	opCompare     opcode = 0x39
	opCompareLoad opcode = 0x3b
	opWithInt32   opcode = 0x81 // Its reg field says which operation.
	opWithInt8    opcode = 0x83
	opTest        opcode = 0x85
	opStore       opcode = 0x89
	opLoad        opcode = 0x8b
	opLea         opcode = 0x8d
	opReturn      opcode = 0xc3
	opCall        opcode = 0xe8
	opJump        opcode = 0xe9
	opIndirect    opcode = 0xff // Its reg field says which operation.
	opUndefined   opcode = 0x0f0b

	// A condition is added to each of these.
	opMoveIf opcode = 0x0f40
	opBranch opcode = 0x0f80
	opSetIf  opcode = 0x0f90

	// opGuard is not the processor's. It is a branch to a trap, and so does not end a block.
	opGuard opcode = 0xffff
)

// These are operations that a reg field selects.
const (
	selectAdd      = 0
	selectSubtract = 5
	selectCompare  = 7

	selectCall = 2
	selectJump = 4
	selectPush = 6
)

// A register has the number that the processor gives it.
type register int8

const (
	rax register = 0
	rsp register = 4
	rbp register = 5

	noRegister register = -1
	rip        register = -2
)

// A condition is the low four bits of a branch's opcode.
type condition byte

func (c condition) opposite() condition { return c ^ 1 }

// An operand is a register, which is then its base, or a place in memory.
type operand struct {
	inMemory     bool
	base, index  register
	scale        byte // as a shift
	displacement int32
}

func inRegister(r register) operand { return operand{base: r, index: noRegister} }

func inMemory(base register, displacement int32) operand {
	return operand{inMemory: true, base: base, index: noRegister, displacement: displacement}
}

func (o operand) names(r register) bool { return o.base == r || o.index == r }

// An instruction is kept in its parts, so that it can be written again in its shortest form.
type instruction struct {
	op        opcode
	prefix    byte // 0x66, 0xf2, 0xf3 or none
	rex       byte // as it was read; only an instruction with no operand takes its register from it
	wide      bool // It works on 64 bits.
	condition condition
	reg       register // noRegister if the instruction has no operand
	rm        operand
	size      int8  // of the immediate, in bytes
	immediate int64 // For a call it is the function's number, and for a guard it is wazero's code for the trap.
}

// withOperand returns an instruction that has a reg field and an operand, and no immediate.
func withOperand(op opcode, wide bool, reg register, rm operand) instruction {
	return instruction{op: op, wide: wide, reg: reg, rm: rm}
}

// is reports whether the instruction has the opcode in its usual form, which has no prefix.
func (in *instruction) is(op opcode) bool { return in.op == op && in.prefix == 0 }

// isCopy reports whether the instruction copies its reg to another register.
func (in *instruction) isCopy() bool { return in.is(opStore) && !in.rm.inMemory }

// withConstant reports whether the instruction applies the selected operation to a register and a constant.
func (in *instruction) withConstant(operation register) bool {
	return (in.is(opWithInt8) || in.is(opWithInt32)) && in.reg == operation && !in.rm.inMemory
}

func (in *instruction) isCall() bool {
	return in.op == opCall || in.op == opIndirect && in.reg == selectCall
}

// These are the bits of the REX prefix.
const (
	rexPresent = 0x40
	rexWide    = 8
	rexReg     = 4
	rexIndex   = 2
	rexBase    = 1
)

func (in *instruction) appendTo(out []byte) []byte {
	if in.prefix != 0 {
		out = append(out, in.prefix)
	}
	if rex := in.rexPrefix(); rex != 0 {
		out = append(out, rex)
	}
	switch table := byte(in.op >> 8); table {
	case 0:
		out = append(out, byte(in.op))
	case 0x0f:
		out = append(out, 0x0f, byte(in.op))
	default:
		out = append(out, 0x0f, table, byte(in.op))
	}
	if in.reg != noRegister {
		out = in.rm.appendTo(out, in.reg)
	}
	for i := range in.size {
		out = append(out, byte(in.immediate>>(8*i)))
	}
	return out
}

// rexPrefix keeps an empty prefix, because that changes which registers a byte's instruction names.
func (in *instruction) rexPrefix() byte {
	if in.reg == noRegister {
		return in.rex
	}
	rex := in.rex & rexPresent
	if in.wide {
		rex |= rexPresent | rexWide
	}
	if in.reg >= 8 {
		rex |= rexPresent | rexReg
	}
	if in.rm.index >= 8 {
		rex |= rexPresent | rexIndex
	}
	if in.rm.base >= 8 {
		rex |= rexPresent | rexBase
	}
	return rex
}

// These are the modes of the byte that names an operand.
const (
	modeNoDisplacement = iota
	modeInt8
	modeInt32
	modeRegister
)

// fields packs two, three and three bits.
func fields(high byte, middle, low register) byte { return high<<6 | byte(middle&7)<<3 | byte(low&7) }

func fitsInt8(value int64) bool { return value >= math.MinInt8 && value <= math.MaxInt8 }

// appendTo adds the operand. In its encoding, rsp stands for "an index follows" or for "no index", and rbp with no
// displacement stands for rip.
func (o operand) appendTo(out []byte, reg register) []byte {
	if !o.inMemory {
		return append(out, fields(modeRegister, reg, o.base))
	}
	if o.base == rip {
		out = append(out, fields(modeNoDisplacement, reg, rbp))
		return binary.LittleEndian.AppendUint32(out, uint32(o.displacement))
	}

	mode := byte(modeInt32)
	switch {
	case o.displacement == 0 && o.base&7 != rbp:
		mode = modeNoDisplacement
	case fitsInt8(int64(o.displacement)):
		mode = modeInt8
	}
	switch {
	case o.index != noRegister:
		out = append(out, fields(mode, reg, rsp), fields(o.scale, o.index, o.base))
	case o.base&7 == rsp:
		out = append(out, fields(mode, reg, rsp), fields(0, rsp, o.base))
	default:
		out = append(out, fields(mode, reg, o.base))
	}

	switch mode {
	case modeInt8:
		return append(out, byte(o.displacement))
	case modeInt32:
		return binary.LittleEndian.AppendUint32(out, uint32(o.displacement))
	default:
		return out
	}
}
