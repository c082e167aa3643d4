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
// wrongly is replaced: see remainder.go for arm64, and eviction.go for amd64.
//
// Before all that, a pass of its own lowers C++ exceptions and longjmp to plain code: see unwind.go.
package meter

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
)

// Version changes whenever [Rewrite]'s output does. It belongs in cache keys.
const Version = 9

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

const header = "\x00asm\x01\x00\x00\x00"

// requiredSections are those to which something is added.
var requiredSections = []byte{
	typeSection, importSection, functionSection, memorySection, globalSection, exportSection, codeSection,
}

// Rewrite returns the metered module, and the data that was taken out of it:
// instantiating the module must not write over a restored snapshot.
func Rewrite(module []byte) ([]byte, []Segment, error) { return rewriteFor(runtime.GOARCH, module) }

func rewriteFor(architecture string, module []byte) ([]byte, []Segment, error) {
	if !bytes.HasPrefix(module, []byte(header)) {
		return nil, nil, errors.New("meter: not a WebAssembly module")
	}
	module, err := lowerUnwinding(module)
	if err != nil {
		return nil, nil, fmt.Errorf("meter: lowering exceptions: %w", err)
	}

	w := rewriter{architecture: architecture}
	// Each returns its section's new content, or nil to leave the section out.
	pending := map[byte]func(*reader) []byte{
		typeSection:     w.addTypes,
		importSection:   w.addImports,
		functionSection: w.addFunctions,
		tableSection:    (*reader).rest,
		memorySection:   w.addSparePage,
		globalSection:   w.addGlobals,
		exportSection:   w.renumberExports,
		elementSection:  w.declareElements,
		codeSection:     w.meterCode,
		dataSection:     w.takeData,
	}

	out := make([]byte, 0, len(module)*5/4)
	out = append(out, header...)
	var previous byte
	r := &reader{data: module[len(header):]}
	for r.more() {
		id := r.byte()
		section := &reader{data: r.vector()}
		if r.err != nil {
			return nil, nil, fmt.Errorf("meter: %w", r.err)
		}
		if id == customSection || id == dataCountSection {
			continue
		}
		rewrite, ok := pending[id]
		if !ok || id < previous {
			return nil, nil, fmt.Errorf("meter: section %d is repeated, out of order or not supported", id)
		}
		delete(pending, id)
		previous = id

		content := rewrite(section)
		if section.err != nil {
			return nil, nil, fmt.Errorf("meter: section %d: %w", id, section.err)
		}
		if content != nil {
			out = appendSection(out, id, content)
		}
	}

	for _, id := range requiredSections {
		if _, missing := pending[id]; missing {
			return nil, nil, fmt.Errorf("meter: the module has no section %d", id)
		}
	}
	return out, w.segments, nil
}

// meterCode rewrites each body, and adds the helper functions.
func (w *rewriter) meterCode(r *reader) []byte {
	bodies := w.readBodies(r)
	if r.err != nil {
		return nil
	}

	// Decoded code is too big to keep, so each body is read once for its calls and once to rewrite it.
	callees := make([][]int, len(bodies))
	for place := range bodies {
		body := &reader{data: bodies[place]}
		callees[place] = w.callees(w.decode(body, place))
		if body.err != nil {
			r.fail("function %d: %w", place, body.err)
			return nil
		}
	}

	out := appendUnsigned(nil, len(bodies)+len(helperTypes))
	for place, recursive := range breakCycles(callees) {
		f := w.decode(&reader{data: bodies[place]}, place)
		w.rewriteFunction(f, place, recursive)
		out = appendVector(out, f.encode())
	}
	for _, helper := range w.defineHelpers() {
		out = appendVector(out, helper.encode())
	}
	return out
}

// rewriteFunction makes each pass over one of the module's own functions.
func (w *rewriter) rewriteFunction(f *function, place int, recursive bool) {
	if w.architecture == "amd64" {
		w.avoidEvictions(f, w.types[w.typeOf[place]].parameters)
	}
	hideSparePage(f)
	w.meterIndirectCalls(f)
	w.shareChecks(f)
	if w.architecture == "arm64" {
		replaceRemainders(f)
	}
	fuseBranches(f)
	w.meterBulk(f)
	w.meterLoops(f)
	if recursive {
		f.code = append(w.burnOne(f), f.code...)
	}
}

func (w *rewriter) defineHelpers() []*function {
	return []*function{
		refuel:      w.defineRefuel(),
		copyBulk:    w.defineBulk(opMemoryCopy, copyImport),
		fillBulk:    w.defineBulk(opMemoryFill, fillImport),
		prepareCall: w.definePrepareCall(),
		fillSlot:    w.defineFillSlot(),
		nothing:     {},
	}
}
