package meter

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// This file makes code of the shapes that the meter rewrites for speed, and compares it as differential_test.go does.

// These are the locals of a walker's function. All are i32.
const (
	pointers     = 4 // The first so many are addresses.
	digestLocal  = pointers
	turnsLocal   = pointers + 1 // the first of one for each depth of loop
	walkerLocals = turnsLocal + maxDepth
)

// A walker writes random code that moves pointers by small steps, and stores and loads through them.
// Each load changes a digest, which decides what is stored and where the code goes next.
type walker struct{ generator }

func (w *walker) body() []byte {
	w.add(1, walkerLocals, typeI32)
	for pointer := range pointers {
		w.addI32(inputSize + resultsSize/2 + 8*pointer)
		w.addWith(opLocalSet, pointer)
	}
	w.add(opI32Const, 0, opI32Load, 0, 0, opLocalSet, digestLocal)
	for range 8 {
		w.steps(0)
	}
	w.add(opI32Const, 0, opLocalGet, digestLocal, opI32Store, 0, 0, opEnd)
	return w.code
}

// near leaves an address near one of the pointers, and may make another pointer of it.
func (w *walker) near() {
	w.addWith(opLocalGet, w.IntN(pointers))
	for range w.IntN(3) {
		w.addI32(w.IntN(81) - 40)
		w.add(opI32Add)
		if w.IntN(3) == 0 {
			w.addWith(opLocalTee, w.IntN(pointers))
		}
	}
}

// digest takes the value on the stack into the digest.
func (w *walker) digest() {
	w.add(opLocalGet, digestLocal, opI32Add, opI32Const, 37, opI32Mul)
	w.add(opI32Const, 5, opI32Rotr, opLocalSet, digestLocal)
}

func (w *walker) steps(depth int) {
	for range 1 + w.IntN(4) {
		w.step(depth)
	}
}

func (w *walker) step(depth int) {
	switch choice := w.IntN(10); {
	case choice == 0 && depth < maxDepth:
		turns := byte(turnsLocal + depth)
		w.add(opI32Const, 2, opLocalSet, turns, opLoop, blockEmpty)
		w.steps(depth + 1)
		w.add(opLocalGet, turns, opI32Const, 1, opI32Sub, opLocalTee, turns, opBrIf, 0, opEnd)
	case choice == 1 && depth < maxDepth:
		w.add(opLocalGet, digestLocal, opI32Const, 1, opI32And, opIf, blockEmpty)
		w.steps(depth + 1)
		w.add(opElse)
		w.steps(depth + 1)
		w.add(opEnd)
	case choice == 2 && depth < maxDepth:
		w.table(1+w.IntN(8), depth)
	case choice < 5:
		w.near()
		w.addWith(opLocalSet, w.IntN(pointers))
	case choice < 7:
		w.near()
		w.add(opLocalGet, digestLocal, opI32Store)
		w.addOffset(w.IntN(12))
	default:
		w.near()
		w.add(opI32Load)
		w.addOffset(w.IntN(12))
		w.digest()
	}
}

// table adds a br_table with three ways out, each of which falls into the next.
func (w *walker) table(cases, depth int) {
	const ways = 3
	w.add(slices.Repeat([]byte{opBlock, blockEmpty}, ways)...)
	w.add(opLocalGet, digestLocal, opI32Const, 7, opI32And, opI32Const, 1, opI32Sub)
	w.addWith(opBrTable, cases)
	for range cases + 1 {
		w.add(byte(w.IntN(ways)))
	}
	for way := range ways {
		w.add(opEnd, opI32Const, byte(way+1))
		w.digest()
		w.steps(depth + 1)
	}
}

func FuzzPointersAndTables(f *testing.F) {
	for seed := range uint64(150) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 0))
		w := walker{generator{Rand: random}}
		newComparison(t).compare(t, seed, random, moduleAround(w.body()))
	})
}

// The loop goes round often enough to call the host several times.
func TestAnInterpreterKeepsItsValuesAcrossTicks(t *testing.T) {
	const cases = minCases + 20
	const turnsLeft, i64, f32, f64, vector = 0, 1, 2, 3, 4
	random := rand.New(rand.NewPCG(1, 0))
	g := generator{Rand: random}
	g.add(5, 1, typeI32, 1, typeI64, 1, typeF32, 1, typeF64, 1, typeV128)
	g.addI32(10 * fuelPerTick)
	g.add(opLocalSet, turnsLeft, opBlock, blockEmpty, opLoop, blockEmpty)
	g.add(slices.Repeat([]byte{opBlock, blockEmpty}, cases)...)
	g.add(opLocalGet, turnsLeft)
	g.addI32(0xff)
	g.add(opI32And)
	g.addWith(opBrTable, cases-1)
	for label := range cases {
		g.code = appendUnsigned(g.code, label)
	}
	for i := range cases {
		g.add(opEnd, opLocalGet, i64, opI64Const, 3, opI64Mul, opI64Const, byte(i%60), opI64Add, opLocalSet, i64)
		g.add(opLocalGet, f32, opI32Const, byte(i%60), opF32ConvertI32S, opF32Add, opLocalSet, f32)
		g.add(opLocalGet, f64, opLocalGet, turnsLeft, opF64ConvertI32S, opF64Add, opLocalSet, f64)
		g.add(opLocalGet, vector, opLocalGet, turnsLeft)
		g.addOp(opI32x4Splat)
		g.addOp(opV128Xor)
		g.add(opLocalSet, vector, opLocalGet, turnsLeft, opI32Const, 3, opI32Sub, opLocalTee, turnsLeft)
		g.add(opI32Const, 0, opI32LtS)
		g.addWith(opBrIf, cases-i)
		g.addWith(opBr, cases-i-1)
	}
	g.add(opEnd, opEnd)
	for local, valueType := range []byte{typeI32, typeI64, typeF32, typeF64, typeV128} {
		g.record(valueType, func() { g.addWith(opLocalGet, local) })
	}
	newComparison(t).compare(t, 1, random, moduleAround(append(g.code, opEnd)))
}

// bulk returns a memory.copy or a memory.fill.
func bulk(op opcode, destination, source, size int) []byte {
	var g generator
	g.addI32(destination)
	g.addI32(source)
	g.addI32(size)
	g.add(opMisc, byte(op-misc), 0)
	if op == opMemoryCopy {
		g.add(0)
	}
	return g.code
}

func TestSmallCopiesAndFillsAreRight(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	c := newComparison(t)
	for size := range 2*vectorSize + 3 {
		body := []byte{0}
		for i, distance := range []int{-40, -9, -1, 0, 1, 9, 40} {
			source := 128*i + 45
			body = append(body, bulk(opMemoryCopy, source+distance, source, size)...)
		}
		body = append(body, bulk(opMemoryFill, 950, 0x1a5, size)...)
		c.compare(t, uint64(size), random, moduleAround(append(body, opEnd)))
	}
}

// The rewritten module has two pages.
func TestSmallCopiesAndFillsKeepTheBounds(t *testing.T) {
	const end = 2 * pageSize
	for _, size := range []int{1, 3, 7, 15, 31} {
		for name, body := range map[string][]byte{
			"a copy to the end":        bulk(opMemoryCopy, end-size+1, 0, size),
			"a copy from the end":      bulk(opMemoryCopy, 0, end-size+1, size),
			"a fill of the end":        bulk(opMemoryFill, end-size+1, 0, size),
			"a copy that wraps around": bulk(opMemoryCopy, -1, 0, size),
			"a fill that wraps around": bulk(opMemoryFill, -1, 0, size),
		} {
			if err := call(t, module(body)); !trapsWith(err, "out of bounds memory access") {
				t.Errorf("%s, of %d bytes: %v", name, size, err)
			}
		}
	}
}
