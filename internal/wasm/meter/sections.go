package meter

import "slices"

// Section ids.
const (
	customSection    = 0
	typeSection      = 1
	importSection    = 2
	functionSection  = 3
	tableSection     = 4
	memorySection    = 5
	globalSection    = 6
	exportSection    = 7
	elementSection   = 9
	codeSection      = 10
	dataSection      = 11
	dataCountSection = 12
)

// These are codes of the binary format.
const (
	typeI32    = 0x7f
	typeI64    = 0x7e
	typeFunc   = 0x60
	externFunc = 0
)

// These imports are added after the module's own.
const (
	tickImport = iota
	copyImport
	fillImport
)

// These helper functions are added after the module's own functions.
const (
	refuel = iota
	copyBulk
	fillBulk
	prepareCall
	fillSlot
	nothing
)

// These globals are added after the module's own.
const (
	fuel = iota
	callsLeft
	tableIsFull
)

// An added function takes only i32 parameters and has no result, so their number stands for its type.
const maxParameters = 3

var (
	hostImports    = [...]string{tickImport: Tick, copyImport: Copy, fillImport: Fill}
	hostTypes      = [...]int{tickImport: 0, copyImport: 3, fillImport: 3}
	helperTypes    = [...]int{refuel: 0, copyBulk: 3, fillBulk: 3, prepareCall: 1, fillSlot: 1, nothing: 0}
	initialGlobals = [...]int64{fuel: fuelPerTick, callsLeft: 0, tableIsFull: 0}
)

type signature struct{ parameters, results int }

// A rewriter knows the original module, as far as it has read it. A function's index counts the
// imports first, and its place counts only the module's own functions.
type rewriter struct {
	avoidRemainders bool

	types     []signature
	imports   int     // how many there are; all are functions
	typeOf    []int64 // for each place
	pages     int64   // the memory's first size
	globals   int     // how many there are
	inTable   []int64 // the new indexes of the functions that call_indirect can reach
	firstSlot int64   // where in the table they start
	segments  []Segment
}

// renumber gives a function's new index, once our imports have been added.
func (w *rewriter) renumber(index int64) int64 {
	if index < int64(w.imports) {
		return index
	}
	return index + int64(len(hostImports))
}

// readFunction reads the index of a function of the original module, and returns its new index.
func (w *rewriter) readFunction(r *reader) int64 {
	return w.renumber(r.index(w.imports+len(w.typeOf), "function"))
}

// defined gives the place of the function with a new index, or -1 if it is an import or a helper.
func (w *rewriter) defined(index int64) int {
	place := int(index) - w.imports - len(hostImports)
	if place < 0 || place >= len(w.typeOf) {
		return -1
	}
	return place
}

func (w *rewriter) signatureOf(place int) signature { return w.types[w.typeOf[place]] }

// global returns the index of an added global.
func (w *rewriter) global(added int) int64 { return int64(w.globals + added) }

// callHost returns a call of an added import.
func (w *rewriter) callHost(added int) instruction { return with(opCall, int64(w.imports+added)) }

// call returns a call of a helper function.
func (w *rewriter) call(helper int) instruction {
	return with(opCall, int64(w.imports+len(hostImports)+len(w.typeOf)+helper))
}

// extend starts a section's new content: the new count of its entries, and then those that it had.
func extend(count int, r *reader) []byte {
	out := appendUnsigned(nil, count)
	return append(out, r.data...)
}

func (w *rewriter) addTypes(r *reader) []byte {
	count := int(r.u32())
	out := extend(count+maxParameters+1, r)
	for r.more() {
		if r.byte() != typeFunc {
			r.fail("a type that is not a function's")
		}
		parameters := r.vector()
		results := r.vector()
		w.types = append(w.types, signature{parameters: len(parameters), results: len(results)})
	}
	if len(w.types) != count {
		r.fail("the number of types is wrong")
	}

	for parameters := range maxParameters + 1 {
		out = append(out, typeFunc)
		out = appendVector(out, slices.Repeat([]byte{typeI32}, parameters))
		out = appendVector(out, nil) // It has no results.
	}
	return out
}

func (w *rewriter) addImports(r *reader) []byte {
	w.imports = int(r.u32())
	out := extend(w.imports+len(hostImports), r)
	for i := 0; i < w.imports && r.err == nil; i++ {
		r.vector() // the module that it comes from
		name := r.vector()
		if r.byte() != externFunc {
			r.fail("the import %q is not a function", name)
		}
		r.u32() // its type
	}

	for i, name := range hostImports {
		out = appendVector(out, []byte(Module))
		out = appendVector(out, []byte(name))
		out = append(out, externFunc)
		out = appendUnsigned(out, len(w.types)+hostTypes[i])
	}
	return out
}

func (w *rewriter) addFunctions(r *reader) []byte {
	count := int(r.u32())
	out := extend(count+len(helperTypes), r)
	for r.more() {
		w.typeOf = append(w.typeOf, r.index(len(w.types), "type"))
	}
	for _, parameters := range helperTypes {
		out = appendUnsigned(out, len(w.types)+parameters)
	}
	return out
}

func (w *rewriter) addGlobals(r *reader) []byte {
	const mutable = 1
	w.globals = int(r.u32())
	out := extend(w.globals+len(initialGlobals), r)
	for _, value := range initialGlobals {
		out = append(out, typeI32, mutable, opI32Const)
		out = appendSigned(out, value)
		out = append(out, opEnd)
	}
	return out
}

// renumberExports also adds [Probe].
func (w *rewriter) renumberExports(r *reader) []byte {
	out := appendUnsigned(nil, r.u32()+1)
	out = appendExport(out, []byte(Probe), externFunc, w.call(nothing).arg)
	for r.more() {
		name := r.vector()
		kind := r.byte()
		index := int64(r.u32())
		if kind == externFunc {
			index = w.renumber(index)
		}
		out = appendExport(out, name, kind, index)
	}
	return out
}

func appendExport(out, name []byte, kind byte, index int64) []byte {
	out = appendVector(out, name)
	out = append(out, kind)
	return appendUnsigned(out, index)
}

// takeData keeps the segments for the caller, and leaves the section out.
func (w *rewriter) takeData(r *reader) []byte {
	r.u32() // how many segments there are
	for r.more() {
		offset := r.activeOffset()
		w.segments = append(w.segments, Segment{Offset: uint32(offset), Data: r.vector()})
	}
	return nil
}
