package meter

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The pass finds these functions among the module's exports.
const (
	firstMarker = "unwind_first"
	lastMarker  = "unwind_last"
	setjmpTest  = "unwind_setjmp_test" // Only the functions that use setjmp call it.
)

// An unwindGraph says how unwinding can travel through a module. Its slices are by function index.
type unwindGraph struct {
	mayUnwind   []bool             // The function may return with the flag set.
	byPointer   map[signature]bool // A call through the table may.
	callsImport []bool
	setjmpTest  int64 // its index, or -1

	// Each function that may have a caller with no checks has an ID. That is its slot in the table, or
	// else a negative number.
	id []int64

	// These have only the callers that are allowed checks.
	callers        [][]int64
	pointerCallers map[signature][]int64
}

// exported returns the index of an exported function, or -1.
func (l *lowering) exported(name string) int64 {
	for _, e := range l.exports {
		if e.name == name && e.kind == externFunc {
			return e.index
		}
	}
	return -1
}

func (l *lowering) callsStub(in instruction) bool {
	return in.op == opCall && in.arg < int64(len(l.imports)) && l.stubs[in.arg] != nil
}

// traceUnwinding reads all of the code, and finds the functions that may unwind.
func (l *lowering) traceUnwinding() (*unwindGraph, error) {
	count := len(l.imports) + len(l.bodies)
	g := &unwindGraph{
		mayUnwind:      make([]bool, count),
		byPointer:      map[signature]bool{},
		callsImport:    make([]bool, count),
		setjmpTest:     l.exported(setjmpTest),
		id:             make([]int64, count),
		callers:        make([][]int64, count),
		pointerCallers: map[signature][]int64{},
	}
	if err := l.noteEntrances(g); err != nil {
		return nil, err
	}
	if err := l.noteCalls(g); err != nil {
		return nil, err
	}
	l.spread(g)

	for index, mayUnwind := range g.mayUnwind {
		s, _ := l.signatureOf(int64(index))
		if mayUnwind && strings.Trim(s.results, numericTypes) != "" {
			return nil, fmt.Errorf("function %d returns a reference", index)
		}
	}
	return g, nil
}

// noteEntrances gives IDs to the functions that are in the table or are exported.
func (l *lowering) noteEntrances(g *unwindGraph) error {
	for i, index := range l.inTable {
		g.id[index] = l.firstSlot + int64(i)
	}
	for _, e := range l.exports {
		if e.kind == externFunc {
			g.expose(e.index)
		}
	}
	for index := range l.stubs {
		if g.id[index] != noFunction {
			return errors.New("an import that unwinds is exported, or is in the table")
		}
	}
	return nil
}

func (g *unwindGraph) expose(index int64) {
	if g.id[index] == noFunction {
		g.id[index] = -1 - index
	}
}

func (l *lowering) noteCalls(g *unwindGraph) error {
	for index, stub := range l.stubs {
		l.noteCallsOf(g, index, stub, true)
	}

	first := l.exported(firstMarker)
	last := l.exported(lastMarker)
	for place := range l.bodies {
		f, err := l.decode(place)
		if err != nil {
			return err
		}
		index := int64(len(l.imports) + place)
		isEnclosed := first >= 0 && index > first && index < last
		l.noteCallsOf(g, index, f, isEnclosed || slices.ContainsFunc(f.code, l.callsStub))
	}
	return nil
}

func (l *lowering) noteCallsOf(g *unwindGraph, caller int64, f *function, mayCheck bool) {
	g.callsImport[caller] = slices.ContainsFunc(f.code, func(in instruction) bool {
		return in.op == opCall && in.arg < int64(len(l.imports))
	})
	if mayCheck {
		l.resolveInvokes(f)
	}
	for _, in := range f.code {
		switch {
		case in.op == opCall && mayCheck:
			g.callers[in.arg] = append(g.callers[in.arg], caller)
		case in.op == opCall:
			g.expose(in.arg)
		case in.op == opCallIndirect && mayCheck:
			s := l.types[in.arg]
			g.pointerCallers[s] = append(g.pointerCallers[s], caller)
		}
	}
}

// spread marks every function from which a throw or a longjmp can be reached.
func (l *lowering) spread(g *unwindGraph) {
	var pending []int64
	for index, function := range l.imports {
		if function == throwImport || function == longjmpImport {
			pending = append(pending, int64(index))
		}
	}
	for len(pending) > 0 {
		index := pop(&pending)
		if g.mayUnwind[index] {
			continue
		}
		g.mayUnwind[index] = true
		pending = append(pending, g.callers[index]...)

		s, _ := l.signatureOf(index)
		isInTable := g.id[index] > noFunction
		if isInTable && !g.byPointer[s] {
			g.byPointer[s] = true
			pending = append(pending, g.pointerCallers[s]...)
		}
	}
}
