package meter

import "slices"

// This file describes each computation, for the random code of differential_test.go.

// An operation describes an instruction to the generator.
type operation struct {
	op       opcode
	operands []byte // their types, without an address
	result   byte   // 0 for a store
	lanes    int    // how many there are to choose from, if the instruction names one
	accesses bool
}

// scalarOperations has each run of opcodes that have one type, with their operands and then their result.
// It leaves out the conversions that trap, which the recipes have the compiler avoid.
var scalarOperations = []struct {
	first, last opcode
	types       string // i and I are the integers, and f and F the floats
}{
	{0x45, 0x45, "ii"}, {0x46, 0x4f, "iii"}, {0x50, 0x50, "Ii"}, {0x51, 0x5a, "IIi"},
	{0x5b, 0x60, "ffi"}, {0x61, 0x66, "FFi"},
	{0x67, 0x69, "ii"}, {0x6a, 0x78, "iii"}, {0x79, 0x7b, "II"}, {0x7c, 0x8a, "III"},
	{0x8b, 0x91, "ff"}, {0x92, 0x98, "fff"}, {0x99, 0x9f, "FF"}, {0xa0, 0xa6, "FFF"},
	{0xa7, 0xa7, "Ii"}, {0xac, 0xad, "iI"},
	{0xb2, 0xb3, "if"}, {0xb4, 0xb5, "If"}, {0xb6, 0xb6, "Ff"},
	{0xb7, 0xb8, "iF"}, {0xb9, 0xba, "IF"}, {0xbb, 0xbb, "fF"},
	{0xbc, 0xbc, "fi"}, {0xbd, 0xbd, "FI"}, {0xbe, 0xbe, "if"}, {0xbf, 0xbf, "IF"},
	{0xc0, 0xc1, "ii"}, {0xc2, 0xc4, "II"},
	{misc, misc + 1, "fi"}, {misc + 2, misc + 3, "Fi"}, {misc + 4, misc + 5, "fI"}, {misc + 6, misc + 7, "FI"},
}

func allOperations() []operation {
	var all []operation
	typeNamed := map[rune]byte{'i': typeI32, 'I': typeI64, 'f': typeF32, 'F': typeF64}
	for _, run := range scalarOperations {
		var types []byte
		for _, name := range run.types {
			types = append(types, typeNamed[name])
		}
		result := pop(&types)
		for op := run.first; op <= run.last; op++ {
			all = append(all, operation{op: op, operands: types, result: result})
		}
	}
	for op := opcode(simd); op < simd+opcode(len(simdForms)); op++ {
		if op.simdForm() != simdUnknown {
			all = append(all, describeSIMD(op))
		}
	}
	return all
}

// shapes has the scalar type and the number of lanes for each shape of vector, in the order of their opcodes.
var shapes = []struct {
	scalar byte
	lanes  int
}{{typeI32, 16}, {typeI32, 8}, {typeI32, 4}, {typeI64, 2}, {typeF32, 4}, {typeF64, 2}}

func describeSIMD(op opcode) operation {
	vector := []byte{typeV128}
	o := operation{op: op, result: typeV128}
	switch form := op.simdForm(); form {
	case simdUnary, simdBinary, simdTernary:
		o.operands = slices.Repeat(vector, int(form-simdUnary)+1)
	case simdTest:
		o = operation{op: op, operands: vector, result: typeI32}
	case simdShuffle:
		o.operands = slices.Repeat(vector, 2)
	case simdExtractLane, simdReplaceLane:
		shape := shapes[[]int{0, 0, 0, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5}[op-simd-specFirstLane]]
		o.lanes = shape.lanes
		o.operands = []byte{typeV128, shape.scalar}
		if form == simdExtractLane {
			o.operands = vector
			o.result = shape.scalar
		}
	case simdLoad:
		o.accesses = true
	case simdStore:
		o = operation{op: op, operands: vector, accesses: true}
	case simdLoadLane, simdStoreLane:
		o = operation{op: op, operands: vector, accesses: true, lanes: shapes[op%4].lanes}
		if form == simdLoadLane {
			o.result = typeV128
		}
	}

	const firstSplat = 0x0f
	switch op - simd {
	case 0x0f, 0x10, 0x11, 0x12, 0x13, 0x14: // splat
		o.operands = []byte{shapes[op-simd-firstSplat].scalar}
	case 0x6b, 0x6c, 0x6d, 0x8b, 0x8c, 0x8d, 0xab, 0xac, 0xad, 0xcb, 0xcc, 0xcd: // shifts
		o.operands = []byte{typeV128, typeI32}
	}
	return o
}

func (o operation) divides() bool {
	return o.op.between(opI32DivS, opI32RemU) || o.op.between(opI64DivS, opI64RemU)
}

// nanTest returns the comparison that finds NaNs in the result, if the specification leaves their bits open.
func (o operation) nanTest() (equal opcode, ok bool) {
	const f32Eq, f64Eq, f32x4Eq, f64x2Eq = 0x5b, 0x61, simd + 0x41, simd + 0x47
	switch {
	case o.op.between(0x8d, 0x97), o.op == opF32DemoteF64:
		return f32Eq, true
	case o.op.between(0x9b, 0xa5), o.op == opF64PromoteF32:
		return f64Eq, true
	}
	switch o.op - simd {
	case 0x5e, 0x67, 0x68, 0x69, 0x6a, 0xe3, 0xe4, 0xe5, 0xe6, 0xe7, 0xe8, 0xe9:
		return f32x4Eq, true
	case 0x5f, 0x74, 0x75, 0x7a, 0x94, 0xef, 0xf0, 0xf1, 0xf2, 0xf3, 0xf4, 0xf5:
		return f64x2Eq, true
	default:
		return 0, false
	}
}
