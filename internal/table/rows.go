package table

import "unicode/utf8"

// scanLoaded reads records up to the chunk's limit, or for as long as what is loaded has whole ones.
func (w *worker) scanLoaded(c *chunk) error {
	s := &w.scanner
	from := s.offset
	for more := true; more && c.end < c.limit; {
		var err error
		more, err = w.scanBlock(c, min(c.end+blockSize, c.limit))
		if err != nil {
			return err
		}
	}
	scanned := s.data[from:s.offset]
	if w.strict && !isPlainText(scanned) {
		return errDeclined
	}
	if !w.strict && !utf8.Valid(scanned) {
		return errNotUTF8
	}
	return nil
}

// scanBlock reads records that start before a limit: all at once if they are regular, and else one by one. It returns
// false if it has run out of what is loaded.
func (w *worker) scanBlock(c *chunk, limit int64) (more bool, err error) {
	s := &w.scanner
	if w.block.split(firstN(s.data[s.offset:], int(limit-c.end))) {
		return true, w.addBlock(c)
	}
	scanRecord := w.scanRecord
	if w.strict {
		scanRecord = w.scanStrictRecord
	}
	for c.end < limit {
		more, err = scanRecord(c)
		if !more || err != nil {
			return false, err
		}
		c.end = w.position()
	}
	return true, nil
}

// addBlock adds the rows of the block, which starts at the chunk's end.
func (w *worker) addBlock(c *chunk) error {
	b := w.block
	for i, m := range w.modes {
		segment := &c.segments[i]
		if m == asText {
			segment.codes = b.addTexts(i, segment.codes, &w.dictionaries[i])
		} else if m != done {
			b.addNumbers(i, segment, w.addNumber)
		}
	}
	c.rows += b.rows
	c.lastRow = [2]int64{c.end + int64(b.lastRowStart()), c.end + int64(b.size)}
	w.scanner.offset += b.size
	w.scanner.quirks.endsInLF = true
	c.end = w.position()
	return w.charge(c)
}

// scanRecord adds the record at the chunk's end. It returns false if that is not all loaded.
func (w *worker) scanRecord(c *chunk) (bool, error) {
	s := &w.scanner
	if !s.next() {
		return false, nil
	}
	if s.quotedCells > 0 && w.checksSpans {
		w.checkSpan(c, int(c.end-w.base))
	}
	cells := s.cells
	if len(cells[0]) == 0 && s.isEmpty() {
		s.quirks.addEmptyRow(len(cells), len(w.modes))
		return true, nil
	}
	if s.strayQuote {
		c.strayQuotes.add(c.end)
		// Such a record may have cost a search through all that is loaded.
		if err := w.ctx.Err(); err != nil {
			return false, err
		}
	}
	if len(cells) != len(w.modes) && w.layout.isRagged(cells) {
		c.ragged.add(c.end)
		if w.options.BadRows == skipBadRows {
			return true, nil
		}
	}
	return true, w.addCells(c, cells)
}

// addCells adds the row at the chunk's end, and fills it up with empty cells if it is short.
func (w *worker) addCells(c *chunk, cells [][]byte) error {
	for i, m := range w.modes {
		var cell []byte
		if i < len(cells) {
			cell = cells[i]
		}
		segment := &c.segments[i]
		if m == asText {
			segment.codes = append(segment.codes, w.dictionaries[i].intern(cell))
		} else if m != done && !segment.failed {
			w.addNumber(segment, cell)
		}
	}
	c.rows++
	c.lastRow = [2]int64{c.end, w.position()}
	if c.rows%rowsPerCharge == 0 {
		return w.charge(c)
	}
	return nil
}

// isRagged reports whether a record has the wrong width, leaving aside the separators that may end a line.
func (l *layout) isRagged(cells [][]byte) bool {
	if len(cells) < l.width || len(cells) > l.width+l.trailing {
		return true
	}
	for _, cell := range cells[l.width:] {
		if len(cell) > 0 {
			return true
		}
	}
	return false
}
