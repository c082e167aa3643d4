package meter

import "slices"

const (
	// tankful is the fuel between two ticks. It is this low because a turn of a
	// loop can cost a page fault, which takes microseconds.
	tankful = 10_000
	// A bulk instruction burns one unit for every 1<<bulkShift bytes,
	bulkShift = 6
	// and the host takes over above hostBulk.
	hostBulk = 1 << 20
)

// take returns code that lowers the global, and compares what is left with zero.
func take(global int64, comparison opcode, amount ...instruction) []instruction {
	return slices.Concat([]instruction{with(opGlobalGet, global)}, amount,
		[]instruction{do(opI32Sub), with(opGlobalSet, global), with(opGlobalGet, global), i32(0), do(comparison)})
}

// burn returns code that takes the amount from the global, and runs ifEmpty if none is
// left. That is the second arm, since wazero keeps in registers what the first arm has
// there, and a call would leave nothing.
func (f *function) burn(global int64, amount []instruction, ifEmpty ...instruction) []instruction {
	return append(take(global, opI32GeS, amount...), f.when(append([]instruction{do(opElse)}, ifEmpty...)...)...)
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
//	    call refuel
//	    br $again
func (w *rewriter) meterLoops(f *function) {
	type frame struct{ done, again int64 } // zero but for a loop
	var open []frame
	out := make([]instruction, 0, len(f.code)*9/8)
	for _, in := range f.code {
		switch {
		case in.op == opLoop:
			done, empty := f.newLabel(), f.newLabel()
			open = append(open, frame{done, in.arg})
			out = append(out, instruction{op: opBlock, result: in.result, arg: done}, in, with(opBlock, empty))
			out = append(append(out, take(w.global(fuel), opI32LtS, i32(1))...), with(opBrIf, empty))
			continue
		case in.op.opens():
			open = append(open, frame{})
		case in.op == opEnd:
			if loop := open[len(open)-1]; loop.again != 0 {
				out = append(out, with(opBr, loop.done), do(opEnd), w.call(refuel), with(opBr, loop.again), do(opEnd))
			}
			open = open[:len(open)-1]
		}
		out = append(out, in)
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
	return &function{code: []instruction{w.callHost(tickImport), i32(tankful), with(opGlobalSet, w.global(fuel))}}
}

func (w *rewriter) defineBulk(op opcode, host int) *function {
	f, size := &function{parameters: 3}, with(opLocalGet, 2)
	arguments := []instruction{with(opLocalGet, 0), with(opLocalGet, 1), size}
	f.code = slices.Concat(
		[]instruction{size, i32(hostBulk), do(opI32GtU)},
		f.when(slices.Concat(arguments, []instruction{w.callHost(host), do(opReturn)})...),
		f.burn(w.global(fuel), []instruction{size, i32(bulkShift), do(opI32ShrU)}, w.call(refuel)),
		arguments, []instruction{do(op)})
	return f
}
