package meter

import (
	"maps"
	"slices"
)

// wazero checks the bounds of every load and store, with a taken branch, unless it has already
// checked a greater offset from the very same value. So the first access through a pointer is made
// to check the greatest offset that the function uses with it, and the rest are then free. No check
// is dropped: one is made earlier, and wider.

// maxFieldOffset is the greatest offset that is taken to be a field of what a pointer points at.
// A vector at that offset from any valid address is within the spare page.
const maxFieldOffset = pageSize - vectorSize

// checkSize is the number of bytes that an added check loads.
const checkSize = 8

// checkOffset returns the offset at which a check covers all of a load or a store.
func checkOffset(in instruction) int64 {
	if in.op == opV128Load || in.op == opV128Store {
		return in.arg + vectorSize - checkSize
	}
	return in.arg
}

// shareChecks rewrites the function's accesses so that fewer checks cover them all.
func (w *rewriter) shareChecks(f *function) {
	zero := f.newLocal(typeI32)
	maxOffset := make([]int64, zero+1)  // for each local
	isBase := make([]bool, len(f.code)) // for each instruction, whether it gives an access a local as its address

	for _, a := range w.accesses(f) {
		a = foldAddition(f, a)
		loadOrStore := &f.code[a.at]
		address := &f.code[a.address]

		isStatic := address.op == opI32Const && address.arg >= 0 && address.arg+loadOrStore.arg < w.pages*pageSize
		isField := (address.op == opLocalGet || address.op == opLocalTee) && loadOrStore.arg <= maxFieldOffset
		if isStatic {
			// All static data is then reached from one value, and so with one check.
			loadOrStore.arg += address.arg
			*address = with(opLocalGet, zero)
		}
		if isStatic || isField {
			isBase[a.address] = true
			maxOffset[address.arg] = max(maxOffset[address.arg], checkOffset(*loadOrStore))
		}
	}
	addWideChecks(f, isBase, maxOffset)
}

// foldAddition moves a small constant that is added to an address into the access's offset. The two
// differ only for a sum that wraps round to the first page, which is the far end of the stack and
// holds nothing.
func foldAddition(f *function, a access) access {
	if f.code[a.address].op != opI32Add || a.address < 2 {
		return a
	}
	constant := f.code[a.address-1]
	if constant.op != opI32Const || constant.arg < 0 || constant.arg+f.code[a.at].arg > maxFieldOffset {
		return a
	}
	f.code[a.at].arg += constant.arg
	f.code[a.address-1] = do(opNop)
	f.code[a.address] = do(opNop)
	return access{at: a.at, address: a.address - 2}
}

// addWideChecks adds a load at the local's greatest offset, whose value is dropped, wherever a base
// address has not been checked yet.
func addWideChecks(f *function, isBase []bool, maxOffset []int64) {
	lastUse := make([]int, len(maxOffset))
	for i, in := range f.code {
		if isBase[i] {
			lastUse[in.arg] = i
		}
	}

	flow := checkFlow{now: checked{}, arriving: make([]checked, f.labels+1)}
	out := make([]instruction, 0, len(f.code)*3/2)
	for i, in := range f.code {
		if in.op == opNop {
			continue
		}
		out = append(out, in)
		flow.step(in)

		// Where two paths join, wazero knows a local's value by one name the first time and by
		// another after that, and so would check it again. Setting a local to itself settles it.
		if in.op == opEnd {
			maps.DeleteFunc(flow.now, func(local int64, _ int) bool { return lastUse[local] < i })
			for _, local := range slices.Sorted(maps.Keys(flow.now)) {
				out = append(out, with(opLocalGet, local), with(opLocalSet, local))
			}
		}

		if isBase[i] && flow.now != nil && flow.now[in.arg] == 0 {
			local := in.arg
			flow.now[local] = len(out)
			out = append(out, with(opLocalTee, local), with(opI64Load, maxOffset[local]), do(opDrop))
			out = append(out, with(opLocalGet, local))
		}
	}
	f.code = out
}

// checked has the locals whose values have been checked, each with the position of its check.
// It is nil where the code cannot be reached.
type checked map[int64]int

// meet keeps what also holds on another path to the same place. It may change c.
func (c checked) meet(other checked) checked {
	if c == nil {
		return maps.Clone(other)
	}
	if other != nil {
		maps.DeleteFunc(c, func(local int64, at int) bool { return other[local] != at })
	}
	return c
}

// A checkFlow follows which locals are checked, from each instruction of a function to the next.
type checkFlow struct {
	now      checked
	arriving []checked // for each label, what holds at every branch to it so far
	open     []openBlock
}

type openBlock struct {
	opener    instruction
	secondArm checked // for an if, what holds at the start of its second arm, until that is reached
}

func (c *checkFlow) step(in instruction) {
	switch in.op {
	case opLocalSet, opLocalTee:
		delete(c.now, in.arg)
	case opBlock:
		c.open = append(c.open, openBlock{opener: in})
	case opLoop:
		// wazero gives every value a new name in a loop.
		c.open = append(c.open, openBlock{opener: in})
		clear(c.now)
	case opIf:
		c.open = append(c.open, openBlock{opener: in, secondArm: maps.Clone(c.now)})
	case opElse:
		innermost := &c.open[len(c.open)-1]
		c.branchTo(innermost.opener.arg)
		c.now = innermost.secondArm
		innermost.secondArm = nil
	case opBrIf:
		c.branchTo(in.arg)
	case opBr, opBrTable:
		for _, label := range in.labels {
			c.branchTo(label)
		}
		c.branchTo(in.arg)
		c.now = nil
	case opReturn, opUnreachable:
		c.now = nil
	case opEnd:
		ended := pop(&c.open)
		if ended.opener.op != opLoop {
			c.now = c.now.meet(c.arriving[ended.opener.arg]).meet(ended.secondArm)
		}
	}
}

func (c *checkFlow) branchTo(label int64) {
	c.arriving[label] = c.arriving[label].meet(c.now)
}
