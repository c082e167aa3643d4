package meter

import (
	"errors"
	"math"
)

// noFunction is the null pointer: the slot of the table that is always empty.
const noFunction = 0

// A signature has the types of a function's parameters and of its results, a byte for each.
type signature struct{ parameters, results string }

// A layout is all that is known of a module without decoding its code. A function's index counts the
// imports first, and its place counts only the module's own functions. A rewrite may add imports, and then
// every index here is the new one.
type layout struct {
	addedImports int

	types       []signature
	imports     []imported // All are functions.
	importTypes []int64
	typeOf      []int64 // for each place
	globals     int     // how many there are
	exports     []export
	inTable     []int64 // the functions that call_indirect can reach
	firstSlot   int64   // where in the table they start
	bodies      [][]byte
}

// An imported function is known by two names.
type imported struct {
	module, name string
}

// An export is one entry of the export section.
type export struct {
	name  string
	kind  byte
	index int64
}

// read reads each section that the layout has a part of.
func (l *layout) read(s sections) error {
	for _, section := range []struct {
		id        byte
		readEntry func(*reader)
	}{
		{typeSection, l.readType},
		{importSection, l.readImport},
		{functionSection, l.readFunctionType},
		{globalSection, l.readGlobal},
		{exportSection, l.readExport},
		{elementSection, l.readElements},
		{codeSection, l.readBody},
	} {
		if err := s.read(section.id, func(r *reader) { r.entries(section.readEntry) }); err != nil {
			return err
		}
	}
	if len(l.bodies) != len(l.typeOf) {
		return errors.New("the number of bodies is not the number of functions")
	}
	return nil
}

func (l *layout) readType(r *reader) {
	if r.byte() != typeFunc {
		r.fail("a type that is not a function's")
	}
	parameters := r.vector()
	results := r.vector()
	l.types = append(l.types, signature{parameters: string(parameters), results: string(results)})
}

func (l *layout) readImport(r *reader) {
	module := r.vector()
	name := r.vector()
	if r.byte() != externFunc {
		r.fail("the import %q is not a function", name)
	}
	l.imports = append(l.imports, imported{module: string(module), name: string(name)})
	l.importTypes = append(l.importTypes, r.index(len(l.types), "type"))
}

func (l *layout) readFunctionType(r *reader) {
	l.typeOf = append(l.typeOf, r.index(len(l.types), "type"))
}

func (l *layout) readGlobal(r *reader) {
	r.take(2) // its type, and whether it is mutable
	op := r.byte()
	r.signed()
	end := r.byte()
	if op != opI32Const && op != opI64Const || end != opEnd {
		r.fail("a global does not start as a constant integer")
	}
	l.globals++
}

func (l *layout) readExport(r *reader) {
	name := r.vector()
	e := export{name: string(name), kind: r.byte()}
	if e.kind == externFunc {
		e.index = l.readFunction(r)
	} else {
		e.index = int64(r.u32())
	}
	l.exports = append(l.exports, e)
}

func (l *layout) readElements(r *reader) {
	l.firstSlot = r.activeOffset()
	if l.firstSlot <= noFunction || l.firstSlot > math.MaxInt16 {
		r.fail("the table's functions start at slot %d", l.firstSlot)
	}
	for count := r.u32(); count > 0 && r.err == nil; count-- {
		l.inTable = append(l.inTable, l.readFunction(r))
	}
	if r.more() {
		r.fail("there is more than one element segment")
	}
}

func (l *layout) readBody(r *reader) { l.bodies = append(l.bodies, r.vector()) }

// readFunction reads the index of a function of the original module, and returns its new index.
func (l *layout) readFunction(r *reader) int64 {
	imports := len(l.imports)
	index := r.index(imports+len(l.typeOf), "function")
	if index < int64(imports) {
		return index
	}
	return index + int64(l.addedImports)
}

// defined gives the place of the function with a new index, or -1 if it is an import or has been added.
func (l *layout) defined(index int64) int {
	place := int(index) - len(l.imports) - l.addedImports
	if place < 0 || place >= len(l.typeOf) {
		return -1
	}
	return place
}

// typeIndexOf reports false for a function that has been added.
func (l *layout) typeIndexOf(index int64) (int64, bool) {
	if index < int64(len(l.imports)) {
		return l.importTypes[index], true
	}
	if place := l.defined(index); place >= 0 {
		return l.typeOf[place], true
	}
	return 0, false
}

// signatureOf reports false for a function that has been added.
func (l *layout) signatureOf(index int64) (signature, bool) {
	typeIndex, ok := l.typeIndexOf(index)
	if !ok {
		return signature{}, false
	}
	return l.types[typeIndex], true
}

// global returns the index of a global that a rewrite adds after the module's own.
func (l *layout) global(added int) int64 { return int64(l.globals + added) }

func appendType(out []byte, s signature) []byte {
	out = append(out, typeFunc)
	out = appendVector(out, []byte(s.parameters))
	return appendVector(out, []byte(s.results))
}

func appendImport(out []byte, function imported, typeIndex int64) []byte {
	out = appendVector(out, []byte(function.module))
	out = appendVector(out, []byte(function.name))
	out = append(out, externFunc)
	return appendUnsigned(out, typeIndex)
}

// addGlobals adds a mutable i32 for each initial value.
func (s sections) addGlobals(values ...int64) {
	var globals []byte
	for _, value := range values {
		globals = append(globals, typeI32, mutable, opI32Const)
		globals = append(appendSigned(globals, value), opEnd)
	}
	s.extend(globalSection, len(values), globals)
}

// appendIndexes adds a count, and that many indexes.
func appendIndexes(out []byte, indexes []int64) []byte {
	out = appendUnsigned(out, len(indexes))
	for _, index := range indexes {
		out = appendUnsigned(out, index)
	}
	return out
}

// encodeExports returns the content of an export section.
func encodeExports(exports []export) []byte {
	out := appendUnsigned(nil, len(exports))
	for _, e := range exports {
		out = appendVector(out, []byte(e.name))
		out = append(out, e.kind)
		out = appendUnsigned(out, e.index)
	}
	return out
}
