package meter

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
)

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
	sections  map[byte][]byte // the content of each
	imports   []imported
	exports   []export
	inTable   []int64
	firstSlot int64
	bodies    [][]byte

	stubs     map[int64]*function // for each import that the module is to define for itself
	newImport []int64             // the new index of each import
}

// lowerUnwinding returns the lowered module, or the same one if it has nothing to lower.
func lowerUnwinding(module []byte) ([]byte, error) {
	l := &lowering{sections: map[byte][]byte{}, stubs: map[int64]*function{}}
	if err := l.readHead(module); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(l.imports, imported.unwinds) {
		return module, nil
	}
	if err := l.readRest(); err != nil {
		return nil, err
	}
	if err := l.defineStubs(); err != nil {
		return nil, err
	}
	graph, err := l.traceUnwinding()
	if err != nil {
		return nil, err
	}
	return l.write(graph), nil
}

// readHead splits the module into its sections, and reads as far as its imports.
func (l *lowering) readHead(module []byte) error {
	var previous byte
	r := &reader{data: module[len(header):]}
	for r.more() {
		id := r.byte()
		content := r.vector()
		if id == customSection || id == dataCountSection {
			continue
		}
		if id <= previous {
			r.fail("section %d is repeated or out of order", id)
		}
		previous = id
		l.sections[id] = content
	}
	if r.err != nil {
		return r.err
	}
	if err := l.read(typeSection, func(r *reader) { l.readTypes(r, int(r.u32())) }); err != nil {
		return err
	}
	return l.read(importSection, func(r *reader) { l.imports = l.readImports(r, int(r.u32())) })
}

func (l *lowering) readRest() error {
	if err := l.read(functionSection, func(r *reader) { l.readFunctions(r, int(r.u32())) }); err != nil {
		return err
	}
	return errors.Join(
		l.read(globalSection, l.readStackPointer),
		l.read(exportSection, func(r *reader) { l.exports = l.readExports(r) }),
		l.read(elementSection, l.readTable),
		l.read(codeSection, func(r *reader) { l.bodies = l.readBodies(r) }),
	)
}

// read gives a section to a function, and returns the error that it leaves in the reader.
func (l *lowering) read(id byte, read func(*reader)) error {
	content, ok := l.sections[id]
	if !ok {
		return fmt.Errorf("the module has no section %d", id)
	}
	r := &reader{data: content}
	read(r)
	if r.err != nil {
		return fmt.Errorf("section %d: %w", id, r.err)
	}
	return nil
}

func (l *lowering) readStackPointer(r *reader) {
	count := int(r.u32())
	if !bytes.HasPrefix(r.data, []byte{typeI32, mutable}) {
		r.fail("the first global is not a stack pointer")
	}
	l.readGlobals(r, count)
}

func (l *lowering) readTable(r *reader) {
	l.firstSlot, l.inTable = l.readElements(r)
	if l.firstSlot <= noFunction {
		r.fail("the null pointer is a function's")
	}
}

// write returns the lowered module. The imports that it now defines become its first functions, so
// no index changes but those of imports.
func (l *lowering) write(graph *unwindGraph) []byte {
	stubs := l.moveStubs()
	l.sections[codeSection] = l.lowerCode(graph, stubs)
	l.writeDeclarations(stubs)

	size := len(header)
	for _, content := range l.sections {
		size += len(content) + maxSectionHead
	}
	out := append(make([]byte, 0, size), header...)
	for _, id := range slices.Sorted(maps.Keys(l.sections)) {
		out = appendSection(out, id, l.sections[id])
	}
	return out
}

// maxSectionHead is the most bytes that a section's id and size take.
const maxSectionHead = 6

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

// lowerCode returns the content of the code section.
func (l *lowering) lowerCode(graph *unwindGraph, stubs []int64) []byte {
	lower := func(index int64, f *function) []byte {
		l.addChecks(graph, index, f)
		for i, in := range f.code {
			if in.op == opCall {
				f.code[i].arg = l.newIndex(in.arg)
			}
		}
		return f.encode()
	}

	out := make([]byte, 0, len(l.sections[codeSection])*9/8)
	out = appendUnsigned(out, len(stubs)+len(l.bodies))
	for _, index := range stubs {
		out = appendVector(out, lower(index, l.stubs[index]))
	}
	for place, body := range l.bodies {
		index := int64(len(l.imports) + place)
		if graph.mayUnwind[index] || graph.callsImport[index] {
			body = lower(index, l.decode(&reader{data: body}, place))
		}
		out = appendVector(out, body)
	}
	return out
}

// writeDeclarations replaces each section but the code that has something added, or names a function.
func (l *lowering) writeDeclarations(stubs []int64) {
	types := appendUnsigned(nil, len(l.types))
	for _, s := range l.types {
		types = appendType(types, s)
	}
	l.sections[typeSection] = types

	var stubTypes []int64
	imports := appendUnsigned(nil, len(l.imports)-len(stubs))
	for index, function := range l.imports {
		if function.unwinds() {
			stubTypes = append(stubTypes, l.importTypes[index])
		} else {
			imports = appendImport(imports, function, l.importTypes[index])
		}
	}
	l.sections[importSection] = imports
	l.sections[functionSection] = appendIndexes(nil, slices.Concat(stubTypes, l.typeOf))

	old := &reader{data: l.sections[globalSection]}
	globals := extend(int(old.u32())+unwindGlobals, old)
	for range unwindGlobals {
		globals = appendGlobal(globals, 0)
	}
	l.sections[globalSection] = globals

	for i, e := range l.exports {
		if e.kind == externFunc {
			l.exports[i].index = l.newIndex(e.index)
		}
	}
	l.sections[exportSection] = encodeExports(l.exports)

	for i, index := range l.inTable {
		l.inTable[i] = l.newIndex(index)
	}
	const segments, active = 1, 0
	elements := appendSigned([]byte{segments, active, opI32Const}, l.firstSlot)
	l.sections[elementSection] = appendIndexes(append(elements, opEnd), l.inTable)
}
