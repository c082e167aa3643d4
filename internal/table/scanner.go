package table

import "bytes"

// syntax is what it takes to find the cells.
type syntax struct {
	delimiter     byte
	quote, escape int // -1 for none
	trim          bool
	stops         [256]bool // the bytes that end a bare cell
}

func newSyntax(delimiter byte, quote, escape int, trim bool) *syntax {
	s := &syntax{delimiter: delimiter, quote: quote, escape: escape, trim: trim}
	s.stops[delimiter], s.stops['\n'], s.stops['\r'] = true, true, true
	return s
}

// A scanner cuts text into records. It agrees with RFC 4180 on whatever that allows.
type scanner struct {
	*syntax
	data  []byte
	final bool // nothing follows data
	at    int

	cells  [][]byte // of the last record; they are views of data or of spare
	spare  []byte
	stray  bool // it had a quote out of place, which was kept as text
	quoted int  // how many of its cells were
	padded bool // some cell has been trimmed
}

func (s *scanner) blank(b byte) bool { return (b == ' ' || b == '\t') && b != s.delimiter }

// next reads a record. It is false at the end, or if more data is needed to be sure.
func (s *scanner) next() bool {
	data, i, stops := s.data, s.at, &s.stops
	if i >= len(data) {
		return false
	}
	s.cells, s.spare, s.stray, s.quoted = s.cells[:0], s.spare[:0], false, 0
	for slips := 0; ; { // each may have cost a look at the whole line
		for s.trim && i < len(data) && data[i] <= ' ' && s.blank(data[i]) {
			i, s.padded = i+1, true
		}
		cell, end := []byte(nil), bare
		if i < len(data) && int(data[i]) == s.quote && slips < 8 {
			if cell, end = s.quotation(i + 1); end == unsure {
				return false
			} else if end == bare {
				slips++
			}
		}
		if end == bare {
			start := i
			for i < len(data) && !stops[data[i]] {
				i++
			}
			for cell = data[start:i]; s.trim && len(cell) > 0 && cell[len(cell)-1] <= ' ' && s.blank(cell[len(cell)-1]); {
				cell, s.padded = cell[:len(cell)-1], true
			}
		} else {
			i, s.quoted = end, s.quoted+1
		}
		if len(s.cells) <= maxColumns {
			s.cells = append(s.cells, cell)
		}
		switch {
		case i < len(data) && data[i] == s.delimiter:
			i++
			continue
		case i+1 >= len(data) && !s.final:
			return false
		case i+1 < len(data) && data[i] == '\r' && data[i+1] == '\n':
			i++
		}
		s.at = min(i+1, len(data))
		return true
	}
}

// What quotation returns in place of an end.
const bare, unsure = -1, -2

// quotation reads a cell from just after its opening quote. A quote that neither ends
// the cell nor is escaped is kept. A cell with such a quote may not span lines, or one
// slip would swallow the rows after it: then the opening quote was only text too.
func (s *scanner) quotation(start int) (cell []byte, end int) {
	data, quote := s.data, byte(s.quote)
	from, mark, stray := start, len(s.spare), false
	for i, oneLine := start, start; ; {
		n := bytes.IndexByte(data[i:], quote)
		if n < 0 {
			break
		}
		next := i + n
		for s.escape >= 0 && i < next {
			if int(data[i]) == s.escape && (data[i+1] == quote || int(data[i+1]) == s.escape) {
				s.spare, from = append(s.spare, data[from:i]...), i+1
				i++
			}
			i++
		}
		if i > next { // that quote was escaped
			continue
		}
		i = next
		after := i + 1
		for after < len(data) && s.blank(data[after]) {
			after++
		}
		closes := after == len(data) || s.stops[data[after]]
		switch {
		case after == len(data) && !s.final:
			return nil, unsure
		case i+1 < len(data) && data[i+1] == quote:
			s.spare, from = append(s.spare, data[from:i+1]...), i+2
			i += 2
		case (stray || !closes) && bytes.ContainsAny(data[oneLine:i], "\r\n"):
			s.spare, s.stray = s.spare[:mark], true
			return nil, bare
		case !closes:
			stray, oneLine, i = true, i, i+1
		case from == start:
			s.stray = s.stray || stray
			return data[start:i], after
		default:
			s.spare, s.stray = append(s.spare, data[from:i]...), s.stray || stray
			return s.spare[mark:], after
		}
	}
	if !s.final && (!stray || !bytes.ContainsAny(data[start:], "\r\n")) {
		return nil, unsure
	}
	s.spare, s.stray = s.spare[:mark], true
	return nil, bare
}

// empty is true of a blank row, and of one of bare separators.
func (s *scanner) empty() bool {
	for _, cell := range s.cells {
		if len(cell) > 0 {
			return false
		}
	}
	return len(s.cells) > 1 || s.quoted == 0
}
