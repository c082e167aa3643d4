package meter

import "strings"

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
	typeF32    = 0x7d
	typeF64    = 0x7c
	typeV128   = 0x7b
	typeFunc   = 0x60
	externFunc = 0
	mutable    = 1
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

// A rewriter knows the original module, as far as it has read it.
type rewriter struct {
	layout
	architecture string // as Go names it

	pages     int64   // the memory's first size
	inTable   []int64 // the new indexes of the functions that call_indirect can reach
	firstSlot int64   // where in the table they start
	segments  []Segment
}

// global returns the index of an added global.
func (w *rewriter) global(added int) int64 { return int64(w.globals + added) }

// callHost returns a call of an added import.
func (w *rewriter) callHost(added int) instruction {
	return with(opCall, int64(len(w.importTypes)+added))
}

// call returns a call of a helper function.
func (w *rewriter) call(helper int) instruction {
	return with(opCall, int64(len(w.importTypes)+len(hostImports)+len(w.typeOf)+helper))
}

// extend starts a section's new content: the new count of its entries, and then those that it had.
func extend(count int, r *reader) []byte {
	out := appendUnsigned(nil, count)
	return append(out, r.data...)
}

func (w *rewriter) addTypes(r *reader) []byte {
	count := int(r.u32())
	out := extend(count+maxParameters+1, r)
	w.readTypes(r, count)
	for parameters := range maxParameters + 1 {
		out = appendType(out, signature{parameters: strings.Repeat(string(rune(typeI32)), parameters)})
	}
	return out
}

func (w *rewriter) addImports(r *reader) []byte {
	count := int(r.u32())
	out := extend(count+len(hostImports), r)
	w.readImports(r, count)
	w.addedImports = len(hostImports)
	for i, name := range hostImports {
		out = appendImport(out, imported{module: Module, name: name}, int64(len(w.types)+hostTypes[i]))
	}
	return out
}

func (w *rewriter) addFunctions(r *reader) []byte {
	count := int(r.u32())
	out := extend(count+len(helperTypes), r)
	w.readFunctions(r, count)
	for _, parameters := range helperTypes {
		out = appendUnsigned(out, len(w.types)+parameters)
	}
	return out
}

func (w *rewriter) addGlobals(r *reader) []byte {
	count := int(r.u32())
	out := extend(count+len(initialGlobals), r)
	w.readGlobals(r, count)
	for _, value := range initialGlobals {
		out = appendGlobal(out, value)
	}
	return out
}

// renumberExports also adds [Probe].
func (w *rewriter) renumberExports(r *reader) []byte {
	probe := export{name: Probe, kind: externFunc, index: w.call(nothing).arg}
	return encodeExports(append(w.readExports(r), probe))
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
