package meter

import "slices"

// These types are added after the module's own.
const (
	takesNothing = iota
	takesThree
	takesSlot
	givesFunction
)

// These imports are added after the module's own.
const (
	tickImport = iota
	copyImport
	fillImport
)

// These helper functions are added after the module's own functions. Those of table.go follow.
const (
	refuel = iota
	copyBulk
	fillBulk
	prepareCall
	fillSlot
	coverSlot
	nothing
)

// These globals are added after the module's own.
const (
	fuel = iota
	callsLeft
	calledSlot
)

var (
	addedTypes = [...]signature{
		takesNothing:  {},
		takesThree:    {parameters: string([]byte{typeI32, typeI32, typeI32})},
		takesSlot:     {parameters: string([]byte{typeI32, typeFuncRef})},
		givesFunction: {results: string([]byte{typeFuncRef})},
	}
	hostImports = [...]string{tickImport: Tick, copyImport: Copy, fillImport: Fill}
	hostTypes   = [...]int{tickImport: takesNothing, copyImport: takesThree, fillImport: takesThree}
	helperTypes = [...]int{
		refuel:      takesNothing,
		copyBulk:    takesThree,
		fillBulk:    takesThree,
		prepareCall: takesNothing,
		fillSlot:    takesNothing,
		coverSlot:   takesSlot,
		nothing:     takesNothing,
	}
	initialGlobals = [...]int64{fuel: fuelPerTick, callsLeft: -1, calledSlot: 0}
)

// addedType returns the index of an added type.
func (w *rewriter) addedType(added int) int64 { return int64(len(w.types) + added) }

// callHost returns a call of an added import.
func (w *rewriter) callHost(added int) instruction { return with(opCall, int64(len(w.imports)+added)) }

// call returns a call of a helper function.
func (w *rewriter) call(helper int) instruction {
	return with(opCall, int64(len(w.imports)+len(hostImports)+len(w.typeOf)+helper))
}

// declareAdditions adds to each section but the code.
func (w *rewriter) declareAdditions(s sections) {
	var types []byte
	for _, added := range addedTypes {
		types = appendType(types, added)
	}
	s.extend(typeSection, len(addedTypes), types)

	var imports []byte
	for i, name := range hostImports {
		imports = appendImport(imports, imported{module: Module, name: name}, w.addedType(hostTypes[i]))
	}
	s.extend(importSection, len(hostImports), imports)

	functions := slices.Clone(w.typeOf)
	for _, added := range helperTypes {
		functions = append(functions, w.addedType(added))
	}
	s[functionSection] = appendIndexes(nil, append(functions, w.tableFunctionTypes()...))

	s.addGlobals(initialGlobals[:]...)
	probe := export{name: Probe, kind: externFunc, index: w.call(nothing).arg}
	s[exportSection] = encodeExports(append(w.exports, probe))
	s[elementSection] = w.declareElements()
}

func (w *rewriter) defineHelpers() []*function {
	helpers := []*function{
		refuel:      w.defineRefuel(),
		copyBulk:    w.defineBulk(opMemoryCopy, copyImport),
		fillBulk:    w.defineBulk(opMemoryFill, fillImport),
		prepareCall: w.definePrepareCall(),
		fillSlot:    w.defineFillSlot(),
		coverSlot:   defineCoverSlot(),
		nothing:     {},
	}
	return append(helpers, w.defineTableFunctions()...)
}
