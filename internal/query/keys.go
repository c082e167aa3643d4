package query

import (
	"math"
	"math/bits"
	"slices"
	"sync"
	"unsafe"
)

// A key is an expression that rows are grouped, sorted or joined by.
type key struct {
	*expr
	descending bool
	nullsLast  bool
	anyOrder   bool // Only equality matters, which spares sorting a dictionary.
}

// A coder turns a key's values into integers below its size, which are in the order of the values.
// The lowest and the highest are kept for NULL.
type coder struct {
	key
	ranks       []int32 // of the dictionary's entries, if their order matters
	least, most uint64  // of the ordinals
}

func (c *coder) size() uint64 { return c.most - c.least + 3 }

func (w *work) newCoder(k key, rows int) *coder {
	c := &coder{key: k}
	switch {
	case k.kind.isNumber():
		w.findRange(c, rows)
	case k.kind == textKind && k.anyOrder:
		c.most = uint64(k.dictionary.Len())
	case k.kind == textKind:
		entries := w.entriesIn(k.expr, rows)
		c.ranks = w.rank(k.dictionary, entries)
		c.most = uint64(len(entries))
	}
	return c
}

func (w *work) findRange(c *coder, rows int) {
	var mutex sync.Mutex
	c.least = math.MaxUint64
	w.eachBatch(rows, func(b *batch) {
		v := c.eval(b)
		var least, most uint64 = math.MaxUint64, 0
		for i, ordinal := range c.ordinals(b, v) {
			if !v.isNull(i) {
				least = min(least, ordinal)
				most = max(most, ordinal)
			}
		}
		mutex.Lock()
		defer mutex.Unlock()
		c.least = min(c.least, least)
		c.most = max(c.most, most)
	})
	c.least = min(c.least, c.most)
	if c.most-c.least > math.MaxUint64-3 {
		panic(declined("a key that spans all integers"))
	}
}

// entriesIn returns the codes of a text's dictionary. It leaves out those that no row has, if they are sure to be many.
func (w *work) entriesIn(text *expr, rows int) []int32 {
	if text.dictionary.Len() <= rows {
		return w.rowRange(0, text.dictionary.Len())
	}
	isUsed := allocate[bool](w, text.dictionary.Len())
	entries := allocate[int32](w, rows)[:0]
	w.inOrder(rows, func(b *batch) {
		v := text.eval(b)
		for i, code := range v.codes {
			if !v.isNull(i) && !isUsed[code] {
				isUsed[code] = true
				entries = append(entries, code)
			}
		}
	})
	return entries
}

// ordinals returns unsigned integers that sort as the values do.
func (c *coder) ordinals(b *batch, v vector) []uint64 {
	const sign = 1 << 63
	out := reinterpret[uint64](b.ints())
	for i, n := range v.ints {
		out[i] = uint64(n) ^ sign
	}
	for i, x := range v.reals {
		// Negating the size gives 0.0 and -0.0 the same place.
		raw := math.Float64bits(x)
		negative := uint64(int64(raw) >> 63)
		out[i] = ((raw&^sign ^ negative) - negative) ^ sign
	}
	codes := v.codes
	if c.ranks != nil {
		codes = pick(b.codes(), c.ranks, codes, 0)
	}
	for i, code := range codes {
		out[i] = uint64(code)
	}
	return out
}

// reinterpret returns the same memory as values of another type.
func reinterpret[To, From any](values []From) []To {
	var from From
	var to To
	count := len(values) * int(unsafe.Sizeof(from)) / int(unsafe.Sizeof(to))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(values))), count)
}

// A word is the coders of keys that fit one integer together, the most significant first.
type word struct {
	coders []*coder
	size   uint64
}

func (w *work) wordsFor(keys []key, rows int) []word {
	if len(keys) > maxKeys {
		panic(declined("too many keys"))
	}
	words := []word{{size: 1}}
	for _, k := range keys {
		c := w.newCoder(k, rows)
		if overflow, _ := bits.Mul64(words[len(words)-1].size, c.size()); overflow != 0 {
			words = append(words, word{size: 1})
		}
		last := &words[len(words)-1]
		last.coders = append(last.coders, c)
		last.size *= c.size()
	}
	return words
}

// pack returns a word's integer for each row. Its size must fit T.
func pack[T int32 | uint64](w *work, keys word, rows int) []T {
	packed := allocate[T](w, rows)
	w.eachBatch(rows, func(b *batch) {
		out := within(b, packed)
		for _, c := range keys.coders {
			size := T(c.size())
			for i, code := range c.encode(b) {
				out[i] = out[i]*size + T(code)
			}
		}
	})
	return packed
}

func (c *coder) encode(b *batch) []uint64 {
	v := c.eval(b)
	codes := c.ordinals(b, v)
	if c.descending {
		first := c.most + 1
		for i, ordinal := range codes {
			codes[i] = first - ordinal
		}
	} else {
		first := c.least - 1
		for i, ordinal := range codes {
			codes[i] = ordinal - first
		}
	}

	var null uint64
	if c.nullsLast {
		null = c.size() - 1
	}
	for i, isNull := range v.nulls {
		if isNull {
			codes[i] = null
		}
	}
	return codes
}

// groups are the rows that have the same keys. They are numbered in the order of those.
type groups struct {
	ids       []int32 // each row's group
	firstRows []int32 // each group's first row
}

// group needs no hash table, which a hostile file could be made to clog. Keys that have few possible values are an
// index into an array, and any others are sorted.
func (w *work) group(keys []key, rows int) groups {
	words := w.wordsFor(keys, rows)
	if len(words) == 1 && fitsArray(words[0].size, rows) {
		return w.groupByArray(words[0], rows)
	}

	sorted := w.sortWords(words, rows)
	ids := allocate[int32](w, rows)
	count := 0
	for place, row := range sorted.rows {
		// The first rows are moved to the front, behind the place that is being read.
		if !sorted.isTie[place] {
			sorted.rows[count] = row
			count++
		}
		ids[row] = int32(count - 1)
	}
	release(w, sorted.isTie)
	return groups{ids: ids, firstRows: sorted.rows[:count]}
}

func fitsArray(size uint64, rows int) bool {
	return size <= uint64(min(2*rows+batchSize, math.MaxInt32))
}

func (w *work) groupByArray(keys word, rows int) groups {
	ids := pack[int32](w, keys, rows)
	slots := filled(allocate[int32](w, int(keys.size)), noRow)
	defer release(w, slots)
	for row, id := range slices.Backward(ids) {
		slots[id] = int32(row)
	}

	firstRows := allocate[int32](w, min(rows, len(slots)))[:0]
	for id, row := range slots {
		if row != noRow {
			slots[id] = int32(len(firstRows))
			firstRows = append(firstRows, row)
		}
	}
	w.eachBatch(rows, func(b *batch) { pick(within(b, ids), slots, within(b, ids), 0) })
	return groups{ids: ids, firstRows: firstRows}
}

// asKey returns a key by which rows sort as their groups do.
func (g groups) asKey() key {
	return key{expr: &expr{kind: intKind, eval: func(b *batch) vector {
		ints := b.ints()
		for i, id := range within(b, g.ids) {
			ints[i] = int64(id)
		}
		return vector{ints: ints}
	}}}
}

// firstRowsInOrder returns the first row of each group, in the order of the rows.
func (w *work) firstRowsInOrder(g groups) []int32 {
	rows := allocate[int32](w, len(g.firstRows))[:0]
	for row, id := range g.ids {
		if g.firstRows[id] == int32(row) {
			rows = append(rows, int32(row))
		}
	}
	return rows
}
