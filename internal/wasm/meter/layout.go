package meter

// A signature has the types of a function's parameters and of its results, a byte for each.
type signature struct{ parameters, results string }

// A layout is what must be known of a module to decode its code. A function's index counts the
// imports first, and its place counts only the module's own functions.
type layout struct {
	types        []signature
	importTypes  []int64 // for each import; all are functions
	addedImports int     // how many a rewrite adds after those
	typeOf       []int64 // for each place
	globals      int     // how many there are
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

// readTypes reads the entries of the type section.
func (l *layout) readTypes(r *reader, count int) {
	for r.more() {
		if r.byte() != typeFunc {
			r.fail("a type that is not a function's")
		}
		parameters := r.vector()
		results := r.vector()
		l.types = append(l.types, signature{parameters: string(parameters), results: string(results)})
	}
	if len(l.types) != count {
		r.fail("the number of types is wrong")
	}
}

// readImports reads the entries of the import section.
func (l *layout) readImports(r *reader, count int) []imported {
	var imports []imported
	for r.more() {
		module := r.vector()
		name := r.vector()
		if r.byte() != externFunc {
			r.fail("the import %q is not a function", name)
		}
		imports = append(imports, imported{module: string(module), name: string(name)})
		l.importTypes = append(l.importTypes, r.index(len(l.types), "type"))
	}
	if len(imports) != count {
		r.fail("the number of imports is wrong")
	}
	return imports
}

// readFunctions reads the entries of the function section.
func (l *layout) readFunctions(r *reader, count int) {
	for r.more() {
		l.typeOf = append(l.typeOf, r.index(len(l.types), "type"))
	}
	if len(l.typeOf) != count {
		r.fail("the number of functions is wrong")
	}
}

// readGlobals reads the entries of the global section.
func (l *layout) readGlobals(r *reader, count int) {
	for r.more() {
		r.take(2) // its type, and whether it is mutable
		op := r.byte()
		r.signed()
		end := r.byte()
		if op != opI32Const && op != opI64Const || end != opEnd {
			r.fail("a global does not start as a constant integer")
		}
		l.globals++
	}
	if l.globals != count {
		r.fail("the number of globals is wrong")
	}
}

// readExports reads the export section. It gives functions their new indexes.
func (l *layout) readExports(r *reader) []export {
	var exports []export
	count := int(r.u32())
	for r.more() {
		name := r.vector()
		e := export{name: string(name), kind: r.byte()}
		if e.kind == externFunc {
			e.index = l.readFunction(r)
		} else {
			e.index = int64(r.u32())
		}
		exports = append(exports, e)
	}
	if len(exports) != count {
		r.fail("the number of exports is wrong")
	}
	return exports
}

// readElements reads the element section. It returns where in the table the functions start, and their new indexes.
func (l *layout) readElements(r *reader) (firstSlot int64, inTable []int64) {
	if r.u32() != 1 {
		r.fail("there is not exactly one element segment")
	}
	firstSlot = r.activeOffset()
	count := int(r.u32())
	for r.more() {
		inTable = append(inTable, l.readFunction(r))
	}
	if len(inTable) != count {
		r.fail("the number of elements is wrong")
	}
	return firstSlot, inTable
}

// readBodies reads the code section, and returns the body at each place.
func (l *layout) readBodies(r *reader) [][]byte {
	if int(r.u32()) != len(l.typeOf) {
		r.fail("the number of bodies is not the number of functions")
		return nil
	}
	bodies := make([][]byte, len(l.typeOf))
	for place := range bodies {
		bodies[place] = r.vector()
	}
	return bodies
}

// readFunction reads the index of a function of the original module, and returns its new index.
func (l *layout) readFunction(r *reader) int64 {
	imports := len(l.importTypes)
	index := r.index(imports+len(l.typeOf), "function")
	if index < int64(imports) {
		return index
	}
	return index + int64(l.addedImports)
}

// defined gives the place of the function with a new index, or -1 if it is an import or has been added.
func (l *layout) defined(index int64) int {
	place := int(index) - len(l.importTypes) - l.addedImports
	if place < 0 || place >= len(l.typeOf) {
		return -1
	}
	return place
}

// signatureOf takes a function's new index. It reports false for a function that has been added.
func (l *layout) signatureOf(index int64) (signature, bool) {
	if index < int64(len(l.importTypes)) {
		return l.types[l.importTypes[index]], true
	}
	if place := l.defined(index); place >= 0 {
		return l.types[l.typeOf[place]], true
	}
	return signature{}, false
}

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

// appendGlobal adds a mutable i32.
func appendGlobal(out []byte, value int64) []byte {
	out = append(out, typeI32, mutable, opI32Const)
	out = appendSigned(out, value)
	return append(out, opEnd)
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
