package query

import (
	"bytes"
	byteorder "encoding/binary"
	"math/bits"
	"slices"
)

// sortedRows are the numbers of rows in the order of their keys. Rows that tie keep the order that they had.
type sortedRows struct {
	rows  []int32
	isTie []bool // whether each has the same keys as the one before it
}

func (w *work) sort(keys []key, rows int) sortedRows {
	return w.sortWords(w.wordsFor(keys, rows), rows)
}

func (w *work) sortWords(words []word, rows int) sortedRows {
	packed := make([][]uint64, len(words))
	for i, keys := range words {
		packed[i] = pack[uint64](w, keys, rows)
	}
	return w.sortPacked(packed)
}

// sortPacked uses up its words, each of which has an integer for each row.
func (w *work) sortPacked(words [][]uint64) sortedRows {
	count := len(words[0])
	s := &sorter{
		work:       w,
		words:      words,
		keys:       words[0],
		spareKeys:  allocate[uint64](w, count),
		spareRows:  allocate[int32](w, count),
		sortedRows: sortedRows{rows: w.rowRange(0, count), isTie: allocate[bool](w, count)},
	}
	s.sort(0, count, 0, true)

	release(w, s.spareKeys)
	release(w, s.spareRows)
	for _, each := range words {
		release(w, each)
	}
	return s.sortedRows
}

// A sorter is a radix sort that starts with the highest bits, so that it soon has ranges which fit the processor's
// cache, and which workers can share.
type sorter struct {
	work  *work
	words [][]uint64
	sortedRows
	keys      []uint64 // for each place, its row's integer in the word that its range has reached
	spareKeys []uint64
	spareRows []int32
}

const (
	maxDigitBits      = 11
	fewestToPartition = 24
)

// sort orders a range of places by the word at a depth, and then by those after it.
func (s *sorter) sort(start, end, depth int, mayShare bool) {
	if end-start < fewestToPartition {
		s.sortFew(start, end, depth)
		return
	}
	s.work.checkTime()
	keys := s.keys[start:end]
	least, most := slices.Min(keys), slices.Max(keys)
	if least == most {
		s.breakTies(start, end, depth, mayShare)
		return
	}

	digitBits := min(maxDigitBits, bits.Len(uint(len(keys)))-1)
	shift := max(0, bits.Len64(most-least)-digitBits)
	var buffer [1 << maxDigitBits]int32
	ends := buffer[:(most-least)>>shift+1]
	s.partition(start, end, least, uint(shift), ends)
	if mayShare {
		s.shareParts(start, slices.Clone(ends), depth)
		return
	}
	from := start
	for _, partEnd := range ends {
		to := start + int(partEnd)
		if to-from > 1 {
			s.sort(from, to, depth, false)
		}
		from = to
	}
}

func (s *sorter) shareParts(start int, ends []int32, depth int) {
	s.work.inParallel(int(ends[len(ends)-1]), len(ends), func(part int) {
		from := start
		if part > 0 {
			from += int(ends[part-1])
		}
		s.sort(from, start+int(ends[part]), depth, false)
	})
}

// partition orders a range by one digit of its keys, and fills in where each digit's part ends.
func (s *sorter) partition(start, end int, least uint64, shift uint, ends []int32) {
	keys, rows := s.keys[start:end], s.rows[start:end]
	spareKeys, spareRows := s.spareKeys[start:end], s.spareRows[start:end]
	shift &= 63 // This spares each shift a check.
	for _, k := range keys {
		ends[(k-least)>>shift]++
	}
	var total int32
	for digit, count := range ends {
		ends[digit] = total
		total += count
	}
	for i, k := range keys {
		digit := (k - least) >> shift
		place := ends[digit]
		ends[digit]++
		spareKeys[place] = k
		spareRows[place] = rows[i]
	}
	copy(keys, spareKeys)
	copy(rows, spareRows)
}

// sortFew is an insertion sort.
func (s *sorter) sortFew(start, end, depth int) {
	keys, rows := s.keys[start:end], s.rows[start:end]
	for i := 1; i < len(keys); i++ {
		k, row := keys[i], rows[i]
		place := i
		for ; place > 0 && keys[place-1] > k; place-- {
			keys[place] = keys[place-1]
			rows[place] = rows[place-1]
		}
		keys[place] = k
		rows[place] = row
	}

	for from := 0; from < len(keys); {
		to := from + 1
		for to < len(keys) && keys[to] == keys[from] {
			to++
		}
		if to-from > 1 {
			s.breakTies(start+from, start+to, depth, false)
		}
		from = to
	}
}

// breakTies goes on to the next word, for a range whose rows are equal so far.
func (s *sorter) breakTies(start, end, depth int, mayShare bool) {
	depth++
	if depth == len(s.words) {
		filled(s.isTie[start+1:end], true)
		return
	}
	pick(s.keys[start:end], s.words[depth], s.rows[start:end], 0)
	s.sort(start, end, depth, mayShare)
}

// rank returns, by code, the places that some entries of a dictionary have among themselves in the order of bytes.
func (w *work) rank(d *dictionary, entries []int32) []int32 {
	// The radix sort takes the first bytes in which the entries differ, and leaves few ties to compare in full.
	const wordCount, wordSize = 2, 8
	shared := sharedPrefix(d, entries)
	words := make([][]uint64, wordCount)
	for i := range words {
		words[i] = allocate[uint64](w, len(entries))
	}
	for i, code := range entries {
		var start [wordCount * wordSize]byte
		copy(start[:], d.Entry(code)[shared:])
		for depth := range words {
			words[depth][i] = byteorder.BigEndian.Uint64(start[depth*wordSize:])
		}
	}
	sorted := w.sortPacked(words)

	codes := pick(sorted.rows, entries, sorted.rows, 0)
	for from := 0; from < len(codes); {
		to := from + 1
		for to < len(codes) && sorted.isTie[to] {
			to++
		}
		slices.SortFunc(codes[from:to], func(a, b int32) int {
			w.checkTime()
			return bytes.Compare(d.Entry(a), d.Entry(b))
		})
		from = to
	}

	ranks := allocate[int32](w, d.Len())
	for place, code := range codes {
		ranks[code] = int32(place)
	}
	return ranks
}

// sharedPrefix returns how many bytes all of the entries start with.
func sharedPrefix(d *dictionary, entries []int32) int {
	if len(entries) == 0 {
		return 0
	}
	prefix := d.Entry(entries[0])
	for _, code := range entries {
		text := d.Entry(code)
		same := 0
		for same < len(prefix) && same < len(text) && prefix[same] == text[same] {
			same++
		}
		prefix = prefix[:same]
	}
	return len(prefix)
}

// candidates returns the rows that may be among the first so many in the order of a key, with all that tie with them.
func (w *work) candidates(first key, rows, wanted int) []int32 {
	c := w.newCoder(first, rows)
	least := filled(allocate[uint64](w, wanted), c.size())
	w.inOrder(rows, func(b *batch) {
		for _, code := range c.encode(b) {
			if code < least[0] {
				replaceTop(least, code)
			}
		}
	})

	bound := least[0]
	isCandidate := &expr{kind: intKind, isCondition: true, eval: func(b *batch) vector {
		truths := b.ints()
		for i, code := range c.encode(b) {
			truths[i] = bit(code <= bound)
		}
		return vector{ints: truths}
	}}
	return w.rowsWhere(isCandidate, rows)
}

// replaceTop puts a code in a heap instead of its greatest, which is on top.
func replaceTop(heap []uint64, code uint64) {
	parent := 0
	for child := 1; child < len(heap); child = 2*parent + 1 {
		if child+1 < len(heap) && heap[child+1] > heap[child] {
			child++
		}
		if heap[child] <= code {
			break
		}
		heap[parent] = heap[child]
		parent = child
	}
	heap[parent] = code
}
