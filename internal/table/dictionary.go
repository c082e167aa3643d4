package table

import "hash/maphash"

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
// allocation for each entry.
type interner struct {
	Dictionary
	// A slot has 32 bits of a text's hash in its top half, and the text's code plus 1 in its bottom half.
	// An empty slot is 0.
	slots []uint64
}

// hashSeed is secret, so that no file can be made to collide.
var hashSeed = maphash.MakeSeed()

// size returns the bytes of memory that are in use.
func (d *interner) size() int64 {
	return int64(8*len(d.slots) + 4*len(d.Offsets) + len(d.Bytes))
}

// intern returns the code of a text, which it adds if it is new.
func (d *interner) intern(text []byte) int32 {
	if 2*len(d.Offsets) >= len(d.slots) {
		d.grow()
	}
	hash := maphash.Bytes(hashSeed, text) >> 32
	mask := uint64(len(d.slots) - 1)
	at := hash & mask
	for d.slots[at] != 0 {
		slot := d.slots[at]
		code := int32(slot) - 1
		if slot>>32 == hash && string(d.Entry(code)) == string(text) {
			return code
		}
		at = (at + 1) & mask
	}

	code := d.Len()
	d.slots[at] = hash<<32 | uint64(code+1)
	d.Bytes = append(d.Bytes, text...)
	d.Offsets = append(d.Offsets, uint32(len(d.Bytes)))
	return int32(code)
}

// grow doubles the number of slots.
func (d *interner) grow() {
	const initialSlots = 16
	if d.Offsets == nil {
		d.Offsets = []uint32{0}
	}
	old := d.slots
	d.slots = make([]uint64, max(initialSlots, 2*len(old)))
	mask := uint64(len(d.slots) - 1)
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		at := (slot >> 32) & mask
		for d.slots[at] != 0 {
			at = (at + 1) & mask
		}
		d.slots[at] = slot
	}
}

func totalSize(dictionaries []interner) int64 {
	var size int64
	for i := range dictionaries {
		size += dictionaries[i].size()
	}
	return size
}
