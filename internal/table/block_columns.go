package table

import (
	"math"
	"math/bits"
)

// Most of a large file's time is spent in the loops of this file, each of which takes one column of a block.

// addTexts appends the code of each cell.
func (b *block) addTexts(column int, codes []int32, dictionary *interner) []int32 {
	for i := column; i < len(b.starts)-1; i += b.stride {
		start, end := b.cell(i)
		length := int(end - start)
		if length > longestPackedText {
			codes = append(codes, dictionary.intern(b.text[start:end]))
			continue
		}
		text := cutPackedText(b.word(start), b.word(start+wordSize), length)
		codes = append(codes, dictionary.internPacked(text))
	}
	return codes
}

// addNumbers adds each cell to a segment, and leaves to addOther those that are not plain numbers.
func (b *block) addNumbers(column int, s *segment, addOther func(*segment, []byte)) {
	for i := column; !s.failed; i += b.stride {
		i = b.addPlainNumbers(i, s)
		if i >= len(b.starts)-1 {
			return
		}
		start, end := b.cell(i)
		addOther(s, b.text[start:end])
	}
}

// addPlainNumbers goes down a column from one cell, and returns the index of the first that it has not added.
//
// A plain number is one that both readers take in the same way. It has up to eight digits with no leading zero, and
// may have a minus sign. If the segment has floats, it may have a point and up to eight more digits.
func (b *block) addPlainNumbers(i int, s *segment) int {
	numbers := s.numbers
	for ; i < len(b.starts)-1; i += b.stride {
		at, end := b.cell(i)
		var negative uint16
		if b.text[at] == '-' {
			negative = 1
		}
		at += negative

		word := b.word(at)
		digits := countDigits(word)
		if digits == 0 || byte(word) == '0' && digits > 1 {
			break
		}
		n := valueOfDigits(word, digits)
		at += digits

		if at == end && (negative == 0 || n != 0) {
			n *= 1 - 2*int64(negative)
			numbers = append(numbers, s.bitsOfInteger(n))
			continue
		}

		word = b.word(at + 1)
		places := countDigits(word)
		if !s.float || b.text[at] != '.' || at+1+places != end || places == 0 || digits+places >= maxExactDigits {
			break
		}
		scale := powersOfTen[places]
		f := (float64(n)*scale + float64(valueOfDigits(word, places))) / scale // Only the division rounds.
		numbers = append(numbers, math.Float64bits(f)|uint64(negative)<<63)
		if places != groupSize {
			s.decimalPoint = true
		}
	}
	s.numbers = numbers
	return i
}

// countDigits returns how many digits a word starts with.
func countDigits(word uint64) uint16 {
	values := word ^ '0'*eachByte
	aboveNine := (values + (0x80-10)*eachByte | values) & highBits
	return uint16(bits.TrailingZeros64(aboveNine) / 8)
}

// valueOfDigits reads the first one to eight bytes of a word. Each step joins neighbours, into pairs, fours and all.
func valueOfDigits(word uint64, digits uint16) int64 {
	word <<= (64 - 8*digits) % 64 // This drops what follows them, and puts zeros in front.
	word = (word & 0x0f0f0f0f0f0f0f0f) * (10<<8 + 1) >> 8
	word = (word & 0x00ff00ff00ff00ff) * (100<<16 + 1) >> 16
	word = (word & 0x0000ffff0000ffff) * (10000<<32 + 1) >> 32
	return int64(word)
}
