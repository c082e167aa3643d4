package compact

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	"golang.org/x/arch/x86/x86asm"
)

// This file follows every path through a function's old code and its new code side by side. It reads both with Go's
// disassembler, and so shares none of the package's knowledge of instructions or of traps.

// A step is an instruction, and where it is.
type step struct {
	x86asm.Inst
	at int
}

func (s step) end() int { return s.at + s.Len }

func (s step) target() int { return s.end() + int(s.Args[0].(x86asm.Rel)) }

func (s step) isBranch() bool {
	_, relative := s.Args[0].(x86asm.Rel)
	return relative && s.Op != x86asm.JMP && s.Op != x86asm.CALL
}

// fromRIP returns the address that the instruction reaches by rip.
func (s step) fromRIP() (int, bool) {
	memory, ok := s.Args[1].(x86asm.Mem)
	return s.end() + int(int32(memory.Disp)), ok && memory.Base == x86asm.RIP
}

func (s step) sameAs(other step) bool {
	return s.Op == other.Op && s.Args == other.Args && s.MemBytes == other.MemBytes
}

// A listing is code, with what has been disassembled of it, since that is slow.
type listing struct {
	cacheFile
	steps map[int]step
}

// read returns the next instruction that is not a plain jump.
func (l listing) read(at int) step {
	if s, ok := l.steps[at]; ok {
		return s
	}
	inst, err := x86asm.Decode(l.code[at:], 64)
	if err != nil {
		panic(fmt.Sprintf("at %#x: %v", at, err))
	}
	for i, arg := range inst.Args {
		if memory, ok := arg.(x86asm.Mem); ok {
			inst.Args[i] = normalised(memory)
		}
	}
	s := step{Inst: inst, at: at}
	if _, relative := s.Args[0].(x86asm.Rel); s.Op == x86asm.JMP && relative {
		s = l.read(s.target())
	}
	l.steps[at] = s
	return s
}

func normalised(m x86asm.Mem) x86asm.Mem {
	m.Disp = int64(int32(m.Disp))
	if m.Index == 0 {
		m.Scale = 0
	}
	return m
}

// exitAt reports whether the code at an address gives control back to the host, and with what code and context.
func (l listing) exitAt(at int) (exitCode, context x86asm.Arg, ok bool) {
	first := l.read(at)
	saved, _ := first.Args[0].(x86asm.Mem)
	if first.Op != x86asm.MOV || first.Args[1] != x86asm.RSP || saved.Base == 0 {
		return nil, nil, false
	}
	third := l.read(l.read(first.end()).end())
	return third.Args[1], saved.Base, true
}

// A place is an address in the old code, and the one that should do the same in the new.
type place struct{ old, new int }

type audit struct {
	old, new listing
	seen     map[place]bool
	pending  []place
	exits    int // how many ways to a trap have been found in both
}

// function returns the first difference in what the two do.
func (a *audit) function(i int) error {
	a.old.steps = map[int]step{}
	a.new.steps = map[int]step{}
	a.seen = map[place]bool{}
	a.pending = []place{{a.old.starts[i], a.new.starts[i]}}
	for len(a.pending) > 0 {
		last := len(a.pending) - 1
		p := a.pending[last]
		a.pending = a.pending[:last]
		old, now := a.old.read(p.old), a.new.read(p.new)
		if a.seen[place{old.at, now.at}] {
			continue
		}
		a.seen[place{old.at, now.at}] = true
		if !a.compare(old, now) {
			return fmt.Errorf("function %d: %v at %#x became %v at %#x", i, old, old.at, now, now.at)
		}
	}
	return nil
}

func (a *audit) follow(old, now int) bool {
	a.pending = append(a.pending, place{old, now})
	return true
}

func (a *audit) compare(old, now step) bool {
	if _, context, ok := a.old.exitAt(old.at); ok {
		return a.sameExit(old.at, now.at, context)
	}
	if a.contextLeftToTrap(old, now) {
		return true
	}
	oldData, readsByRIP := old.fromRIP()
	switch {
	case old.isBranch():
		return now.isBranch() && a.sameBranch(old, now, a.follow)
	case old.Op == x86asm.MOV && now.Op == x86asm.LEA:
		add := a.old.read(old.end())
		return sameSum(old, add, now) && !a.flagsAreRead(add.end()) && a.follow(add.end(), now.end())
	case readsByRIP:
		newData, ok := now.fromRIP()
		return ok && old.Op == now.Op && old.Args[0] == now.Args[0] && a.sameData(old, now, oldData, newData)
	case old.Op == x86asm.CALL && old.Opcode>>24 == 0xe8:
		callee, _ := slices.BinarySearch(a.old.starts, old.target())
		return now.Op == x86asm.CALL && now.target() == a.new.starts[callee] && a.follow(old.end(), now.end())
	case old.Op == x86asm.RET || old.Op == x86asm.UD2:
		return old.sameAs(now)
	default:
		return old.sameAs(now) && old.Op != x86asm.JMP && a.follow(old.end(), now.end())
	}
}

var opposites = [][2]x86asm.Op{
	{x86asm.JA, x86asm.JBE}, {x86asm.JAE, x86asm.JB}, {x86asm.JE, x86asm.JNE}, {x86asm.JG, x86asm.JLE},
	{x86asm.JGE, x86asm.JL}, {x86asm.JO, x86asm.JNO}, {x86asm.JP, x86asm.JNP}, {x86asm.JS, x86asm.JNS},
}

// sameBranch gives each way out of the old branch, and the new one's for the same flags, to the function.
func (a *audit) sameBranch(old, now step, same func(old, now int) bool) bool {
	if old.Op == now.Op {
		return same(old.target(), now.target()) && same(old.end(), now.end())
	}
	opposite := slices.Contains(opposites, [2]x86asm.Op{old.Op, now.Op}) ||
		slices.Contains(opposites, [2]x86asm.Op{now.Op, old.Op})
	return opposite && same(old.target(), now.end()) && same(old.end(), now.target())
}

// sameExit takes where the new code should find the context.
func (a *audit) sameExit(old, now int, context x86asm.Arg) bool {
	move := a.new.read(now)
	if context != x86asm.RAX {
		if move.Op != x86asm.MOV || move.Args[0] != x86asm.RAX || move.Args[1] != context {
			return false
		}
		now = move.end()
	}
	oldCode, _, _ := a.old.exitAt(old)
	newCode, newContext, ok := a.new.exitAt(now)
	a.exits++
	return ok && newCode == oldCode && newContext == x86asm.RAX
}

// contextLeftToTrap reports whether the old code makes a copy for a check's trap that the new code does without,
// and the check is otherwise the same.
func (a *audit) contextLeftToTrap(copied, now step) bool {
	if copied.Op != x86asm.MOV || now.Op != x86asm.CMP && now.Op != x86asm.TEST {
		return false
	}
	comparison := a.old.read(copied.end())
	branch := a.old.read(comparison.end())
	if !comparison.sameAs(now) || !branch.isBranch() || mentions(comparison, copied.Args[0]) {
		return false
	}
	_, context, ok := a.old.exitAt(branch.end())
	if !ok || context != copied.Args[0] || a.isReadSoon(context, branch.target()) {
		return false
	}
	return a.sameBranch(branch, a.new.read(now.end()), func(old, now int) bool {
		if old == branch.end() {
			return a.sameExit(old, now, copied.Args[1])
		}
		return a.follow(old, now)
	})
}

// whole returns the 64-bit register of which a smaller one is the low part.
func whole(arg x86asm.Arg) x86asm.Arg {
	r, _ := arg.(x86asm.Reg)
	switch {
	case r >= x86asm.AL && r <= x86asm.BL:
		return r - x86asm.AL + x86asm.RAX
	case r >= x86asm.SPB && r <= x86asm.R15B:
		return r - x86asm.SPB + x86asm.RSP
	case r >= x86asm.EAX && r <= x86asm.R15L:
		return r - x86asm.EAX + x86asm.RAX
	default:
		return arg
	}
}

func mentions(s step, register x86asm.Arg) bool {
	return slices.ContainsFunc(s.Args[:], func(arg x86asm.Arg) bool {
		memory, ok := arg.(x86asm.Mem)
		return whole(arg) == register || ok && (memory.Base == register || memory.Index == register)
	})
}

// isReadSoon reports whether the old code reads the register before it sets it, up to the next branch or call.
func (a *audit) isReadSoon(register x86asm.Arg, at int) bool {
	for {
		s := a.old.read(at)
		if s.isBranch() || slices.Contains([]x86asm.Op{x86asm.CALL, x86asm.JMP, x86asm.RET, x86asm.UD2}, s.Op) {
			return false
		}
		if mentions(s, register) {
			sources := s
			sources.Args[0] = nil
			_, stores := s.Args[0].(x86asm.Mem)
			return stores || mentions(sources, register) && s.Op != x86asm.XOR
		}
		at = s.end()
	}
}

// sameSum reports whether the lea gives what the copy and the addition do.
func sameSum(copied, add, lea step) bool {
	base, _ := whole(copied.Args[1]).(x86asm.Reg)
	want := x86asm.Mem{Base: base}
	switch addend := whole(add.Args[1]).(type) {
	case x86asm.Imm:
		want.Disp = int64(int32(addend))
	case x86asm.Reg:
		want.Index, want.Scale = addend, 1
	}
	sum := add.Args[0]
	keepsItsBits := copied.Args[0] == sum || copied.Args[0] == whole(sum)
	addsItself := want.Index == whole(sum)
	return add.Op == x86asm.ADD && keepsItsBits && !addsItself && lea.Args[0] == sum && lea.Args[1] == want
}

// flagsAreRead reports whether the old code looks at the flags before it sets them again.
func (a *audit) flagsAreRead(at int) bool {
	for {
		s := a.old.read(at)
		name := s.Op.String()
		if slices.Contains([]string{"CMP", "TEST", "ADD", "CALL"}, name) {
			return false
		}
		if s.isBranch() || name == "RET" || len(name) > 3 && (name[:3] == "SET" || name[:4] == "CMOV") {
			return true
		}
		at = s.end()
	}
}

// sameData compares a constant, or else each entry of a jump table.
func (a *audit) sameData(old, now step, oldData, newData int) bool {
	oldAdd, newAdd := a.old.read(old.end()), a.new.read(now.end())
	oldJump, newJump := a.old.read(oldAdd.end()), a.new.read(newAdd.end())
	if oldJump.Op != x86asm.JMP {
		const vectorSize = 16
		same := bytes.Equal(a.old.code[oldData:][:vectorSize], a.new.code[newData:][:vectorSize])
		return same && a.follow(old.end(), now.end())
	}

	end := len(a.old.code)
	for entry := 0; oldData+entry < end; entry += 8 {
		oldTarget := oldData + int(binary.LittleEndian.Uint64(a.old.code[oldData+entry:]))
		newTarget := newData + int(binary.LittleEndian.Uint64(a.new.code[newData+entry:]))
		end = min(end, oldTarget)
		a.follow(oldTarget, newTarget)
	}
	return oldAdd.sameAs(newAdd) && oldJump.sameAs(newJump)
}
