package meter

import "slices"

// C++ exceptions and longjmp both unwind the stack. WebAssembly's own instructions for that are not safe
// in wazero, and going through the host would cost microseconds for each call inside a try. So the
// compiler is asked for the code that it makes for Emscripten, and this pass supplies the rest:
//
//   - A throw or a longjmp ends in an import, which becomes a function that sets a flag.
//   - A function that may find the flag set after a call checks it, and returns at once if it is.
//   - Where the compiler wants to stop the unwinding, it calls through an import named invoke_*. There
//     the flag is cleared and the stack pointer put back. The compiler's code takes over from that point.
//
// Only functions that the linker put between two markers get checks, so the rest of the module is as quick
// as it was. A function that unwinds to a caller with no check traps, since that caller would carry on
// with a result that means nothing.
//
// The result is an ordinary module, which is then metered like any other. So deadlines do not depend on
// this pass. The other half of it is in assets/recipes/packages/libcxx.

// A lowering is a module that is being lowered. A function that was an import keeps its index until the
// module is written.
type lowering struct {
	layout
	stubs     map[int64]*function // for each import that the module is to define for itself
	newImport []int64             // the new index of each import
}

// lowerUnwinding leaves a module that does not unwind as it is. In any other, the imports that have to do
// with unwinding become its first functions, so no index changes but those of imports.
func lowerUnwinding(s sections) error {
	l := &lowering{stubs: map[int64]*function{}}
	if err := l.read(s); err != nil {
		return err
	}
	if !slices.ContainsFunc(l.imports, imported.unwinds) {
		return nil
	}
	if err := s.read(globalSection, requireStackPointer); err != nil {
		return err
	}
	if err := l.defineStubs(); err != nil {
		return err
	}
	graph, err := l.traceUnwinding()
	if err != nil {
		return err
	}

	stubs := l.moveStubs()
	s[codeSection] = l.lowerCode(graph, stubs, len(s[codeSection]))
	l.writeDeclarations(s)
	return nil
}

func requireStackPointer(r *reader) {
	if r.u32() == 0 || r.byte() != typeI32 || r.byte() != mutable {
		r.fail("the first global is not a stack pointer")
	}
}

// moveStubs gives each import its new index. It returns the old indexes of the stubs, in order.
func (l *lowering) moveStubs() []int64 {
	var kept, stubs []int64
	for index := range int64(len(l.imports)) {
		if l.stubs[index] == nil {
			kept = append(kept, index)
		} else {
			stubs = append(stubs, index)
		}
	}
	l.newImport = make([]int64, len(l.imports))
	for position, index := range slices.Concat(kept, stubs) {
		l.newImport[index] = int64(position)
	}
	return stubs
}

func (l *lowering) newIndex(index int64) int64 {
	if index < int64(len(l.imports)) {
		return l.newImport[index]
	}
	return index
}

// lowerCode takes the size of the code section, and returns its new content.
func (l *lowering) lowerCode(graph *unwindGraph, stubs []int64, size int) []byte {
	lower := func(index int64, f *function) []byte {
		l.addChecks(graph, index, f)
		for i, in := range f.code {
			if in.op == opCall {
				f.code[i].arg = l.newIndex(in.arg)
			}
		}
		return f.encode()
	}

	out := make([]byte, 0, size*9/8)
	out = appendUnsigned(out, len(stubs)+len(l.bodies))
	for _, index := range stubs {
		out = appendVector(out, lower(index, l.stubs[index]))
	}
	for place, body := range l.bodies {
		index := int64(len(l.imports) + place)
		if graph.mayUnwind[index] || graph.callsImport[index] {
			f, _ := l.decode(place)
			body = lower(index, f)
		}
		out = appendVector(out, body)
	}
	return out
}

// writeDeclarations replaces each section but the code that has something added, or names a function.
func (l *lowering) writeDeclarations(s sections) {
	types := appendUnsigned(nil, len(l.types))
	for _, t := range l.types {
		types = appendType(types, t)
	}
	s[typeSection] = types

	var stubTypes []int64
	imports := appendUnsigned(nil, len(l.imports)-len(l.stubs))
	for index, function := range l.imports {
		if function.unwinds() {
			stubTypes = append(stubTypes, l.importTypes[index])
		} else {
			imports = appendImport(imports, function, l.importTypes[index])
		}
	}
	s[importSection] = imports
	s[functionSection] = appendIndexes(nil, slices.Concat(stubTypes, l.typeOf))

	s.addGlobals(make([]int64, unwindGlobals)...)

	for i, e := range l.exports {
		if e.kind == externFunc {
			l.exports[i].index = l.newIndex(e.index)
		}
	}
	s[exportSection] = encodeExports(l.exports)

	for i, index := range l.inTable {
		l.inTable[i] = l.newIndex(index)
	}
	const segments, active = 1, 0
	elements := appendSigned([]byte{segments, active, opI32Const}, l.firstSlot)
	s[elementSection] = appendIndexes(append(elements, opEnd), l.inTable)
}
