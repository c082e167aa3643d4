package meter

import "slices"

// These globals are added after the module's own. Neither need be in a snapshot: the flag is clear
// whenever the host has control, and checkedCallee then names no function that may unwind.
const (
	unwinding     = iota // the flag: 0, byThrow or byLongjmp
	checkedCallee        // the ID of the function that is being called by one that will check the flag
	unwindGlobals
)

const (
	byThrow   = 1
	byLongjmp = 2
)

// stackPointer is the global in which the linker keeps the top of C's stack.
const stackPointer = 0

// numericTypes are the types for which emitZero has a value.
const numericTypes = string(rune(typeI32)) + string(rune(typeI64)) + string(rune(typeF32)) + string(rune(typeF64)) +
	string(rune(typeV128))

// A checker adds the checks to one function.
type checker struct {
	module     *lowering
	graph      *unwindGraph
	f          *function
	exit       int64 // the label to branch to in order to unwind
	stack      int64 // a local for the stack pointer
	slot       int64 // a local for a function pointer
	usesSetjmp bool
}

// addChecks rewrites a function as:
//
//	caller = checkedCallee; checkedCallee = noFunction
//	block $exit
//	  …the body, with a check after each call that may unwind…
//	  return
//	end
//	trap if caller != the function's ID
//	…a zero for each result…
//
// A function with no ID has only callers that check, and so needs nothing about its caller.
func (l *lowering) addChecks(g *unwindGraph, index int64, f *function) {
	invokes := l.resolveInvokes(f)
	if !g.mayUnwind[index] {
		return
	}
	body := f.code
	c := checker{module: l, graph: g, f: f, exit: f.newLabel(), stack: f.newLocal(typeI32), slot: f.newLocal(typeI32)}
	c.usesSetjmp = slices.ContainsFunc(body, func(in instruction) bool {
		return in.op == opCall && in.arg == g.setjmpTest
	})

	f.code = make([]instruction, 0, len(body)*3/2)
	id := g.id[index]
	caller := f.newLocal(typeI32)
	if id != noFunction {
		f.emit(with(opGlobalGet, l.global(checkedCallee)), with(opLocalSet, caller))
		c.announce(i32(noFunction))
	}

	f.emit(with(opBlock, c.exit))
	for i, in := range body {
		c.emit(in, invokes[i])
	}
	f.emit(do(opReturn), do(opEnd))

	if id != noFunction {
		f.emit(with(opLocalGet, caller), i32(id), do(opI32Ne))
		f.emit(f.when(do(opUnreachable))...)
	}
	s, _ := l.signatureOf(index)
	for _, valueType := range []byte(s.results) {
		f.emitZero(valueType)
	}
}

// emit adds one of the function's own instructions, with a check if it needs one.
func (c *checker) emit(in instruction, isInvoke bool) {
	f := c.f
	switch {
	case in.op == opCallIndirect && c.graph.byPointer[c.module.types[in.arg]]:
		f.emit(with(opLocalTee, c.slot))
		c.announce(with(opLocalGet, c.slot))
	case in.op == opCall && c.graph.mayUnwind[in.arg]:
		if id := c.graph.id[in.arg]; id != noFunction {
			c.announce(i32(id))
		}
	case in.op == opNop:
		return
	default:
		f.emit(in)
		return
	}

	flag := with(opGlobalGet, c.module.global(unwinding))
	if !isInvoke {
		f.emit(in, flag, with(opBrIf, c.exit))
		return
	}
	f.emit(with(opGlobalGet, stackPointer), with(opLocalSet, c.stack), in, flag)
	f.emit(f.when(c.stopUnwinding()...)...)
}

// announce adds code that sets checkedCallee. A function that may unwind clears it as it starts, so
// it is never left naming one.
func (c *checker) announce(id instruction) {
	c.f.emit(id, with(opGlobalSet, c.module.global(checkedCallee)))
}

// stopUnwinding returns the code for an invoke that finds the flag set. The functions that returned
// early have left the stack pointer where they had it.
func (c *checker) stopUnwinding() []instruction {
	flag := c.module.global(unwinding)
	var code []instruction
	if !c.usesSetjmp {
		// In a file that has no setjmp or longjmp, the compiler's code would take a longjmp for a return.
		code = append(code, with(opGlobalGet, flag), i32(byLongjmp), do(opI32Eq), with(opBrIf, c.exit))
	}
	code = append(code, with(opLocalGet, c.stack), with(opGlobalSet, stackPointer))
	return append(code, i32(0), with(opGlobalSet, flag))
}

func (f *function) emitZero(valueType byte) {
	switch valueType {
	case typeI32:
		f.emit(do(opI32Const))
	case typeI64:
		f.emit(do(opI64Const))
	case typeF32:
		f.emit(do(opF32Const))
	case typeF64:
		f.emit(do(opF64Const))
	case typeV128:
		f.emit(with(opV128Const, int64(len(f.vectors))))
		f.vectors = append(f.vectors, make([]byte, vectorSize))
	}
}
