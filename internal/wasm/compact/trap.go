package compact

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// These are offsets in wazero's execution context, which is where compiled code leaves word for the host.
const (
	exitCodeOffset          = 0x00
	hostFrameOffset         = 0x10
	hostStackOffset         = 0x18
	guestInstructionOffset  = 0x30
	guestStackPointerOffset = 0x38
	guestFrameOffset        = 0x480
)

// These are the exit codes of the checks that wazero makes one at a time, each with a copy of the context that
// nothing else uses. The checks of a division or a conversion share one copy.
const (
	outsideMemory    = 4
	outsideTable     = 7
	emptySlot        = 8
	wrongFunction    = 9
	exitCodesInReach = 16
)

func hasOwnContext(exitCode int64) bool {
	return exitCode == outsideMemory || exitCode == outsideTable || exitCode == emptySlot || exitCode == wrongFunction
}

// trapCode has wazero's code for each trap, by the register that holds the context and by the exit code.
var trapCode = listTraps()

func listTraps() (all [16][exitCodesInReach][]byte) {
	for context := range all {
		for exitCode := range all[context] {
			all[context][exitCode] = encodeTrap(register(context), uint32(exitCode))
		}
	}
	return all
}

func encodeTrap(context register, exitCode uint32) []byte {
	encode := func(op opcode, wide bool, reg register, rm operand) []byte {
		in := withOperand(op, wide, reg, rm)
		return in.appendTo(nil)
	}
	const opConstantToRBP, leaSize = 0xbd, 7
	return slices.Concat(
		encode(opStore, true, rsp, inMemory(context, guestStackPointerOffset)),
		encode(opStore, true, rbp, inMemory(context, guestFrameOffset)),
		binary.LittleEndian.AppendUint32([]byte{opConstantToRBP}, exitCode),
		encode(opStore, false, rbp, inMemory(context, exitCodeOffset)),
		encode(opLea, true, rbp, inMemory(rip, -leaSize)),
		encode(opStore, true, rbp, inMemory(context, guestInstructionOffset)),
		encode(opLoad, true, rbp, inMemory(context, hostFrameOffset)),
		encode(opLoad, true, rsp, inMemory(context, hostStackOffset)),
		[]byte{byte(opReturn)},
	)
}

// A trap ends the guest, and never comes back. The context may be in a register or on the stack.
type trap struct {
	context  operand
	exitCode int64
}

// trap reads a trap's code if that is next, to the byte. Otherwise it reads nothing.
func (r *reader) trap() (trap, bool) {
	rest := r.code[r.at:]
	if len(rest) < 3 || opcode(rest[1]) != opStore || rest[2]&^7 != fields(modeInt8, rsp, 0) {
		return trap{}, false
	}
	context := extend(rest[2], rest[0]&rexBase)
	for exitCode, code := range &trapCode[context] {
		if bytes.HasPrefix(rest, code) {
			r.at += len(code)
			return trap{context: inRegister(context), exitCode: int64(exitCode)}, true
		}
	}
	return trap{}, false
}

// guard returns an instruction that goes to the trap if the condition holds.
func (t trap) guard(c condition) instruction {
	return instruction{op: opGuard, condition: c, reg: noRegister, rm: t.context, immediate: t.exitCode}
}

func (in *instruction) trap() trap { return trap{context: in.rm, exitCode: in.immediate} }
