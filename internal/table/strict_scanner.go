package table

import "bytes"

// A strictScanner cuts text into records, and refuses whatever RFC 4180 does not allow.
type strictScanner struct {
	delimiter byte
	endsCell  [256]bool // the bytes that end a cell that is not quoted, or have no place in one

	cells     [][]byte // of the last record; they are views of its text or of unescaped
	unescaped []byte
}

func newStrictScanner(delimiter byte) *strictScanner {
	s := &strictScanner{delimiter: delimiter}
	for _, b := range []byte{delimiter, '\n', '\r', '"'} {
		s.endsCell[b] = true
	}
	return s
}

// record reads the cells of a text's first record, and returns the text after it. An empty line has no cells.
// If it refuses the record, the rest is empty only if more text might have mended it.
func (s *strictScanner) record(text []byte) (rest []byte, ok bool) {
	s.cells = s.cells[:0]
	s.unescaped = s.unescaped[:0]
	if len(text) == 0 {
		return nil, false
	}
	switch text[0] {
	case s.delimiter: // This comes first, since it may be a tab.
	case ' ', '\t':
		return text, false // pandas has rules of its own for a line that starts with a space.
	case '\n', '\r':
		return cutLineEnd(text)
	}

	endsCell := &s.endsCell
	for start := 0; len(s.cells) <= maxColumns; {
		end := start
		for end < len(text) && !endsCell[text[end]] {
			end++
		}
		cell := text[start:end]
		if end == start && end < len(text) && text[end] == '"' {
			cell, end, ok = s.quotedCell(text, start+1)
			if !ok {
				return nil, false
			}
		}
		s.cells = append(s.cells, cell)
		if end == len(text) || text[end] != s.delimiter {
			return cutLineEnd(text[end:])
		}
		start = end + 1
	}
	return text, false
}

// cutLineEnd returns false unless the text is empty, or starts with LF or CR LF.
func cutLineEnd(text []byte) (rest []byte, ok bool) {
	switch {
	case len(text) == 0:
		return nil, true
	case text[0] == '\n':
		return text[1:], true
	case len(text) > 1 && text[0] == '\r' && text[1] == '\n':
		return text[2:], true
	default:
		return text[1:], false
	}
}

// quotedCell reads a cell from just after its opening quote, and returns the offset after its closing quote.
func (s *strictScanner) quotedCell(text []byte, start int) (cell []byte, end int, ok bool) {
	cellStart := len(s.unescaped)
	for from := start; ; {
		distance := bytes.IndexByte(text[from:], '"')
		if distance < 0 {
			return nil, 0, false
		}
		quote := from + distance
		end = quote + 1
		switch {
		case end < len(text) && text[end] == '"': // a doubled quote
			s.unescaped = append(s.unescaped, text[from:end]...)
			from = end + 1
		case from == start:
			return text[start:quote], end, true
		default:
			s.unescaped = append(s.unescaped, text[from:quote]...)
			return s.unescaped[cellStart:], end, true
		}
	}
}
