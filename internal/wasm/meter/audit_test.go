package meter

import (
	"encoding/binary"
	"slices"
)

// This file reads modules by the specification. It shares no code with the rewriter, and not even
// its constants, so that a mistake there is not repeated here.

const (
	specBlock        = 0x02
	specLoop         = 0x03
	specIf           = 0x04
	specElse         = 0x05
	specEnd          = 0x0b
	specBr           = 0x0c
	specBrIf         = 0x0d
	specBrTable      = 0x0e
	specCall         = 0x10
	specCallIndirect = 0x11
	specLocalGet     = 0x20
	specLocalSet     = 0x21
	specGlobalGet    = 0x23
	specGlobalSet    = 0x24
	specTableSet     = 0x26
	specFirstAccess  = 0x28
	specLastAccess   = 0x3e
	specMemorySize   = 0x3f
	specI32Const     = 0x41
	specI64Const     = 0x42
	specF32Const     = 0x43
	specF64Const     = 0x44
	specI32LtS       = 0x48
	specI32GeS       = 0x4e
	specI32Sub       = 0x6b
	specI32RemS      = 0x6f
	specI32RemU      = 0x70
	specI64RemS      = 0x81
	specI64RemU      = 0x82
	specRefFunc      = 0xd2
	specPrefix       = 0xfc
	specSIMDPrefix   = 0xfd

	// These follow specPrefix.
	specLastTruncate = 7
	specMemoryCopy   = 10
	specMemoryFill   = 11

	// These follow specSIMDPrefix.
	specV128Store       = 11
	specV128Const       = 12
	specShuffle         = 13
	specFirstLane       = 21
	specLastLane        = 34
	specFirstLaneAccess = 84
	specLastLaneAccess  = 91
	specLoad64Zero      = 93

	specEmptyType = 0x40
)

type cursor []byte

func (c *cursor) take(n int) cursor {
	taken := (*c)[:n]
	*c = (*c)[n:]
	return taken
}

// number skips a signed integer as well as it reads an unsigned one.
func (c *cursor) number() int {
	value, _ := binary.Uvarint(*c)
	last := slices.IndexFunc(*c, func(b byte) bool { return b < 0x80 })
	c.take(last + 1)
	return int(value)
}

// A word is an instruction, with its argument if the audit needs that.
type word struct{ op, arg int }

func (c *cursor) word() word {
	op := int(c.take(1)[0])
	w := word{op: op}
	switch {
	case op == specBrTable:
		for range c.number() + 1 {
			c.number()
		}
	case op == specCallIndirect, op >= specFirstAccess && op <= specLastAccess:
		c.number()
		c.number()
	case op >= specBlock && op <= specIf, op == specBr, op == specBrIf, op == specCall, op == specRefFunc,
		op >= specLocalGet && op <= specTableSet, op >= specMemorySize && op <= specI64Const:
		w.arg = c.number()
	case op == specF32Const:
		c.take(4)
	case op == specF64Const:
		c.take(8)
	case op == specPrefix:
		w.arg = c.number()
		switch w.arg {
		case specMemoryCopy:
			c.take(2)
		case specMemoryFill:
			c.take(1)
		}
	case op == specSIMDPrefix:
		w.arg = c.number()
		c.skipSIMDArguments(w.arg)
	}
	return w
}

func (c *cursor) skipSIMDArguments(op int) {
	if op <= specV128Store || op >= specFirstLaneAccess && op <= specLoad64Zero {
		c.number()
		c.number()
	}
	if op == specV128Const || op == specShuffle {
		c.take(16)
	}
	if op >= specFirstLane && op <= specLastLane || op >= specFirstLaneAccess && op <= specLastLaneAccess {
		c.take(1)
	}
}

// words reads a body. It leaves out each pair of instructions that sets a local to itself.
func words(body cursor) []word {
	for range body.number() { // the groups of locals
		body.number()
		body.take(1)
	}
	var code []word
	for len(body) > 0 {
		w := body.word()
		last := len(code) - 1
		if w.op == specLocalSet && last >= 0 && code[last] == (word{op: specLocalGet, arg: w.arg}) {
			code = code[:last]
			continue
		}
		code = append(code, w)
	}
	return code
}

// decrement returns the code that takes one from a global and pushes it and zero, followed by then.
func decrement(global int, then ...word) []word {
	get := word{op: specGlobalGet, arg: global}
	set := word{op: specGlobalSet, arg: global}
	code := []word{get, {op: specI32Const, arg: 1}, {op: specI32Sub}, set, get, {op: specI32Const}}
	return append(code, then...)
}

// orElse is the start of an if whose second arm runs when what was decremented is below zero.
var orElse = []word{{op: specI32GeS}, {op: specIf, arg: specEmptyType}, {op: specElse}}

// hasAt reports whether the pattern is in the code at a position.
func hasAt(code []word, at int, pattern []word) bool {
	return at >= 0 && at+len(pattern) <= len(code) && slices.Equal(code[at:at+len(pattern)], pattern)
}

// An audit looks for the ways in which a module could go on without burning fuel, and for the
// instructions that wazero miscompiles.
type audit struct {
	imports     int
	fuel        int // the index of the global; the count of calls is the next
	firstHelper int // the place of refuel

	found   map[string]int
	callees [][]int // for each function that does not start by burning fuel
}

// unchecked counts those ways by kind.
func unchecked(module []byte) map[string]int {
	const addedGlobals = 3
	sections := map[byte]cursor{}
	for c := cursor(module[8:]); len(c) > 0; {
		id := c.take(1)[0]
		sections[id] = c.take(c.number())
	}
	imports := sections[2]
	globals := sections[6]
	bodies := sections[10]

	functions := bodies.number()
	importCount := imports.number()
	a := audit{
		imports:     importCount,
		fuel:        globals.number() - addedGlobals,
		firstHelper: firstHelper(sections[7], importCount, functions),
		found:       map[string]int{},
		callees:     make([][]int, functions),
	}
	for place := range functions {
		a.checkFunction(place, words(bodies.take(bodies.number())))
	}
	if count := countInCycles(a.callees); count > 0 {
		a.found["a cycle of calls"] = count
	}
	return a.found
}

// firstHelper finds the helpers by the seventh, which is exported. A module that has none is all its own.
func firstHelper(exports cursor, imports, functions int) int {
	for range exports.number() {
		name := exports.take(exports.number())
		exports.take(1)
		index := exports.number()
		if string(name) == "meter_probe" {
			return index - imports - 6
		}
	}
	return functions
}

func (a *audit) callOfHelper(n int) word {
	return word{op: specCall, arg: a.imports + a.firstHelper + n}
}

func (a *audit) checkFunction(place int, code []word) {
	prologue := append(decrement(a.fuel, orElse...), a.callOfHelper(0))
	burnsOnEntry := hasAt(code, 0, prologue)
	isOriginal := place < a.firstHelper

	var open []int // the position of each block that is open
	for i, w := range code[:len(code)-1] {
		switch w.op {
		case specBlock, specLoop, specIf:
			open = append(open, i)
		case specEnd:
			start := open[len(open)-1]
			open = open[:len(open)-1]
			a.countIf(code[start].op == specLoop && !a.loopBurns(code, start, i), "a loop")
		case specCall:
			if w.arg >= a.imports && !burnsOnEntry {
				a.callees[place] = append(a.callees[place], w.arg-a.imports)
			}
		case specCallIndirect:
			a.countIf(!a.callIsCounted(code, i), "a call through the table")
		case specGlobalSet:
			isFuel := w.arg == a.fuel || w.arg == a.fuel+1
			a.countIf(isOriginal && isFuel && !hasAt(code, i-3, decrement(w.arg)), "a write to the fuel")
		case specI32RemS, specI32RemU, specI64RemS, specI64RemU:
			a.found["a remainder"]++
		case specPrefix:
			a.countIf(isOriginal && w.arg > specLastTruncate, "a bulk instruction")
		}
	}
}

func (a *audit) countIf(isFault bool, kind string) {
	if isFault {
		a.found[kind]++
	}
}

func (a *audit) loopBurns(code []word, start, end int) bool {
	head := []word{{op: specBlock, arg: specEmptyType}}
	head = append(head, decrement(a.fuel, word{op: specI32LtS}, word{op: specBrIf})...)
	leave := []word{{op: specBr, arg: 2}, {op: specEnd}}
	refill := []word{a.callOfHelper(0), {op: specBr}}

	// Between those two there may be copies of locals, but no control flow, whose opcodes are the lowest.
	copies := end - len(refill)
	for copies > start && code[copies-1].op > specCallIndirect {
		copies--
	}
	return hasAt(code, start+1, head) && hasAt(code, copies-len(leave), leave) && hasAt(code, end-len(refill), refill)
}

// callIsCounted expects the count, and then an arm that calls the fourth helper, and the slot.
func (a *audit) callIsCounted(code []word, at int) bool {
	count := decrement(a.fuel+1, orElse...)
	return hasAt(code, at-3-len(count), count) && code[at-3] == a.callOfHelper(3)
}

// countInCycles takes away functions that nothing calls. Any that are left are in a cycle, or behind one.
func countInCycles(callees [][]int) int {
	callers := make([]int, len(callees))
	for _, called := range callees {
		for _, callee := range called {
			callers[callee]++
		}
	}
	var free []int
	for place, count := range callers {
		if count == 0 {
			free = append(free, place)
		}
	}
	for i := 0; i < len(free); i++ {
		for _, callee := range callees[free[i]] {
			callers[callee]--
			if callers[callee] == 0 {
				free = append(free, callee)
			}
		}
	}
	return len(callees) - len(free)
}
