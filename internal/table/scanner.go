package table

import "bytes"

const (
	lineEnds = "\r\n"
	// noCharacter stands for a quote or an escape that a file does not have.
	noCharacter = -1
	// maxStrayQuotes is how many of a record's opening quotes may turn out to be text. Each can cost a look at the
	// whole line, so any more are taken for text at once.
	maxStrayQuotes = 8
)

// syntax is what it takes to find the cells in a text.
type syntax struct {
	delimiter byte
	quote     int // a byte, or noCharacter
	escape    int // a byte, or noCharacter
	trim      bool
	endsCell  [256]bool // the bytes that end a cell that is not quoted
}

func newSyntax(delimiter byte, quote, escape int, trim bool) *syntax {
	s := &syntax{delimiter: delimiter, quote: quote, escape: escape, trim: trim}
	s.endsCell[delimiter] = true
	s.endsCell['\n'] = true
	s.endsCell['\r'] = true
	return s
}

func (s *syntax) isBlank(b byte) bool {
	return b <= ' ' && (b == ' ' || b == '\t') && b != s.delimiter // The first test settles most bytes.
}

// skipBlanks returns the first offset from i on that is not blank.
func (s *syntax) skipBlanks(data []byte, i int) int {
	for i < len(data) && s.isBlank(data[i]) {
		i++
	}
	return i
}

// A scanner cuts text into records. It agrees with RFC 4180 on whatever that allows.
type scanner struct {
	*syntax
	data       []byte
	final      bool   // nothing follows data
	singleLine bool   // no cell may span lines
	offset     int    // of the next record
	quirks     quirks // of all the records so far

	// These describe the last record.
	cells       [][]byte // views of data or of unescaped
	unescaped   []byte   // holds the cells that differ from how they are written
	strayQuote  bool     // it had a quote out of place, which was kept as text
	quotedCells int
}

// next reads a record. It returns false at the end of the data, or if it takes more data to be sure of the record.
func (s *scanner) next() bool {
	data := s.data
	i := s.offset
	if i >= len(data) {
		return false
	}
	s.cells = s.cells[:0]
	s.unescaped = s.unescaped[:0]
	s.strayQuote = false
	s.quotedCells = 0

	endsCell := &s.endsCell
	strayQuotes := 0
	for {
		if s.trim && i < len(data) && s.isBlank(data[i]) {
			padding := i
			i = s.skipBlanks(data, i)
			s.quirks.addPadding(data[padding:i])
		}

		var cell []byte
		end := notQuoted
		if i < len(data) && int(data[i]) == s.quote && strayQuotes < maxStrayQuotes {
			cell, end = s.quotedCell(i + 1)
			switch end {
			case needMoreData:
				return false
			case notQuoted:
				strayQuotes++
			}
		}
		if end == notQuoted {
			end = i
			for end < len(data) && !endsCell[data[end]] {
				end++
			}
			cell = s.trimEnd(data[i:end])
		}
		if len(s.cells) <= maxColumns {
			s.cells = append(s.cells, cell)
		}

		if end == len(data) || data[end] != s.delimiter {
			return s.endRecord(end)
		}
		i = end + 1
	}
}

func (s *scanner) trimEnd(cell []byte) []byte {
	for s.trim && len(cell) > 0 && s.isBlank(cell[len(cell)-1]) {
		cell = cell[:len(cell)-1]
		s.quirks.padded = true
	}
	return cell
}

// endRecord moves past the line end at i. It returns false if the data stops too soon to tell CR from CR LF.
func (s *scanner) endRecord(i int) bool {
	next := i + 1
	if next >= len(s.data) {
		if s.final {
			s.offset = len(s.data)
			s.quirks.addLineEnd(s.data[i:])
		}
		return s.final
	}
	if s.data[i] == '\r' && s.data[next] == '\n' {
		next++
	}
	s.offset = next
	s.quirks.addLineEnd(s.data[i:next])
	return true
}

// What quotedCell returns in place of an offset.
const (
	notQuoted    = -1 // the opening quote is only text
	needMoreData = -2
)

// quotedCell reads a cell from just after its opening quote, and returns the offset of what follows the cell.
//
// A quote that neither ends the cell nor is escaped is kept as text. A cell with such a quote may not span lines, or
// one slip would swallow the rows after it. If it does, the opening quote was only text too.
func (s *scanner) quotedCell(start int) (cell []byte, end int) {
	data := s.data
	quote := byte(s.quote)
	cellStart := len(s.unescaped)
	copiedTo := start  // what comes before this is in s.unescaped
	checkedTo := start // what comes before this has no line end
	stray := false

	for i := start; ; {
		distance := bytes.IndexByte(data[i:], quote)
		if distance < 0 {
			break
		}
		at := i + distance
		if s.escape != noCharacter {
			copiedTo = s.undoEscapes(copiedTo, i, at)
			if copiedTo == at && at > i {
				i = at + 1 // This quote is escaped.
				continue
			}
		}

		after := s.skipBlanks(data, at+1)
		closes := after == len(data) || s.endsCell[data[after]]
		switch {
		case after == len(data) && !s.final:
			return nil, needMoreData
		case at+1 < len(data) && data[at+1] == quote: // a doubled quote
			s.unescaped = append(s.unescaped, data[copiedTo:at+1]...)
			i = at + 2
			copiedTo = i
		case (stray || !closes || s.singleLine) && bytes.ContainsAny(data[checkedTo:at], lineEnds):
			return s.abandonQuote(cellStart)
		case !closes:
			stray = true
			checkedTo = at
			i = at + 1
		default:
			s.strayQuote = s.strayQuote || stray
			s.quotedCells++
			if after > at+1 { // pandas keeps blanks that follow the quote.
				s.quirks.beyondPandas = true
			}
			if copiedTo == start {
				return data[start:at], after
			}
			s.unescaped = append(s.unescaped, data[copiedTo:at]...)
			return s.unescaped[cellStart:], after
		}
	}

	mayStillClose := !s.final && (!stray || !bytes.ContainsAny(data[start:], lineEnds))
	if mayStillClose {
		return nil, needMoreData
	}
	return s.abandonQuote(cellStart)
}

// undoEscapes drops the escape characters in data[from:quoteAt], by copying what lies between them. It takes and
// returns the offset up to which the cell has been copied, which is quoteAt if that quote is itself escaped.
func (s *scanner) undoEscapes(copiedTo, from, quoteAt int) int {
	data := s.data
	for i := from; i < quoteAt; i++ {
		next := int(data[i+1])
		if int(data[i]) == s.escape && (next == s.quote || next == s.escape) {
			s.unescaped = append(s.unescaped, data[copiedTo:i]...)
			i++
			copiedTo = i
		}
	}
	return copiedTo
}

// abandonQuote gives up on reading a cell as quoted.
func (s *scanner) abandonQuote(cellStart int) (cell []byte, end int) {
	s.unescaped = s.unescaped[:cellStart]
	s.strayQuote = true
	return nil, notQuoted
}

// isEmpty reports whether the last record is a blank line, or a row of bare separators.
func (s *scanner) isEmpty() bool {
	for _, cell := range s.cells {
		if len(cell) > 0 {
			return false
		}
	}
	return len(s.cells) > 1 || s.quotedCells == 0
}
