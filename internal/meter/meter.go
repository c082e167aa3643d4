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
// fills its function table as it goes.
package meter

import (
	"bytes"
	"errors"
	"fmt"
)

// Version changes whenever [Rewrite]'s output does. It belongs in cache keys.
const Version = 2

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
	addedImports   = 3
	addedTypes     = 3
	addedFunctions = 3
	typeI32        = 0x7f
	typeFunc       = 0x60
	externFunc     = 0
)

type rewriter struct {
	types     uint32   // the number of original types; ours follow
	imports   uint32   // the number of original imports, all functions; ours follow
	typeOf    []uint32 // by defined function
	fuel      uint32   // the index of our global
	inTable   []uint32 // original indexes of the functions that call_indirect can reach
	firstSlot int32    // where in the table they start
	segments  []Segment

	firstEqual []uint32 // by type, the first type with the same signature
	parameters []uint32 // by type, how many
}

// Rewrite returns the metered module, and the data that was taken out of it:
// instantiating the module must not write over a restored snapshot.
func Rewrite(module []byte) ([]byte, []Segment, error) {
	if !bytes.HasPrefix(module, []byte(header)) {
		return nil, nil, errors.New("meter: not a WebAssembly module")
	}
	var w rewriter
	sections := map[byte]func(*reader) []byte{
		typeSection:     w.addTypes,
		importSection:   w.addImports,
		functionSection: w.addFunctions,
		globalSection:   w.addFuel,
		exportSection:   w.renumberExports,
		elementSection:  w.declareElements,
		codeSection:     w.meterCode,
		dataSection:     w.takeData,
		tableSection:    (*reader).rest,
		memorySection:   (*reader).rest,
	}
	out := append(make([]byte, 0, len(module)*5/4), header...)
	for r := (&reader{data: module[len(header):]}); r.more(); {
		id := r.byte()
		section := &reader{data: r.vector()}
		if r.err != nil {
			return nil, nil, fmt.Errorf("meter: %w", r.err)
		}
		if id == customSection || id == dataCountSection {
			continue
		}
		rewrite, ok := sections[id]
		if !ok {
			return nil, nil, fmt.Errorf("meter: section %d is repeated or not supported", id)
		}
		delete(sections, id)
		content := rewrite(section)
		if section.err != nil {
			return nil, nil, fmt.Errorf("meter: section %d: %w", id, section.err)
		}
		if content != nil {
			out = appendVector(append(out, id), content)
		}
	}
	for _, id := range []byte{typeSection, importSection, functionSection, globalSection, codeSection} {
		if _, missing := sections[id]; missing {
			return nil, nil, fmt.Errorf("meter: the module has no section %d", id)
		}
	}
	return out, w.segments, nil
}

// renumber gives a function's index once our imports have been added.
func (w *rewriter) renumber(function uint32) uint32 {
	if function < w.imports {
		return function
	}
	return function + addedImports
}

func (w *rewriter) tickType() uint32 { return w.types }
func (w *rewriter) bulkType() uint32 { return w.types + 1 }
func (w *rewriter) slotType() uint32 { return w.types + 2 }

// The functions that meterCode defines follow the module's own.
func (w *rewriter) copyFunction() uint32 { return w.imports + addedImports + uint32(len(w.typeOf)) }
func (w *rewriter) fillFunction() uint32 { return w.copyFunction() + 1 }
func (w *rewriter) slotFunction() uint32 { return w.copyFunction() + 2 }

func (w *rewriter) addTypes(r *reader) []byte {
	w.types = r.u32()
	out := append(appendU32(nil, w.types+addedTypes), r.data...)
	first := map[[2]string]uint32{}
	for i := uint32(0); r.more(); i++ {
		r.byte()
		signature := [2]string{string(r.vector()), string(r.vector())}
		if _, seen := first[signature]; !seen {
			first[signature] = i
		}
		w.firstEqual = append(w.firstEqual, first[signature])
		w.parameters = append(w.parameters, uint32(len(signature[0])))
	}
	if len(w.firstEqual) != int(w.types) {
		r.fail("the number of types is wrong")
	}
	return append(out, typeFunc, 0, 0, typeFunc, 3, typeI32, typeI32, typeI32, 0, typeFunc, 1, typeI32, 0)
}

func (w *rewriter) addImports(r *reader) []byte {
	w.imports = r.u32()
	out := append(appendU32(nil, w.imports+addedImports), r.data...)
	for i := uint32(0); i < w.imports && r.err == nil; i++ {
		r.vector()
		if name := r.vector(); r.byte() != externFunc {
			r.fail("the import %q is not a function", name)
		}
		r.u32()
	}
	add := func(name string, typ uint32) {
		out = appendVector(appendVector(out, []byte(Module)), []byte(name))
		out = appendU32(append(out, externFunc), typ)
	}
	add(Tick, w.tickType())
	add(Copy, w.bulkType())
	add(Fill, w.bulkType())
	return out
}

func (w *rewriter) addFunctions(r *reader) []byte {
	out := append(appendU32(nil, r.u32()+addedFunctions), r.data...)
	for r.more() {
		typ := r.u32()
		if typ >= w.types {
			r.fail("a type that the module does not have")
		}
		w.typeOf = append(w.typeOf, typ)
	}
	return appendU32(appendU32(appendU32(out, w.bulkType()), w.bulkType()), w.slotType())
}

func (w *rewriter) addFuel(r *reader) []byte {
	w.fuel = r.u32()
	out := append(appendU32(nil, w.fuel+1), r.rest()...)
	return append(appendI32(append(out, typeI32, 1, opI32Const), tankful), opEnd)
}

func (w *rewriter) renumberExports(r *reader) []byte {
	out := appendU32(nil, r.u32())
	for r.more() {
		name, kind, index := r.vector(), r.byte(), r.u32()
		if kind == externFunc {
			index = w.renumber(index)
		}
		out = appendU32(append(appendVector(out, name), kind), index)
	}
	return out
}

func (w *rewriter) takeData(r *reader) []byte {
	for r.u32(); r.more(); {
		w.segments = append(w.segments, Segment{Offset: uint32(r.activeOffset()), Data: r.vector()})
	}
	return nil
}
