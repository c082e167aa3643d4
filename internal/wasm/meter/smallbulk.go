package meter

import "slices"

// wazero makes every copy by calling into Go's runtime, and a fill by several such calls. Most are of a few bytes.
// Those are made here of two stores, one at each end, which overlap as much as they must.

// These are the parameters of the function that stands in for a bulk instruction.
const (
	bulkDestination = iota
	bulkSource      // or, for a fill, the byte
	bulkSize
)

// A piece is what one load or store moves.
type piece struct {
	size        int64
	load, store opcode
}

var pieces = []piece{
	{size: vectorSize, load: opV128Load, store: opV128Store},
	{size: 8, load: opI64Load, store: opI64Store},
	{size: 4, load: opI32Load, store: opI32Store},
	{size: 2, load: opI32Load16U, store: opI32Store16},
	{size: 1, load: opI32Load8U, store: opI32Store8},
}

// smallBulk returns code that does the instruction's work and returns, if the size is from 1 to two vectors.
func smallBulk(f *function, op opcode) []instruction {
	size := with(opLocalGet, bulkSize)
	var choices []instruction
	for _, p := range pieces {
		choices = append(choices, size, i32(p.size), do(opI32GeU))
		choices = append(choices, f.when(p.bothEnds(op)...)...)
	}
	return append([]instruction{size, i32(2 * vectorSize), do(opI32LeU)}, f.when(choices...)...)
}

// bothEnds leaves every operand on the stack before it stores, since a copy's source and destination may overlap.
// If the last piece's address wraps round, the first piece is out of bounds, so the guest still traps.
func (p piece) bothEnds(op opcode) []instruction {
	first := func(local int64) []instruction { return []instruction{with(opLocalGet, local)} }
	last := func(local int64) []instruction {
		return append(first(local), with(opLocalGet, bulkSize), do(opI32Add), i32(p.size), do(opI32Sub))
	}
	firstValue := append(first(bulkSource), do(p.load))
	lastValue := append(last(bulkSource), do(p.load))
	if op == opMemoryFill {
		firstValue = p.repeatedByte()
		lastValue = firstValue
	}
	finish := []instruction{do(p.store), do(p.store), do(opReturn)}
	return slices.Concat(first(bulkDestination), firstValue, last(bulkDestination), lastValue, finish)
}

// repeatedByte returns code that leaves a piece in which every byte is that of a fill.
func (p piece) repeatedByte() []instruction {
	value := with(opLocalGet, bulkSource)
	lowByte := []instruction{value, i32(0xff), do(opI32And)}
	switch p.store {
	case opV128Store:
		return []instruction{value, do(opI8x16Splat)}
	case opI64Store:
		return append(lowByte, do(opI64ExtendI32U), with(opI64Const, 0x0101010101010101), do(opI64Mul))
	default:
		return append(lowByte, i32(0x01010101), do(opI32Mul))
	}
}
