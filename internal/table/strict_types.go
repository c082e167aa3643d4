package table

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strconv"
	"sync"
)

// This file follows parsers.pyx and tokenizer.c in pandas 2.3.

// pandasNaN has the bits of numpy.nan, which Go's NaN does not.
const pandasNaN = 0x7ff8 << 48

func missingToPandas(cell []byte) bool {
	switch string(cell) {
	case "", "NA", "N/A", "n/a", "<NA>", "#NA", "#N/A", "#N/A N/A", "NULL", "null", "None",
		"NaN", "-NaN", "nan", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN":
		return true
	}
	return false
}

// A part is one stretch of one column.
type part struct {
	codes []int32 // in its worker's dictionary

	numbers []uint64
	float   bool
	failed  bool
	// It has an integer whose value as a float depends on whether pandas parses it as one,
	// or converts it: that varies with the rows around it.
	delicate bool
}

// addNumber takes a number with no spaces around it.
func (p *part) addNumber(cell []byte) {
	digits, negative := cell, false
	if len(cell) > 1 && (cell[0] == '-' || cell[0] == '+') {
		digits, negative = cell[1:], cell[0] == '-'
	}
	n, count := int64(0), 0
	for ; count < len(digits) && digits[count]-'0' <= 9; count++ {
		n = n*10 + int64(digits[count]-'0')
	}
	switch {
	case count > 18:
		p.failed = true
	case count == len(digits) && count > 0:
		if p.delicate = p.delicate || count > 15 || negative && n == 0; negative {
			n = -n
		}
		if p.float {
			p.numbers = append(p.numbers, math.Float64bits(float64(n)))
		} else {
			p.numbers = append(p.numbers, uint64(n))
		}
	default:
		f, ok := parseAsPandas(digits)
		if negative {
			f = -f
		}
		bits := math.Float64bits(f)
		if !ok {
			bits, p.failed = pandasNaN, p.failed || !missingToPandas(cell)
		}
		p.widen()
		p.numbers = append(p.numbers, bits)
	}
}

func (p *part) widen() {
	if !p.float {
		for i, n := range p.numbers {
			p.numbers[i] = math.Float64bits(float64(int64(n)))
		}
		p.float = true
	}
}

var exactPowers = sync.OnceValue(func() (powers *[309]float64) {
	powers = new([309]float64)
	for i := range powers {
		powers[i], _ = strconv.ParseFloat("1e"+strconv.Itoa(i), 64)
	}
	return powers
})

// parseAsPandas is pandas' precise_xstrtod after the sign. That is not always the nearest float.
func parseAsPandas(text []byte) (number float64, ok bool) {
	const kept = 17
	i, digits, exponent, point := 0, 0, 0, false
	for ; i < len(text); i++ {
		if digit := text[i] - '0'; digit > 9 {
			if text[i] != '.' || point {
				break
			}
			point = true
		} else if digits < kept {
			number, digits = float64(number*10)+float64(digit), digits+1 // the conversion rules out a fused multiply-add
			if point {
				exponent--
			}
		} else if !point {
			exponent++
		}
	}
	if i < len(text) {
		if text[i]|0x20 != 'e' || len(text)-i > 5 {
			return 0, false
		}
		written, err := strconv.Atoi(string(text[i+1:]))
		if exponent += written; err != nil {
			return 0, false
		}
	}
	switch {
	case digits == 0 || exponent > 308 || exponent < -308:
		return 0, false
	case exponent > 0:
		number *= exactPowers()[exponent]
	default:
		number /= exactPowers()[-exponent]
	}
	return number, !math.IsInf(number, 0)
}

// gather joins the parts of each column, and sets the modes for another pass.
func (r *strictReader) gather(stretches []*stretch, modes []mode) error {
	inParallel(workersFor(len(stretches)), len(modes), func(_, i int) {
		switch c := r.table.Columns[i]; {
		case modes[i] == done || r.ctx.Err() != nil:
		case modes[i] == coded:
			modes[i] = done
			r.gatherText(c, stretches, i)
		case slices.ContainsFunc(stretches, func(s *stretch) bool { return s.parts[i].failed }):
			modes[i] = coded
		default:
			modes[i] = done
			r.gatherNumbers(c, stretches, i)
		}
	})
	return r.ctx.Err()
}

func (r *strictReader) gatherNumbers(c *Column, stretches []*stretch, i int) {
	float := slices.ContainsFunc(stretches, func(s *stretch) bool { return s.parts[i].float })
	if float && slices.ContainsFunc(stretches, func(s *stretch) bool { return s.parts[i].delicate }) {
		return
	}
	c.Type, c.Numbers = Integer, make([]uint64, 0, r.table.Rows)
	for _, s := range stretches {
		if float {
			c.Type = Float
			s.parts[i].widen()
		}
		c.Numbers = append(c.Numbers, s.parts[i].numbers...)
	}
}

// A reading is what an entry means for the type of its column.
type reading byte

const (
	ambiguous reading = iota // pandas may take it for a number
	words                    // it makes the rows that are parsed with it text
	truth
	falsehood
	huge // it sends pandas down its paths for integers that overflow
)

var (
	mayBeNumber = regexp.MustCompile(`^[\s\v]*[-+]?([\d.]*([eE][-+]?\d*)?|(?i:inf|infinity))[\s\v]*$`)
	mayOverflow = regexp.MustCompile(`^[\s\v]*[-+]?\d{19}`)
)

func readingOf(entry []byte) reading {
	switch {
	case len(entry) >= 19 && entry[0] <= '9' && mayOverflow.Match(entry):
		return huge
	case len(entry) == 4 && bytes.EqualFold(entry, []byte("true")):
		return truth
	case len(entry) == 5 && bytes.EqualFold(entry, []byte("false")):
		return falsehood
	}
	return ambiguous
}

// blockRows is how many rows pandas infers a type from at a time.
func blockRows(width int) int {
	rows := 1
	for rows*2 < 1<<20/width {
		rows *= 2
	}
	return rows
}

// gatherText leaves the column without a type unless it is all booleans, or each of
// pandas' blocks has a cell that can only be text.
func (r *strictReader) gatherText(c *Column, stretches []*stretch, i int) {
	var all interner
	known := map[*strictWorker][]int32{} // 2 more than each entry's new code
	codes := make([]int32, 0, r.table.Rows)
	var ended []byte
	for _, s := range stretches {
		own := &s.worker.dictionaries[i]
		if known[s.worker] == nil {
			known[s.worker] = make([]int32, own.Len())
		}
		renumbered := known[s.worker]
		for _, code := range s.parts[i].codes {
			if renumbered[code] == 0 {
				if renumbered[code] = 1; !missingToPandas(own.Entry(code)) {
					ended = append(append(ended[:0], own.Entry(code)...), 0)
					renumbered[code] = 2 + all.intern(ended)
				}
			}
			codes = append(codes, renumbered[code]-2)
		}
		if r.ctx.Err() != nil || len(all.Bytes) > math.MaxInt32 {
			return
		}
	}
	entry := func(code int32) []byte { return bytes.TrimSuffix(all.Entry(code), []byte{0}) }
	readings := make([]reading, all.Len())
	for code := range readings {
		if readings[code] = readingOf(entry(int32(code))); readings[code] == huge {
			return
		}
	}
	if !slices.Contains(readings, ambiguous) && !slices.Contains(codes, -1) {
		c.Type, c.Numbers = Boolean, make([]uint64, len(codes))
		for row, code := range codes {
			if readings[code] == truth {
				c.Numbers[row] = 1
			}
		}
		return
	}
	looked := make([]bool, len(readings))
	isWords := func(code int32) bool {
		if code >= 0 && !looked[code] && readings[code] == ambiguous {
			if looked[code] = true; r.ctx.Err() == nil && !mayBeNumber.Match(entry(code)) {
				readings[code] = words
			}
		}
		return code >= 0 && readings[code] == words
	}
	for block := range slices.Chunk(codes, blockRows(len(r.table.Columns))) {
		if !slices.ContainsFunc(block, isWords) {
			return
		}
	}
	c.Type, c.Codes, c.Dictionary = Text, codes, all.Dictionary
}
