package compact

import "encoding/binary"

const (
	opBreakpoint  = 0xcc
	opShortJump   = 0xeb
	opShortBranch = 0x70

	// always stands for the condition of a jump that has none.
	always condition = 0xff
)

// An assembler writes functions one after another.
type assembler struct {
	code  []byte
	calls []call // for the caller to complete, once every function has its place

	// These are of the function that is being written.
	jumps     []jump
	tableUses []tableUse
	guards    []guardUse
	constants []int // where each instruction that reads one ends
}

// In each of these, end is where the instruction ends, and the distance to its target is still to be filled in.
type (
	call struct{ end, function int }
	jump struct {
		end    int
		target *block
		short  bool
	}
	tableUse struct {
		end   int
		table *table
	}
	guardUse struct {
		end  int
		trap trap
	}
)

func (a *assembler) align(multiple int) {
	for len(a.code)%multiple != 0 {
		a.code = append(a.code, opBreakpoint)
	}
}

func (a *assembler) add(in instruction) { a.code = in.appendTo(a.code) }

// addFunction writes the blocks twice. The first time all jumps are long, which shows those that can be short.
// Making some short brings no target further away.
func (a *assembler) addFunction(f *function) {
	start, calls := len(a.code), len(a.calls)
	a.addBlocks(f, nil)
	short := make([]bool, len(a.jumps))
	for i, j := range a.jumps {
		short[i] = fitsInt8(int64(j.target.address - j.end))
	}
	a.code, a.calls = a.code[:start], a.calls[:calls]
	a.addBlocks(f, short)

	for _, j := range a.jumps {
		if j.short {
			a.code[j.end-1] = byte(j.target.address - j.end)
			continue
		}
		setDistance(a.code, j.end, j.target.address)
	}
	a.addTraps()
	a.addTables()
	for _, end := range a.constants {
		offset := binary.LittleEndian.Uint32(a.code[end-4:])
		setDistance(a.code, end, len(a.code)+int(offset))
	}
	a.code = append(a.code, f.constants...)
}

// addBlocks takes whether each jump is short, or nil if none is.
func (a *assembler) addBlocks(f *function, short []bool) {
	a.jumps = a.jumps[:0]
	a.tableUses = a.tableUses[:0]
	a.guards = a.guards[:0]
	a.constants = a.constants[:0]
	for i, b := range f.blocks {
		b.address = len(a.code)
		for k := range b.code {
			a.addInstruction(&b.code[k])
		}
		var following *block
		if i+1 < len(f.blocks) {
			following = f.blocks[i+1]
		}
		a.addEnding(b, following, short)
	}
}

func (a *assembler) addInstruction(in *instruction) {
	if in.op == opGuard {
		a.addGuard(in.condition, in.trap())
		return
	}
	a.code = in.appendTo(a.code)
	if in.op == opCall {
		a.calls = append(a.calls, call{end: len(a.code), function: int(in.immediate)})
	}
	if in.rm.base == rip {
		a.constants = append(a.constants, len(a.code))
	}
}

func (a *assembler) addEnding(b, following *block, short []bool) {
	goTo := func(c condition, target *block) {
		isShort := short != nil && short[len(a.jumps)]
		a.addJump(c, isShort)
		a.jumps = append(a.jumps, jump{end: len(a.code), target: target, short: isShort})
	}

	switch {
	case b.ending == traps:
		a.addGuard(always, b.trap)
	case b.ending == switches:
		a.addSwitch(b.table)
	case b.ending == branches && b.taken == following:
		goTo(b.condition.opposite(), b.next)
	case b.ending == branches:
		goTo(b.condition, b.taken)
		if b.next != following {
			goTo(always, b.next)
		}
	case b.ending == jumps && b.next != following:
		goTo(always, b.next)
	}
}

// addJump leaves the distance as zero.
func (a *assembler) addJump(c condition, short bool) {
	switch {
	case short && c == always:
		a.code = append(a.code, opShortJump, 0)
	case short:
		a.code = append(a.code, opShortBranch+byte(c), 0)
	case c == always:
		a.add(instruction{op: opJump, reg: noRegister, size: 4})
	default:
		a.add(instruction{op: opBranch + opcode(c), reg: noRegister, size: 4})
	}
}

func (a *assembler) addGuard(c condition, t trap) {
	a.addJump(c, false)
	a.guards = append(a.guards, guardUse{end: len(a.code), trap: t})
}

func (a *assembler) addSwitch(t *table) {
	a.add(withOperand(opLea, true, t.scratch, inMemory(rip, 0)))
	a.tableUses = append(a.tableUses, tableUse{end: len(a.code), table: t})
	a.add(withOperand(opAddLoad, true, t.scratch, t.entry()))
	a.add(withOperand(opIndirect, false, selectJump, inRegister(t.scratch)))
}

// addTraps writes each of the function's traps once. They are not shared between functions, because wazero takes
// the first line of a stack trace from where the trap is.
func (a *assembler) addTraps() {
	written := map[trap]int{}
	for _, g := range a.guards {
		if _, ok := written[g.trap]; !ok {
			a.addTrap(g.trap, written)
		}
		setDistance(a.code, g.end, written[g.trap])
	}
}

// addTrap moves the context to rax, so that all traps with one exit code can share the rest.
func (a *assembler) addTrap(t trap, written map[trap]int) {
	written[t] = len(a.code)
	shared := trap{context: inRegister(rax), exitCode: t.exitCode}
	if t != shared {
		a.add(withOperand(opLoad, true, rax, t.context))
		if address, ok := written[shared]; ok {
			a.addJump(always, false)
			setDistance(a.code, len(a.code), address)
			return
		}
		written[shared] = len(a.code)
	}
	a.code = append(a.code, trapCode[rax][t.exitCode]...)
}

func (a *assembler) addTables() {
	for _, use := range a.tableUses {
		t := use.table
		if t.address == 0 {
			a.align(8)
			t.address = len(a.code)
			for _, target := range t.targets {
				a.code = binary.LittleEndian.AppendUint64(a.code, uint64(target.address-t.address))
			}
		}
		setDistance(a.code, use.end, t.address)
	}
}
