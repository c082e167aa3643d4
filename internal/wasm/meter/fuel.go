package meter

import "slices"

const (
	// fuelPerTick is this low because a turn of a loop can cost a page fault, which takes microseconds.
	fuelPerTick = 10_000
	// A bulk instruction burns one unit of fuel for every 1<<bulkShift bytes.
	bulkShift = 6
	// The host does a copy or a fill of more than maxGuestBulk bytes.
	maxGuestBulk = 1 << 20
)

// lower returns code that takes the amount from a global, and compares what is left with zero.
func lower(global int64, comparison opcode, amount ...instruction) []instruction {
	code := []instruction{with(opGlobalGet, global)}
	code = append(code, amount...)
	code = append(code, do(opI32Sub), with(opGlobalSet, global))
	return append(code, with(opGlobalGet, global), i32(0), do(comparison))
}

// burn returns code that takes the amount from a global, and runs ifEmpty if none is left. That is the
// second arm of an if whose first is empty, because wazero keeps in registers what the first arm has
// there, and a call would leave nothing.
func (f *function) burn(global int64, amount []instruction, ifEmpty ...instruction) []instruction {
	arms := append([]instruction{do(opElse)}, ifEmpty...)
	return append(lower(global, opI32GeS, amount...), f.when(arms...)...)
}

func (w *rewriter) burnOne(f *function) []instruction {
	return f.burn(w.global(fuel), []instruction{i32(1)}, w.call(refuel))
}

// meterLoops makes each turn of a loop burn fuel. The call is kept out of the way:
//
//	block $done
//	  loop $again
//	    block $empty
//	      br_if $empty (--fuel < 0)
//	      …the body…
//	      br $done
//	    end
//	    …copies of the carried locals, for the reason in carried.go…
//	    call refuel
//	    br $again
func (w *rewriter) meterLoops(f *function, parameters string, carried map[int64]localSet) {
	types := parameters + string(f.locals)
	type block struct {
		isLoop      bool
		done, again int64
	}
	var open []block
	out := make([]instruction, 0, len(f.code)*9/8)
	for _, in := range f.code {
		switch in.op {
		case opLoop:
			done := f.newLabel()
			empty := f.newLabel()
			open = append(open, block{isLoop: true, done: done, again: in.arg})
			out = append(out, instruction{op: opBlock, result: in.result, arg: done}, in, with(opBlock, empty))
			out = append(out, lower(w.global(fuel), opI32LtS, i32(1))...)
			out = append(out, with(opBrIf, empty))
		case opBlock, opIf:
			open = append(open, block{})
			out = append(out, in)
		case opEnd:
			ended := pop(&open)
			if ended.isLoop {
				out = append(out, with(opBr, ended.done), do(opEnd))
				out = append(out, renew(carried[ended.again], types)...)
				out = append(out, w.call(refuel), with(opBr, ended.again), do(opEnd))
			}
			out = append(out, in)
		default:
			out = append(out, in)
		}
	}
	f.code = out
}

// meterBulk sends copies and fills through functions that burn fuel for their size.
func (w *rewriter) meterBulk(f *function) {
	for i, in := range f.code {
		switch in.op {
		case opMemoryCopy:
			f.code[i] = w.call(copyBulk)
		case opMemoryFill:
			f.code[i] = w.call(fillBulk)
		}
	}
}

func (w *rewriter) defineRefuel() *function {
	f := new(function)
	f.emit(w.callHost(tickImport))
	f.emit(i32(fuelPerTick), with(opGlobalSet, w.global(fuel)))
	return f
}

// defineBulk makes the function that stands in for a bulk instruction, and takes the same three values.
func (w *rewriter) defineBulk(op opcode, hostImport int) *function {
	f := &function{parameters: 3}
	size := with(opLocalGet, bulkSize)
	arguments := []instruction{with(opLocalGet, bulkDestination), with(opLocalGet, bulkSource), size}

	f.emit(smallBulk(f, op)...)

	leaveToHost := slices.Concat(arguments, []instruction{w.callHost(hostImport), do(opReturn)})
	f.emit(size, i32(maxGuestBulk), do(opI32GtU))
	f.emit(f.when(leaveToHost...)...)

	cost := []instruction{size, i32(bulkShift), do(opI32ShrU)}
	f.emit(f.burn(w.global(fuel), cost, w.call(refuel))...)
	f.emit(arguments...)
	f.emit(do(op))
	return f
}
