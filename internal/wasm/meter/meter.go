// Package meter rewrites a WebAssembly module so that it cannot run for long
// without calling the host, and so that it can start from a snapshot.
//
// Work that is not bounded by the size of the module takes a loop, a cycle of
// calls or a bulk memory instruction. Each of those is made to burn fuel, kept in
// a global that no original instruction can name. When the fuel is gone the module
// calls the import [Tick], which may end it. An instruction that this package does
// not know is an error, because it might be another way to loop.
//
// The rewritten module is also quick to instantiate: it has no data to copy, and
// fills its function table as it goes. And its code is put in the shapes that wazero
// compiles best, which pays for the fuel several times over. What wazero compiles
// wrongly is replaced: see remainder.go and eviction.go.
//
// Before all that, a pass of its own lowers C++ exceptions and longjmp to plain code: see unwind.go.
package meter

import (
	"fmt"
	"runtime"
)

// Version changes whenever [Rewrite]'s output does. It belongs in cache keys.
const Version = 12

// The functions that a rewritten module imports from [Module]. The host does big
// copies and fills itself, so that it can stop halfway.
const (
	Module = "meter"
	Tick   = "tick" // ()
	Copy   = "copy" // (destination, source, size)
	Fill   = "fill" // (destination, byte, size)
)

// A Segment is initial data that the rewritten module no longer writes for itself.
type Segment struct {
	Offset uint32
	Data   []byte
}

// Rewrite returns the metered module, and the data that was taken out of it:
// instantiating the module must not write over a restored snapshot.
func Rewrite(module []byte) ([]byte, []Segment, error) {
	metered, data, err := rewriteFor(runtime.GOARCH, module)
	if err != nil {
		return nil, nil, fmt.Errorf("meter: %w", err)
	}
	return metered, data, nil
}

// A rewriter meters one module.
type rewriter struct {
	layout
	architecture string // as Go names it
	pages        int64  // the memory's first size
}

func rewriteFor(architecture string, module []byte) ([]byte, []Segment, error) {
	s, err := splitSections(module)
	if err != nil {
		return nil, nil, err
	}
	if err := lowerUnwinding(s); err != nil {
		return nil, nil, fmt.Errorf("lowering exceptions: %w", err)
	}

	w := rewriter{layout: layout{addedImports: len(hostImports)}, architecture: architecture}
	if err := w.read(s); err != nil {
		return nil, nil, err
	}
	if err := s.read(memorySection, func(r *reader) { s[memorySection] = w.addSparePage(r) }); err != nil {
		return nil, nil, err
	}
	data, err := takeData(s)
	if err != nil {
		return nil, nil, err
	}
	s[codeSection], err = w.meterCode(len(s[codeSection]))
	if err != nil {
		return nil, nil, err
	}
	w.declareAdditions(s)
	return s.join(), data, nil
}

// takeData returns the segments, and leaves their section out.
func takeData(s sections) ([]Segment, error) {
	if _, ok := s[dataSection]; !ok {
		return nil, nil
	}
	defer delete(s, dataSection)

	var data []Segment
	readSegment := func(r *reader) {
		offset := r.activeOffset()
		data = append(data, Segment{Offset: uint32(offset), Data: r.vector()})
	}
	err := s.read(dataSection, func(r *reader) { r.entries(readSegment) })
	return data, err
}

// meterCode takes the size of the code section, and returns its new content.
func (w *rewriter) meterCode(size int) ([]byte, error) {
	// Decoded code is too big to keep, so each body is read once for its calls and once to rewrite it.
	callees := make([][]int, len(w.bodies))
	for place := range w.bodies {
		f, err := w.decode(place)
		if err != nil {
			return nil, err
		}
		callees[place] = w.callees(f)
	}

	helpers := w.defineHelpers()
	out := appendUnsigned(make([]byte, 0, size*3/2), len(w.bodies)+len(helpers))
	for place, recursive := range breakCycles(callees) {
		f, _ := w.decode(place)
		w.rewriteFunction(f, place, recursive)
		out = appendVector(out, f.encode())
	}
	for _, helper := range helpers {
		out = appendVector(out, helper.encode())
	}
	return out, nil
}

// rewriteFunction makes each pass over one of the module's own functions.
func (w *rewriter) rewriteFunction(f *function, place int, recursive bool) {
	parameters := w.types[w.typeOf[place]].parameters
	carried := carriedLocals(f)
	w.avoidEvictions(f, parameters)
	hideSparePage(f)
	w.meterIndirectCalls(f)
	replaceSmallTables(f)
	w.shareBases(f)
	w.shareChecks(f)
	if w.architecture == "arm64" {
		replaceRemainders(f)
	}
	fuseBranches(f)
	w.meterBulk(f)
	w.clearRegistersBeforeDispatch(f)
	w.meterLoops(f, parameters, carried)
	if recursive {
		f.code = append(w.burnOne(f), f.code...)
	}
}
