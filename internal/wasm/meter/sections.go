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

const (
	typeI32    = 0x7f
	typeFunc   = 0x60
	externFunc = 0
	maxLocals  = 50_000
)

// What is added to the module. Each kind follows the module's own.
const (
	tickImport = iota
	copyImport
	fillImport
)

const ( // helper functions
	refuel = iota
	copyBulk
	fillBulk
	prepareCall
	fillSlot
	nothing
)

const ( // globals
	fuel = iota
	callsLeft
	tableIsFull
)

// The type of an added function is its number of i32 parameters. None has a result.
const maxParameters = 3

var (
	hostImports  = [...]string{tickImport: Tick, copyImport: Copy, fillImport: Fill}
	hostTypes    = [...]int{tickImport: 0, copyImport: 3, fillImport: 3}
	helperTypes  = [...]int{refuel: 0, copyBulk: 3, fillBulk: 3, prepareCall: 1, fillSlot: 1, nothing: 0}
	firstGlobals = [...]int64{fuel: tankful, callsLeft: 0, tableIsFull: 0}
)

type signature struct{ parameters, results int }

// A rewriter knows the original module, as far as it has read.
type rewriter struct {
	types     []signature
	imports   int     // all are functions
	typeOf    []int64 // by defined function
	pages     int64   // of memory, at first
	globals   int
	inTable   []int64 // the functions that call_indirect can reach, renumbered
	firstSlot int64   // where in the table they start
	segments  []Segment
}

// renumber gives a function's index once our imports have been added.
func (w *rewriter) renumber(function int64) int64 {
	if function < int64(w.imports) {
		return function
	}
	return function + int64(len(hostImports))
}

// defined gives a renumbered function's place among the module's own bodies, or -1.
func (w *rewriter) defined(function int64) int {
	if place := int(function) - w.imports - len(hostImports); place >= 0 && place < len(w.typeOf) {
		return place
	}
	return -1
}

func (w *rewriter) global(added int) int64         { return int64(w.globals + added) }
func (w *rewriter) callHost(added int) instruction { return with(opCall, int64(w.imports+added)) }

func (w *rewriter) call(helper int) instruction {
	return with(opCall, int64(w.imports+len(hostImports)+len(w.typeOf)+helper))
}

func (w *rewriter) addTypes(r *reader) []byte {
	count := int(r.u32())
	out := append(appendUnsigned(nil, count+maxParameters+1), r.data...)
	for r.more() {
		if r.byte() != typeFunc {
			r.fail("a type that is not a function's")
		}
		w.types = append(w.types, signature{len(r.vector()), len(r.vector())})
	}
	if len(w.types) != count {
		r.fail("the number of types is wrong")
	}
	for n := range maxParameters + 1 {
		out = append(appendVector(append(out, typeFunc), slices.Repeat([]byte{typeI32}, n)), 0)
	}
	return out
}

func (w *rewriter) addImports(r *reader) []byte {
	w.imports = int(r.u32())
	out := append(appendUnsigned(nil, w.imports+len(hostImports)), r.data...)
	for i := 0; i < w.imports && r.err == nil; i++ {
		r.vector()
		if name := r.vector(); r.byte() != externFunc {
			r.fail("the import %q is not a function", name)
		}
		r.u32()
	}
	for i, name := range hostImports {
		out = appendVector(appendVector(out, []byte(Module)), []byte(name))
		out = appendUnsigned(append(out, externFunc), len(w.types)+hostTypes[i])
	}
	return out
}

func (w *rewriter) addFunctions(r *reader) []byte {
	out := append(appendUnsigned(nil, int(r.u32())+len(helperTypes)), r.data...)
	for r.more() {
		w.typeOf = append(w.typeOf, r.below(len(w.types), "type"))
	}
	for _, parameters := range helperTypes {
		out = appendUnsigned(out, len(w.types)+parameters)
	}
	return out
}

func (w *rewriter) addGlobals(r *reader) []byte {
	const mutable = 1
	w.globals = int(r.u32())
	out := append(appendUnsigned(nil, w.globals+len(firstGlobals)), r.rest()...)
	for _, value := range firstGlobals {
		out = append(appendSigned(append(out, typeI32, mutable, opI32Const), value), opEnd)
	}
	return out
}

func (w *rewriter) renumberExports(r *reader) []byte {
	out := appendVector(appendUnsigned(nil, r.u32()+1), []byte(Probe))
	out = appendUnsigned(append(out, externFunc), w.call(nothing).arg)
	for r.more() {
		name, kind, index := r.vector(), r.byte(), int64(r.u32())
		if kind == externFunc {
			index = w.renumber(index)
		}
		out = appendUnsigned(append(appendVector(out, name), kind), index)
	}
	return out
}

func (w *rewriter) takeData(r *reader) []byte {
	for r.u32(); r.more(); {
		w.segments = append(w.segments, Segment{Offset: uint32(r.activeOffset()), Data: r.vector()})
	}
	return nil
}
