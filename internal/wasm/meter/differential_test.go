package meter

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
)

// This file runs random code twice: as it is in wazero's interpreter, and metered and compacted in its compiler.
// The interpreter also validates the code, and so checks what is said about each instruction.

const (
	inputSize   = 1024 // The inputs are at the start of the memory, and the results follow.
	resultsSize = 1 << 15
)

var valueTypes = []byte{typeV128, typeI32, typeI64, typeF32, typeF64}

// localsPerType is more than any processor has registers, so that values are spilled.
const localsPerType = 37

// After the locals of each type come these.
const (
	baseLocal    = 5*localsPerType + iota // an address among the inputs
	counterLocal                          // the first of one for each depth of loop
	maxDepth     = 3
)

// A generator writes one function of random statements, each of which records its result.
type generator struct {
	*rand.Rand
	operations []operation
	live       int // how many locals of each type are in use
	nesting    int // how deep expressions go
	calls      int // in ten statements, how many follow a call, which leaves nothing in the registers
	code       []byte
	results    int
}

func (g *generator) add(code ...byte) { g.code = append(g.code, code...) }

func (g *generator) addOp(op opcode) {
	switch {
	case op >= simd:
		g.addWith(opSIMD, int(op-simd))
	case op >= misc:
		g.addWith(opMisc, int(op-misc))
	default:
		g.add(byte(op))
	}
}

func (g *generator) addWith(op byte, argument int) {
	g.code = appendUnsigned(append(g.code, op), argument)
}

func (g *generator) addI32(value int) {
	g.code = appendSigned(append(g.code, opI32Const), int64(value))
}

func (g *generator) addOffset(offset int) { g.code = appendUnsigned(append(g.code, 0), offset) }

func (g *generator) local(valueType byte) int {
	return bytes.IndexByte(valueTypes, valueType)*localsPerType + g.IntN(g.live)
}

// address is of each form that the meter treats differently. It is not always aligned.
func (g *generator) address() {
	switch g.IntN(3) {
	case 0:
		g.addI32(g.IntN(32) * 8)
	case 1:
		g.addWith(opLocalGet, baseLocal)
	default:
		g.addWith(opLocalGet, baseLocal)
		g.addI32(g.IntN(256))
		g.add(opI32Add)
	}
}

func (g *generator) load(valueType byte) {
	g.address()
	if valueType == typeV128 {
		g.addOp(opV128Load)
	} else {
		g.add(opFirstLoad + typeI32 - valueType)
	}
	g.addOffset(g.IntN(64) * 8)
}

// record stores a value, whose code the function adds, in the next place among the results.
func (g *generator) record(valueType byte, value func()) {
	g.addI32(0)
	value()
	if valueType == typeV128 {
		g.addOp(opV128Store)
	} else {
		g.add(opFirstStore + typeI32 - valueType)
	}
	g.addOffset(g.nextResult())
}

func (g *generator) nextResult() int {
	g.results++
	return inputSize + g.results*vectorSize%resultsSize
}

func (g *generator) value(valueType byte, depth int) {
	o := g.operations[g.IntN(len(g.operations))]
	switch choice := g.IntN(12); {
	case choice < 2:
		g.load(valueType)
	case choice == 2 && valueType == typeV128:
		g.addOp(opV128Const)
		g.add(awkwardBytes(g.Rand, vectorSize)...)
	case choice == 2 && valueType == typeI32:
		g.addI32(g.IntN(200) - 70)
	case choice == 3 && depth > 0:
		g.value(valueType, depth-1)
		g.value(valueType, depth-1)
		g.condition()
		g.add(opSelect)
	case choice == 4 && depth > 0:
		g.condition()
		g.add(opIf, valueType)
		g.value(valueType, depth-1)
		g.add(opElse)
		g.value(valueType, depth-1)
		g.add(opEnd)
	case choice < 8 && depth > 0 && o.result == valueType:
		g.operate(o, depth-1)
	default:
		g.addWith(opLocalGet, g.local(valueType))
	}
}

func (g *generator) condition() {
	g.value(typeI32, 1)
	g.value(typeI32, 0)
	g.add(opI32LtS)
}

func (g *generator) operate(o operation, depth int) {
	if o.accesses {
		g.address()
	}
	for _, operand := range o.operands {
		g.value(operand, depth)
	}
	if o.divides() {
		// The divisor is made odd and positive.
		const toOr, toShift = 8, 12 // from an addition
		add, constant := byte(opI32Add), byte(opI32Const)
		if o.result == typeI64 {
			add, constant = opI64Add, opI64Const
		}
		g.add(constant, 9, add+toShift, constant, 1, add+toOr)
	}
	g.addOp(o.op)
	switch {
	case o.accesses:
		g.addOffset(g.IntN(64) * 8)
	case o.op == opV128Const:
		g.add(awkwardBytes(g.Rand, vectorSize)...)
	case o.op == simd+specShuffle:
		choices := 16 << g.IntN(2)
		for range vectorSize {
			g.add(byte(g.IntN(choices)))
		}
	}
	if o.lanes > 0 {
		g.add(byte(g.IntN(o.lanes)))
	}
	if equal, ok := o.nanTest(); ok {
		g.replaceNaNs(o.result, equal)
	}
}

// replaceNaNs uses the last local of the type, which nothing else does.
func (g *generator) replaceNaNs(valueType byte, equal opcode) {
	scratch := (bytes.IndexByte(valueTypes, valueType)+1)*localsPerType - 1
	g.addWith(opLocalTee, scratch)
	g.addWith(opLocalGet, g.local(valueType))
	g.addWith(opLocalGet, scratch)
	g.addWith(opLocalGet, scratch)
	g.addOp(equal)
	if valueType == typeV128 {
		g.addOp(opV128Bitselect)
	} else {
		g.add(opSelect)
	}
}

func (g *generator) statements(depth int) {
	for range 1 + g.IntN(6) {
		g.statement(depth)
	}
}

// loop makes two turns.
func (g *generator) loop(depth int) {
	counter := counterLocal + depth
	g.addI32(2)
	g.addWith(opLocalSet, counter)
	g.add(opLoop, blockEmpty)
	g.statements(depth + 1)
	g.addWith(opLocalGet, counter)
	g.add(opI32Const, 1, opI32Sub)
	g.addWith(opLocalTee, counter)
	g.add(opBrIf, 0, opEnd)
}

func (g *generator) statement(depth int) {
	o := g.operations[g.IntN(len(g.operations))]
	if g.IntN(10) < g.calls {
		g.addWith(opCall, 0)
	}
	switch choice := g.IntN(12); {
	case choice == 0 && depth < maxDepth:
		g.loop(depth)
	case choice == 1 && depth < maxDepth:
		g.condition()
		g.add(opIf, blockEmpty)
		g.statements(depth + 1)
		g.add(opElse)
		g.statements(depth + 1)
		g.add(opEnd)
	case choice == 2 && depth < maxDepth:
		g.add(opBlock, blockEmpty)
		g.statements(depth + 1)
		g.condition()
		g.add(opBrIf, 0)
		g.statements(depth + 1)
		g.add(opEnd)
	case o.result == 0:
		g.operate(o, g.nesting)
	default:
		g.record(o.result, func() {
			g.operate(o, g.nesting)
			if g.IntN(2) == 0 {
				g.addWith(opLocalTee, g.local(o.result))
			}
		})
	}
}

// body loads the locals, runs some statements once and others in a loop, and records the locals.
func (g *generator) body() []byte {
	g.add(byte(len(valueTypes) + 1))
	for _, valueType := range valueTypes {
		g.add(localsPerType, valueType)
	}
	g.add(1+maxDepth, typeI32)

	g.add(opGlobalGet, 0)
	g.addWith(opLocalSet, baseLocal)
	g.eachLocal(func(valueType byte, local int) {
		g.load(valueType)
		g.addWith(opLocalSet, local)
	})
	g.statements(0)
	g.loop(0)
	g.eachLocal(func(valueType byte, local int) {
		g.record(valueType, func() { g.addWith(opLocalGet, local) })
	})
	return append(g.code, opEnd)
}

func (g *generator) eachLocal(visit func(valueType byte, local int)) {
	for i, valueType := range valueTypes {
		for n := range g.live {
			visit(valueType, i*localsPerType+n)
		}
	}
}

var awkwardFloats = []float64{
	0, math.Copysign(0, -1), 0.5, -0.5, 1, -1.5, 2.5, 0.1, 1e-40, 5e-324, 1e30, math.MaxFloat64,
	math.MaxInt32, math.MaxInt32 + 1, math.MinInt32, math.MinInt32 - 1, math.MaxUint32, math.MaxUint32 + 1,
	math.Inf(1), math.Inf(-1), math.NaN(), math.Copysign(math.NaN(), -1),
}

// awkwardBytes returns a mixture of random bytes, and of integers and floats at their limits.
func awkwardBytes(random *rand.Rand, size int) []byte {
	var out []byte
	float := func() float64 { return awkwardFloats[random.IntN(len(awkwardFloats))] }
	for len(out) < size {
		switch random.IntN(5) {
		case 0:
			out = binary.LittleEndian.AppendUint64(out, random.Uint64())
		case 1:
			out = binary.LittleEndian.AppendUint64(out, math.Float64bits(float()))
		case 2:
			out = binary.LittleEndian.AppendUint32(out, math.Float32bits(float32(float())))
			out = binary.LittleEndian.AppendUint32(out, math.Float32bits(float32(float())))
		case 3:
			out = append(out, 0, 0x80, 0, 0x80, 0, 0x80, 0, 0x80)
		default:
			for range 8 {
				out = append(out, []byte{0, 0, 1, 15, 16, 0x7f, 0x80, 0xff, 0xff}[random.IntN(9)])
			}
		}
	}
	return out
}

// randomModule exports as f a random function that uses the operations.
func randomModule(random *rand.Rand, operations []operation) []byte {
	g := generator{
		Rand:       random,
		operations: operations,
		live:       []int{2, 3, 4, 6, 15, localsPerType - 1}[random.IntN(6)],
		nesting:    random.IntN(3),
		calls:      []int{0, 1, 6}[random.IntN(3)],
	}
	return moduleAround(g.body())
}

// moduleAround exports the body as f. Function 0 does nothing.
func moduleAround(body []byte) []byte {
	code := appendVector([]byte{2}, []byte{0, opEnd})
	code = appendVector(code, body)

	s, _ := splitSections(module(nil, nil))
	s[globalSection] = []byte{1, typeI32, mutable, opI32Const, 8, opEnd}
	s[exportSection] = []byte{1, 1, 'f', externFunc, 1}
	s[codeSection] = code
	return s.join()
}

// A comparison has the two runtimes.
type comparison struct{ interpreter, compiler wazero.Runtime }

func newComparison(t *testing.T) comparison {
	interpreter := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	t.Cleanup(func() { _ = interpreter.Close(context.WithoutCancel(t.Context())) })
	return comparison{interpreter: interpreter, compiler: newRuntime(t, func(context.Context) {})}
}

// check makes a module from the seed, and runs it on several inputs.
func (c comparison) check(t *testing.T, seed uint64, operations []operation) {
	random := rand.New(rand.NewPCG(seed, 0))
	c.compare(t, seed, random, randomModule(random, operations))
}

// compare takes the seed only to report it.
func (c comparison) compare(t *testing.T, seed uint64, random *rand.Rand, original []byte) {
	metered, _, err := Rewrite(original)
	if err != nil {
		t.Fatal(err)
	}
	interpreted, err := c.interpreter.Instantiate(t.Context(), original)
	if err != nil {
		t.Fatal(err)
	}
	defer interpreted.Close(t.Context())
	compiled, err := c.compiler.Instantiate(t.Context(), metered)
	if err != nil {
		t.Fatalf("seed %d: %v", seed, err)
	}
	defer compiled.Close(t.Context())

	for range 6 {
		input := awkwardBytes(random, inputSize)
		want := memoryAfter(t, interpreted, input)
		got := memoryAfter(t, compiled, input)
		if bytes.Equal(want, got) {
			continue
		}
		at := 0
		for bytes.Equal(want[at:][:vectorSize], got[at:][:vectorSize]) {
			at += vectorSize
		}
		t.Fatalf("seed %d, at %d: want %x, got %x", seed, at, want[at:][:vectorSize], got[at:][:vectorSize])
	}
}

func memoryAfter(t *testing.T, instance api.Module, input []byte) []byte {
	instance.Memory().Write(0, input)
	if _, err := instance.ExportedFunction("f").Call(t.Context()); err != nil {
		t.Fatal(err)
	}
	memory, _ := instance.Memory().Read(0, inputSize+resultsSize)
	return memory
}

// hardSeeds make code that wazero 1.12 gets wrong without eviction.go. Such code is rare, so a
// change to the generator calls for a new search.
var hardSeeds = map[opcode][]uint64{
	opF32Add:           {23, 214}, // Its NaNs are replaced with a select.
	opF64Add:           {92, 96},
	opF32Copysign:      {1, 2, 20},
	opF64Copysign:      {236, 240},
	opF64ConvertI64U:   {926},
	opF64x2ReplaceLane: {22, 90, 103},
	opV128Xor:          {77}, // Its operands are selected.
	opV128Bitselect:    {0, 61, 92},
	opI8x16Popcnt:      {1029},
	opI16x8NarrowU:     {4}, // This one is for arm64.
	opI64x2Mul:         {441, 917},
	opF32x4Min:         {119, 235},
	opF64x2Min:         {184, 249},
	opF64x2Max:         {386},
}

func TestEachComputationIsRight(t *testing.T) {
	c := newComparison(t)
	for _, o := range allOperations() {
		t.Run(fmt.Sprintf("%#x", o.op), func(t *testing.T) {
			for _, seed := range append([]uint64{3, 4}, hardSeeds[o.op]...) {
				c.check(t, seed+uint64(o.op)<<16, []operation{o})
			}
		})
	}
}

func FuzzCompiledCode(f *testing.F) {
	for seed := range uint64(100) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) { newComparison(t).check(t, seed, allOperations()) })
}
