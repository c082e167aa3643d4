package table

import (
	"errors"
	"hash/maphash"
	"math"
	"runtime"
	"slices"
)

// A segment is one chunk of one column.
type segment struct {
	codes []int32 // in its worker's dictionary

	numbers  []uint64
	absent   []int32  // the rows that are missing
	words    []string // how they are spelt
	float    bool
	big      bool // it has an integer that a float cannot hold
	fraction bool // it has a decimal point that cannot be a thousands separator
	failed   bool
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// addNumber is quick for digits with a sign and a point.
func (s *segment) addNumber(cell []byte) {
	digits := cell
	if len(cell) > 1 && cell[0] == '-' {
		digits = cell[1:]
	}
	n, point := int64(0), -1
	for i, b := range digits {
		if b-'0' <= 9 {
			n = n*10 + int64(b-'0')
			continue
		} else if b != '.' || point >= 0 || i == 0 {
			digits = nil
			break
		}
		point = i
	}
	switch {
	case len(digits) == 0, len(digits) > 15, digits[0] == '0' && len(digits) > 1 && point != 1:
		s.addRare(cell)
	case point >= 0: // both are exact, so the quotient is rounded rightly
		f := float64(n) / powersOfTen[len(digits)-point-1]
		if len(digits) < len(cell) {
			f = -f
		}
		s.fraction = s.fraction || len(digits)-point != 4
		s.addFloat(f)
	case len(digits) < len(cell):
		s.addInteger(-n)
	default:
		s.addInteger(n)
	}
}

func (s *segment) addRare(cell []byte) {
	if s.failed {
		return
	} else if isMissingWord(string(cell)) {
		if len(cell) > 0 && !slices.Contains(s.words, string(cell)) {
			s.words = append(s.words, string(cell))
		}
		s.absent, s.numbers = append(s.absent, int32(len(s.numbers))), append(s.numbers, 0)
		return
	}
	switch n, ok := parseNumber(string(cell), '.', false); {
	case !ok || n.grouped != "":
		s.failed = true
	case n.float:
		s.addFloat(math.Float64frombits(n.bits))
	default:
		s.big = s.big || n.big()
		s.addInteger(int64(n.bits))
	}
}

func (s *segment) addInteger(n int64) {
	if s.float {
		s.addFloat(float64(n))
	} else {
		s.numbers = append(s.numbers, uint64(n))
	}
}

func (s *segment) addFloat(f float64) {
	if !s.float {
		s.widen()
	}
	s.numbers = append(s.numbers, math.Float64bits(f))
}

func (s *segment) widen() {
	for i, n := range s.numbers {
		s.numbers[i] = math.Float64bits(float64(int64(n)))
	}
	s.float = true
}

// gather joins the segments of each column, and sets the modes for another pass.
func (r *reader) gather(chunks []*chunk, modes []mode) error {
	failures := make([]error, len(modes))
	inParallel(min(runtime.GOMAXPROCS(0), len(chunks)), len(modes), func(_, i int) {
		switch c := r.table.Columns[i]; {
		case modes[i] == done:
		case modes[i] == coded:
			modes[i], failures[i] = done, r.gatherCodes(c, chunks, i)
		case r.gatherNumbers(c, chunks, i, modes[i]):
			modes[i] = done
		default:
			modes[i] = coded
		}
		for _, c := range chunks {
			c.segments[i] = segment{}
		}
	})
	return errors.Join(r.ctx.Err(), firstError(failures))
}

func firstError(errs []error) error {
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return errs[i]
	}
	return nil
}

func (r *reader) gatherNumbers(c *Column, chunks []*chunk, i int, m mode) bool {
	var failed, float, big bool
	missing := 0
	for _, chunk := range chunks {
		s := &chunk.segments[i]
		failed, float, big, missing = failed || s.failed, float || s.float, big || s.big, missing+len(s.absent)
	}
	if failed || float && (big || m == integral) || missing == r.table.Rows {
		return false
	}
	c.Type, c.Missing, c.Numbers = Integer, missing, make([]uint64, 0, r.table.Rows)
	if missing > 0 {
		c.Absent = make([]bool, r.table.Rows)
	}
	for _, chunk := range chunks {
		s := &chunk.segments[i]
		if float && !s.float {
			s.widen()
		}
		for _, row := range s.absent {
			c.Absent[len(c.Numbers)+int(row)] = true
		}
		c.Numbers, c.spelling.missing = append(c.Numbers, s.numbers...), union(c.spelling.missing, s.words...)
		if float {
			c.Type, c.spelling.point = Float, c.spelling.point || s.fraction
		}
	}
	return true
}

func union(set []string, more ...string) []string {
	for _, text := range more {
		if !slices.Contains(set, text) {
			set = append(set, text)
		}
	}
	return set
}

// gatherCodes numbers the entries as the rows first have them, whoever read those.
func (r *reader) gatherCodes(c *Column, chunks []*chunk, i int) error {
	var all interner
	known := map[*worker][]int32{} // 1 more than each entry's new code
	c.Type, c.Codes = Text, make([]int32, 0, r.table.Rows)
	for _, chunk := range chunks {
		own := &chunk.worker.dictionaries[i]
		if known[chunk.worker] == nil {
			known[chunk.worker] = make([]int32, own.Len())
		}
		codes := known[chunk.worker]
		for _, code := range chunk.segments[i].codes {
			if codes[code] == 0 {
				codes[code] = 1 + all.intern(own.Entry(code))
			}
			c.Codes = append(c.Codes, codes[code]-1)
		}
		if len(all.Bytes) > math.MaxInt32 {
			return errorf("column %s has more than 2 GiB of text", Quote(c.Name))
		} else if err := r.ctx.Err(); err != nil {
			return err
		}
	}
	c.Dictionary = all.Dictionary
	return nil
}

// An interner builds a dictionary. A map would cost an allocation for each entry.
type interner struct {
	Dictionary
	slots []uint64 // the top half of a hash, and 1 more than a code
}

// seed is secret, so that no file can be made to collide.
var seed = maphash.MakeSeed()

func (d *interner) size() int64 { return int64(8*len(d.slots) + 4*len(d.Offsets) + len(d.Bytes)) }

func (d *interner) intern(text []byte) int32 {
	if 2*len(d.Offsets) >= len(d.slots) {
		d.grow()
	}
	hash, mask := maphash.Bytes(seed, text)>>32, uint64(len(d.slots)-1)
	at := hash & mask
	for ; d.slots[at] != 0; at = (at + 1) & mask {
		if code := int32(d.slots[at]) - 1; d.slots[at]>>32 == hash && string(d.Entry(code)) == string(text) {
			return code
		}
	}
	d.slots[at] = hash<<32 | uint64(len(d.Offsets))
	d.Bytes = append(d.Bytes, text...)
	d.Offsets = append(d.Offsets, uint32(len(d.Bytes)))
	return int32(len(d.Offsets) - 2)
}

func (d *interner) grow() {
	if d.Offsets == nil {
		d.Offsets = []uint32{0}
	}
	old := d.slots
	d.slots = make([]uint64, max(16, 2*len(old)))
	mask := uint64(len(d.slots) - 1)
	for _, slot := range old {
		at := slot >> 32 & mask
		for slot != 0 && d.slots[at] != 0 {
			at = (at + 1) & mask
		}
		d.slots[at] |= slot
	}
}
