package meter

import (
	"maps"
	"slices"
)

// wazero checks the bounds of every load and store, with a taken branch, unless it has
// already checked a greater offset from the very same value. So the first access through
// a pointer is made to check the greatest offset that the function uses with it, and the
// rest are then free. No check is dropped: one is made earlier, and stricter.
//
// The stricter check must pass wherever the original would, so the memory gets a spare
// page at its end, which the module is not told about.

const (
	pageSize = 1 << 16
	// nearby is the greatest offset that is taken to be a field of what a pointer points at.
	nearby = pageSize - 8
)

func (w *rewriter) addSparePage(r *reader) []byte {
	if r.u32() != 1 || r.byte() != 0 {
		r.fail("there is not exactly one memory, private and with no maximum")
	}
	w.pages = int64(r.u32())
	return appendUnsigned([]byte{1, 0}, w.pages+1)
}

func hideSparePage(f *function) {
	size := f.newLocal()
	out := make([]instruction, 0, len(f.code))
	for _, in := range f.code {
		switch out = append(out, in); in.op {
		case opMemorySize:
			out = append(out, i32(1), do(opI32Sub))
		case opMemoryGrow: // which gives the old size, or -1
			out = append(out, with(opLocalTee, size), with(opLocalGet, size), i32(-1), do(opI32Ne), do(opI32Sub))
		}
	}
	f.code = out
}

// An access is a load or store, and the instruction that left its address, by position.
type access struct{ at, address int }

// accesses follows the stack through each straight run of code.
func (w *rewriter) accesses(f *function) (found []access) {
	var stack []int
	pop := func(n int) (deepest int) {
		if n == 0 || n > len(stack) {
			stack = stack[:min(len(stack), max(0, len(stack)-n))]
			return -1
		}
		deepest, stack = stack[len(stack)-n], stack[:len(stack)-n]
		return deepest
	}
	for i, in := range f.code {
		takes, leaves := w.effect(in)
		if takes < 0 {
			stack = stack[:0]
		} else if address := pop(takes); address >= 0 && (in.op.loads() || in.op.stores()) {
			found = append(found, access{i, address})
		}
		for range leaves {
			stack = append(stack, i)
		}
	}
	return found
}

// effect says how many values an instruction takes and leaves, or takes -1 if it may branch.
func (w *rewriter) effect(in instruction) (takes, leaves int) {
	switch op := in.op; {
	case op == opLocalGet, op == opGlobalGet, op == opMemorySize, op.in(opI32Const, opF64Const):
		return 0, 1
	case op == opLocalSet, op == opGlobalSet, op == opDrop:
		return 1, 0
	case op.binary():
		return 2, 1
	case op.computes(), op.loads(), op == opLocalTee, op == opMemoryGrow:
		return 1, 1
	case op.stores():
		return 2, 0
	case op == opSelect:
		return 3, 1
	case op == opCall && w.defined(in.arg) >= 0:
		t := w.types[w.typeOf[w.defined(in.arg)]]
		return t.parameters, t.results
	case op == opCallIndirect:
		return w.types[in.arg].parameters + 1, w.types[in.arg].results
	}
	return -1, 0
}

// shareChecks rewrites the function's accesses so that fewer checks cover them all.
func (w *rewriter) shareChecks(f *function) {
	zero := f.newLocal()
	reach := make([]int64, zero+1) // by local, the greatest offset
	based := make([]bool, len(f.code))
	for _, a := range w.accesses(f) {
		access, address := &f.code[a.at], &f.code[a.address]
		// A small constant moves into the offset. The two differ only for a sum that wraps
		// round to the first page, which is the far end of the stack and holds nothing.
		if address.op == opI32Add && a.address >= 2 {
			if c := &f.code[a.address-1]; c.op == opI32Const && c.arg >= 0 && c.arg+access.arg <= nearby {
				access.arg += c.arg
				*c, *address = do(opNop), do(opNop)
				a.address -= 2
				address = &f.code[a.address]
			}
		}
		switch {
		case address.op == opI32Const && address.arg >= 0 && address.arg+access.arg < w.pages*pageSize:
			access.arg += address.arg // all static data is then reached from one value
			*address = with(opLocalGet, zero)
		case address.op != opLocalGet && address.op != opLocalTee || access.arg > nearby:
			continue
		}
		based[a.address], reach[address.arg] = true, max(reach[address.arg], access.arg)
	}

	probe(f, based, reach)
}

// checked has the locals whose values have been checked, each with where that was.
// It is nil where the code cannot be reached.
type checked map[int64]int

// meet keeps what holds on another way to the same place too.
func (c checked) meet(other checked) checked {
	if c == nil {
		return maps.Clone(other)
	} else if other != nil {
		maps.DeleteFunc(c, func(local int64, at int) bool { return other[local] != at })
	}
	return c
}

// probe adds the wide check, as a load whose value is dropped, wherever one of the based
// instructions leaves a value that has had none.
//
// Where two ways join, wazero knows a local's value by one name the first time and by
// another after that, and so would check it again. Setting a local to itself settles it.
func probe(f *function, based []bool, reach []int64) {
	lastUse := make([]int, len(reach))
	for i, in := range f.code {
		if based[i] {
			lastUse[in.arg] = i
		}
	}
	type frame struct {
		instruction
		other checked // at the start of an if's second arm
	}
	var open []frame
	now, arriving := checked{}, make([]checked, f.labels+1)
	out := make([]instruction, 0, len(f.code)*3/2)
	for i, in := range f.code {
		if in.op == opNop {
			continue
		}
		switch out = append(out, in); in.op {
		case opLocalSet, opLocalTee:
			delete(now, in.arg)
		case opBlock:
			open = append(open, frame{in, nil})
		case opLoop: // whose values all have new names
			open = append(open, frame{in, nil})
			clear(now)
		case opIf:
			open = append(open, frame{in, maps.Clone(now)})
		case opElse:
			top := &open[len(open)-1]
			arriving[top.arg], now, top.other = arriving[top.arg].meet(now), top.other, nil
		case opBrIf:
			arriving[in.arg] = arriving[in.arg].meet(now)
		case opBr, opBrTable:
			for _, label := range append(slices.Clip(in.labels), in.arg) {
				arriving[label] = arriving[label].meet(now)
			}
			now = nil
		case opReturn, opUnreachable:
			now = nil
		case opEnd:
			top := open[len(open)-1]
			if open = open[:len(open)-1]; top.op != opLoop {
				now = now.meet(arriving[top.arg]).meet(top.other)
			}
			maps.DeleteFunc(now, func(local int64, _ int) bool { return lastUse[local] < i })
			for _, local := range slices.Sorted(maps.Keys(now)) {
				out = append(out, with(opLocalGet, local), with(opLocalSet, local))
			}
		}
		if based[i] && now != nil && now[in.arg] == 0 {
			now[in.arg] = len(out)
			out = append(out, with(opLocalTee, in.arg), with(opI64Load, reach[in.arg]), do(opDrop), with(opLocalGet, in.arg))
		}
	}
	f.code = out
}
