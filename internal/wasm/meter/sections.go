package meter

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
)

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

// These are codes of the binary format.
const (
	typeI32     = 0x7f
	typeI64     = 0x7e
	typeF32     = 0x7d
	typeF64     = 0x7c
	typeV128    = 0x7b
	typeFuncRef = 0x70
	typeFunc    = 0x60
	externFunc  = 0
	mutable     = 1
)

// requiredSections are all that a module may have, besides its data and what is of no use at run time.
var requiredSections = []byte{
	typeSection, importSection, functionSection, tableSection, memorySection,
	globalSection, exportSection, elementSection, codeSection,
}

// sections has the content of each of a module's sections, by its id.
type sections map[byte][]byte

func splitSections(module []byte) (sections, error) {
	if !bytes.HasPrefix(module, []byte(header)) {
		return nil, errors.New("not a WebAssembly module")
	}
	s := sections{}
	var previous byte
	r := &reader{data: module[len(header):]}
	for r.more() {
		id := r.byte()
		content := r.vector()
		if id == customSection || id == dataCountSection {
			continue
		}
		if id <= previous || id != dataSection && !slices.Contains(requiredSections, id) {
			r.fail("section %d is repeated, out of order or not supported", id)
		}
		previous = id
		s[id] = content
	}
	for _, id := range requiredSections {
		if _, ok := s[id]; !ok {
			r.fail("the module has no section %d", id)
		}
	}
	return s, r.err
}

// read gives a section to a function, and returns the error that it leaves in the reader.
func (s sections) read(id byte, read func(*reader)) error {
	r := &reader{data: s[id]}
	read(r)
	if r.err != nil {
		return fmt.Errorf("section %d: %w", id, r.err)
	}
	return nil
}

// extend adds so many entries to the end of a section that has been read.
func (s sections) extend(id byte, count int, entries []byte) {
	old := &reader{data: s[id]}
	head := appendUnsigned(nil, int(old.u32())+count)
	s[id] = slices.Concat(head, old.rest(), entries)
}

// join returns the module.
func (s sections) join() []byte {
	parts := [][]byte{[]byte(header)}
	for _, id := range slices.Sorted(maps.Keys(s)) {
		parts = append(parts, appendUnsigned([]byte{id}, len(s[id])), s[id])
	}
	return slices.Concat(parts...)
}
