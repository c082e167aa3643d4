package table

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
)

// Nearly all rows are regular: they have the right number of cells, with no blanks around them, and any quotes only
// enclose a whole cell. This file finds the cells of many such rows at once, eight bytes at a time. A block with any
// other row in it is left to a scanner, which alone decides what such a row means.

const (
	// blockSize is small enough for the text to stay in the processor's first cache while its columns are parsed.
	blockSize = 32 << 10
	// windowSize is how many bytes one mask describes, with a bit for each.
	windowSize = 64
	wordSize   = 8

	// These have the same byte in each place of a word.
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
	lowBits  = 0x7f * eachByte
)

// filler follows a block's text. It is not ASCII, so it is no delimiter, quote or digit.
var filler = bytes.Repeat([]byte{0xff}, windowSize)

// A block is some regular rows, and where their cells are.
type block struct {
	*syntax
	width int

	rows      int
	size      int // of the rows, in bytes
	stride    int // the cells in a row, which include an empty one between CR and LF
	hasQuotes bool
	// starts has the offset of each cell, row by row, and then the size. A cell ends one byte before the next starts.
	starts []uint16
	// text is longer than any uint16, which spares each access a check of its bounds.
	text [math.MaxUint16 + 1 + wordSize]byte
}

// split takes the whole lines at the start of some data, which is at most blockSize long. It returns false unless
// there are some, and all are regular rows.
func (b *block) split(data []byte) bool {
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	b.size = len(data)
	b.rows = bytes.Count(data, []byte{'\n'})
	returns := bytes.Count(data, []byte{'\r'})
	if b.rows == 0 || returns != 0 && returns != b.rows {
		return false
	}
	b.stride = b.width + returns/b.rows

	quotes := countCharacter(data, b.quote)
	b.hasQuotes = quotes > 0
	if b.hasQuotes && countCharacter(data, b.escape) > 0 {
		return false
	}

	copy(b.text[:], data)
	copy(b.text[b.size:], filler)
	b.findCells()
	if len(b.starts) != b.rows*b.stride+1 || !b.hasRegularRows() {
		return false
	}
	if b.hasQuotes && 2*b.countQuotedCells() != quotes {
		return false
	}
	mayBePadded := b.trim && (b.hasBlank(' ') || b.hasBlank('\t'))
	return !mayBePadded || !b.hasPaddedCell()
}

func countCharacter(data []byte, character int) int {
	if character == noCharacter {
		return 0
	}
	return bytes.Count(data, []byte{byte(character)})
}

func (b *block) hasBlank(blank byte) bool {
	return blank != b.delimiter && bytes.IndexByte(b.text[:b.size], blank) >= 0
}

// findCells starts a cell after each delimiter and line end that is not between quotes.
func (b *block) findCells() {
	if cap(b.starts) <= b.size+windowSize {
		b.starts = make([]uint16, min(2*b.size, blockSize)+windowSize+1)
	}
	starts := b.starts[:cap(b.starts)]
	found := 1 // The first cell starts at 0.
	var quoted uint64
	for at := 0; at < b.size; at += windowSize {
		window := (*[windowSize]byte)(b.text[at:])
		ends := findSeparators(window, b.delimiter)
		if b.hasQuotes {
			quoted = betweenQuotes(findByte(window, byte(b.quote)), quoted)
			ends &^= quoted
		}
		listBits((*[windowSize]uint16)(starts[found:]), ends, uint16(at+1))
		found += bits.OnesCount64(ends)
	}
	b.starts = starts[:found]
}

// listBits writes the position of each set bit, plus a base. It writes four at a time, and so may add some that mean
// nothing, because the processor foresees the end of such a loop more often.
func listBits(list *[windowSize]uint16, mask uint64, base uint16) {
	for i := 0; i <= windowSize-4 && mask != 0; i += 4 {
		list[i] = base + uint16(bits.TrailingZeros64(mask))
		mask &= mask - 1
		list[i+1] = base + uint16(bits.TrailingZeros64(mask))
		mask &= mask - 1
		list[i+2] = base + uint16(bits.TrailingZeros64(mask))
		mask &= mask - 1
		list[i+3] = base + uint16(bits.TrailingZeros64(mask))
		mask &= mask - 1
	}
}

// findSeparators returns a mask of the delimiters and line ends in a window.
func findSeparators(window *[windowSize]byte, delimiter byte) uint64 {
	delimiters := uint64(delimiter) * eachByte
	var mask uint64
	for at := windowSize - wordSize; at >= 0; at -= wordSize {
		word := binary.LittleEndian.Uint64(window[at:])
		others := differing(word, delimiters) & differing(word, '\n'*eachByte) & differing(word, '\r'*eachByte)
		mask = mask<<wordSize | packHighBits(others|word)
	}
	return ^mask
}

// findByte returns a mask of the places at which a window has an ASCII character.
func findByte(window *[windowSize]byte, character byte) uint64 {
	characters := uint64(character) * eachByte
	var mask uint64
	for at := windowSize - wordSize; at >= 0; at -= wordSize {
		word := binary.LittleEndian.Uint64(window[at:])
		mask = mask<<wordSize | packHighBits(differing(word, characters)|word)
	}
	return ^mask
}

// differing sets the high bit of each byte whose other seven bits are not those of the pattern.
func differing(word, pattern uint64) uint64 { return (word&lowBits ^ pattern) + lowBits }

// packHighBits moves the high bits of a word's bytes together into one byte.
func packHighBits(word uint64) uint64 { return (word & highBits) * 0x0002040810204081 >> 56 }

// betweenQuotes sets each bit that follows an odd number of quotes. It goes on from its result for the window before.
func betweenQuotes(quotes, before uint64) uint64 {
	quotes ^= before >> (windowSize - 1)
	for distance := 1; distance < windowSize; distance *= 2 {
		quotes ^= quotes << distance
	}
	return quotes
}

// hasRegularRows reports whether each line has one row's cells, and some text in them.
func (b *block) hasRegularRows() bool {
	endsInReturn := b.stride > b.width
	for first := 0; first+b.stride < len(b.starts); first += b.stride {
		lineFeed := b.starts[first+b.stride] - 1
		if b.text[lineFeed] != '\n' || endsInReturn && b.text[lineFeed-1] != '\r' {
			return false
		}
		at := b.starts[first]
		for b.text[at] == b.delimiter || int(b.text[at]) == b.quote {
			at++
		}
		if b.text[at] == '\n' || b.text[at] == '\r' {
			return false
		}
	}
	return true
}

// countQuotedCells counts those that both start and end with a quote.
func (b *block) countQuotedCells() int {
	quote := byte(b.quote)
	count := 0
	start := b.starts[0]
	for _, next := range b.starts[1:] {
		if b.text[start] == quote && b.text[next-2] == quote && next-start > 2 {
			count++
		}
		start = next
	}
	return count
}

func (b *block) hasPaddedCell() bool {
	start := b.starts[0]
	for _, next := range b.starts[1:] {
		if b.isBlank(b.text[start]) || b.isBlank(b.text[next-2]) {
			return true
		}
		start = next
	}
	return false
}

// cell returns the offsets of a cell's text, without its quotes. The index is one of starts.
func (b *block) cell(index int) (start, end uint16) {
	start = b.starts[index]
	end = b.starts[index+1] - 1
	if b.hasQuotes && int(b.text[start]) == b.quote {
		return start + 1, end - 1
	}
	return start, end
}

// word returns the eight bytes at an offset, with the first in the lowest bits.
func (b *block) word(at uint16) uint64 {
	return binary.LittleEndian.Uint64(b.text[at : int(at)+wordSize])
}

// lastRowStart returns the offset of the block's last row.
func (b *block) lastRowStart() int { return int(b.starts[(b.rows-1)*b.stride]) }
