package table

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"
)

// A Dictionary is distinct texts, stored end to end. A text's position in it is its code.
type Dictionary struct {
	Offsets []uint32 // where each text starts, and then where the last ends
	Bytes   []byte
}

// Len returns the number of entries.
func (d *Dictionary) Len() int { return max(len(d.Offsets)-1, 0) }

// Entry returns the text that has a code.
func (d *Dictionary) Entry(code int32) []byte { return d.Bytes[d.Offsets[code]:d.Offsets[code+1]] }

// An interner builds a dictionary. It is a hash table with linear probing, because a Go map would cost an
// allocation for each entry. Its Bytes always have spare capacity for reading the last entry as a [packedText].
type interner struct {
	Dictionary
	// A slot has 32 bits of a text's hash in its top half, and the text's code plus 1 in its bottom half.
	// An empty slot is 0.
	slots []uint64
}

// The seeds are secret, so that no file can be made to collide.
var (
	hashSeed  = maphash.MakeSeed()
	wordSeeds = [...]uint64{
		maphash.Comparable(hashSeed, 0), maphash.Comparable(hashSeed, 1), maphash.Comparable(hashSeed, 2),
	}
)

const longestPackedText = 2 * wordSize

// A packedText is held in two words, with zeros after it, which are quicker to hash and compare than bytes.
type packedText struct {
	first, second uint64
	length        int
}

// packedMasks has, for each length, the bits of the two words that a text of that length fills.
var packedMasks = func() (masks [longestPackedText + 1][2]uint64) {
	for length := range masks {
		masks[length][0] = 1<<(8*length) - 1
		masks[length][1] = 1<<(8*max(length-wordSize, 0)) - 1
	}
	return masks
}()

func cutPackedText(first, second uint64, length int) packedText {
	masks := &packedMasks[length]
	return packedText{first: first & masks[0], second: second & masks[1], length: length}
}

// readPackedText reads past the text's length, so the buffer must have the capacity for the longest.
func readPackedText(buffer []byte, length int) packedText {
	buffer = buffer[:longestPackedText]
	return cutPackedText(binary.LittleEndian.Uint64(buffer), binary.LittleEndian.Uint64(buffer[wordSize:]), length)
}

func (t packedText) hash() uint64 {
	mixed := multiplyAndFold(t.first^wordSeeds[0], t.second^wordSeeds[1])
	return multiplyAndFold(mixed, uint64(t.length)^wordSeeds[2])
}

func multiplyAndFold(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

// size returns the bytes of memory that are in use.
func (d *interner) size() int64 {
	return int64(8*len(d.slots) + 4*len(d.Offsets) + len(d.Bytes))
}

// intern returns the code of a text, which it adds if it is new.
func (d *interner) intern(text []byte) int32 {
	if len(text) <= longestPackedText {
		var buffer [longestPackedText]byte
		copy(buffer[:], text)
		return d.internPacked(readPackedText(buffer[:], len(text)))
	}
	hash := maphash.Bytes(hashSeed, text) >> 32
	mask := uint64(len(d.slots) - 1)
	for at := hash & mask; at < uint64(len(d.slots)) && d.slots[at] != 0; at = (at + 1) & mask {
		slot := d.slots[at]
		code := int32(slot) - 1
		if slot>>32 == hash && string(d.Entry(code)) == string(text) {
			return code
		}
	}
	return d.add(text, hash)
}

func (d *interner) internPacked(text packedText) int32 {
	hash := text.hash() >> 32
	mask := uint64(len(d.slots) - 1)
	for at := hash & mask; at < uint64(len(d.slots)) && d.slots[at] != 0; at = (at + 1) & mask {
		slot := d.slots[at]
		if slot>>32 != hash {
			continue
		}
		code := int32(slot) - 1
		entry := d.Entry(code)
		if len(entry) == text.length && readPackedText(entry, text.length) == text {
			return code
		}
	}
	var buffer [longestPackedText]byte
	binary.LittleEndian.PutUint64(buffer[:], text.first)
	binary.LittleEndian.PutUint64(buffer[wordSize:], text.second)
	return d.add(buffer[:text.length], hash)
}

// add returns the code of a new entry.
func (d *interner) add(text []byte, hash uint64) int32 {
	if d.isCrowded() {
		d.grow()
	}
	code := d.Len()
	d.place(hash<<32 | uint64(code+1))
	d.Bytes = slices.Grow(d.Bytes, len(text)+longestPackedText)
	d.Bytes = append(d.Bytes, text...)
	d.Offsets = append(d.Offsets, uint32(len(d.Bytes)))
	return int32(code)
}

// isCrowded keeps a small table sparse, which costs little and lets nearly every text be found in its first slot.
func (d *interner) isCrowded() bool {
	const smallTable = 4096
	if len(d.slots) < smallTable {
		return 8*len(d.Offsets) >= len(d.slots)
	}
	return 2*len(d.Offsets) >= len(d.slots)
}

// grow doubles the number of slots.
func (d *interner) grow() {
	const initialSlots = 16
	if d.Offsets == nil {
		d.Offsets = []uint32{0}
	}
	old := d.slots
	d.slots = make([]uint64, max(initialSlots, 2*len(old)))
	for _, slot := range old {
		if slot != 0 {
			d.place(slot)
		}
	}
}

// place fills the first empty slot from the one that the hash points to.
func (d *interner) place(slot uint64) {
	mask := uint64(len(d.slots) - 1)
	at := (slot >> 32) & mask
	for d.slots[at] != 0 {
		at = (at + 1) & mask
	}
	d.slots[at] = slot
}

func totalSize(dictionaries []interner) int64 {
	var size int64
	for i := range dictionaries {
		size += dictionaries[i].size()
	}
	return size
}
