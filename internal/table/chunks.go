package table

import (
	"bytes"
	"errors"
	"sync/atomic"
	"unicode/utf8"
)

const (
	// rowsPerCharge is how often a worker pays for its rows and looks at the context.
	rowsPerCharge = 64
	// segmentOverhead is roughly the bytes that a column takes in each chunk, besides its values.
	segmentOverhead = 128
	// firstOverlap is how far past its limit a chunk is loaded at first, for the record that crosses the limit.
	firstOverlap = 4096
	// noOffset is the start of a chunk that lies wholly inside one line.
	noOffset = -1
)

// errSkipped marks a chunk that was not read ahead, because another had already failed.
var errSkipped = errors.New("the chunk was skipped")

// A chunk is the records that start in one stretch of the text.
type chunk struct {
	start  int64 // of its first record
	limit  int64 // no record of its starts here or later
	end    int64 // of its last record
	worker *worker
	err    error

	rows        int
	segments    []segment // one for each column
	ragged      badRows   // those of the wrong width
	strayQuotes badRows
	splitSpans  badRows // where a quoted cell would have swallowed rows
	keptSpans   badRows // where one may have
	quirks      quirks
}

// A worker scans chunks, one after another.
type worker struct {
	*reader
	modes        []mode
	bytesPerRow  int64
	dictionaries []interner // one for each column, which all of the worker's chunks share
	charged      int64      // for the dictionaries

	scanner        scanner
	base           int64 // the offset in the text of the scanner's data
	longestOverlap int64 // that has been loaded and charged for

	checksSpans bool // it looks for quoted cells that have swallowed rows
	lineEnd     byte
	lineScanner scanner
}

// scanAll reads the chunks in parallel, each from its first line break, in the hope that this is not inside a quoted
// cell. Then it goes through them in order, and reads again any that did not start where the one before it ended.
func (r *reader) scanAll(modes []mode) ([]*chunk, error) {
	var chunks []*chunk
	for start := int64(r.layout.start); start < r.text.size; start += r.chunkSize {
		chunks = append(chunks, &chunk{start: start, limit: min(start+r.chunkSize, r.text.size)})
	}
	workers := make([]*worker, workersFor(len(chunks)))
	for i := range workers {
		workers[i] = r.newWorker(modes)
	}

	var failed atomic.Bool
	inParallel(len(workers), len(chunks), func(w, i int) {
		c := chunks[i]
		switch {
		case failed.Load():
			c.err = errSkipped
		case i == 0:
			c.err = workers[w].scanFromStart(c)
		default:
			c.err = workers[w].scanFromLineBreak(c)
		}
		if c.err != nil {
			failed.Store(true)
		}
	})

	end := int64(r.layout.start)
	for _, c := range chunks {
		if c.start != end || errors.Is(c.err, errSkipped) {
			r.budget.Refund(int64(c.rows) * workers[0].bytesPerRow)
			*c = chunk{start: end, limit: c.limit}
			c.err = workers[0].scanFromStart(c)
		}
		if c.err != nil {
			return nil, c.err
		}
		end = c.end
	}
	return chunks, nil
}

func (r *reader) newWorker(modes []mode) *worker {
	return &worker{
		reader:       r,
		modes:        modes,
		bytesPerRow:  bytesPerRow(modes),
		dictionaries: make([]interner, len(modes)),
		scanner:      scanner{syntax: r.syntax},
		checksSpans:  r.options.Quote == nil && len(modes) > 1,
		lineEnd:      r.table.Dialect.lineEnd(),
		lineScanner:  scanner{syntax: r.syntax, final: true, singleLine: true},
	}
}

// scanFromStart scans a chunk whose start is known to be that of a record.
func (w *worker) scanFromStart(c *chunk) error {
	if err := w.load(c.start, c.limit, firstOverlap); err != nil {
		return err
	}
	return w.scan(c)
}

// scanFromLineBreak moves a chunk's start to the start of a line, and scans it from there.
func (w *worker) scanFromLineBreak(c *chunk) error {
	// The byte before the chunk tells whether the chunk itself starts a line.
	if err := w.load(c.start-1, c.limit, firstOverlap); err != nil {
		return err
	}
	s := &w.scanner
	at := bytes.IndexAny(s.data, lineEnds)
	if at < 0 || w.base+int64(at) >= c.limit {
		c.start = noOffset
		return nil
	}
	s.offset = at + 1
	if bytes.HasPrefix(s.data[at:], []byte("\r\n")) {
		s.offset++
	}
	c.start = w.position()
	return w.scan(c)
}

// load gives the scanner the text from an offset to some way past the limit.
func (w *worker) load(from, limit, overlap int64) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	s := &w.scanner
	data, err := w.text.read(s.data, from, max(limit-from, 0)+overlap)
	if err != nil {
		return err
	}
	w.base = from
	s.data = data
	s.offset = 0
	s.final = from+int64(len(data)) == w.text.size
	return nil
}

// position returns the offset in the text of the scanner's next record.
func (w *worker) position() int64 { return w.base + int64(w.scanner.offset) }

// scan reads a chunk's records from the scanner, and loads more for a last record that reaches far past the limit.
func (w *worker) scan(c *chunk) error {
	capacity := w.likelyRows(c)
	if err := w.allocate(c, capacity); err != nil {
		return err
	}
	c.end = c.start
	w.scanner.quirks = quirks{}
	overlap := int64(firstOverlap)
	for {
		if err := w.scanLoaded(c); err != nil {
			return err
		}
		if c.end >= c.limit {
			break
		}
		if len(w.scanner.data)-w.scanner.offset > maxRecord {
			line := w.lineNumbers(c.end)[0]
			return errorf("the row on line %d is longer than %d MiB: is a quote left open?", line, maxRecord>>20)
		}
		overlap = min(overlap*16, maxRecord+int64(len(lineEnds)))
		if err := w.chargeOverlap(overlap); err != nil {
			return err
		}
		if err := w.load(c.end, c.limit, overlap); err != nil {
			return err
		}
	}
	c.quirks = w.scanner.quirks

	// The rows have paid for their own space. What blank lines have left unused stays charged.
	w.budget.Refund(w.segmentBytes(min(c.rows, capacity)))
	return w.charge(c.rows % rowsPerCharge)
}

// segmentBytes is what some rows take in a chunk, without their copy in the table.
func (w *worker) segmentBytes(rows int) int64 { return int64(rows) * w.bytesPerRow / 2 }

// chargeOverlap pays for the scanner's buffers as they grow to hold a long record.
func (w *worker) chargeOverlap(overlap int64) error {
	const copies = 2 // as it is written, and unescaped
	growth := max(overlap-w.longestOverlap, 0)
	w.longestOverlap += growth
	return w.budget.Take(copies * growth)
}

// scanLoaded reads records up to the chunk's limit, or for as long as the scanner has whole ones.
func (w *worker) scanLoaded(c *chunk) error {
	s := &w.scanner
	from := s.offset
	for c.end < c.limit && s.next() {
		if s.quotedCells > 0 && w.checksSpans {
			w.checkSpan(c, int(c.end-w.base))
		}
		if err := w.addRecord(c); err != nil {
			return err
		}
		c.end = w.position()
	}
	if !utf8.Valid(s.data[from:s.offset]) {
		return errNotUTF8
	}
	return nil
}

// likelyRows estimates a chunk's rows from the text that has been loaded.
func (w *worker) likelyRows(c *chunk) int {
	if c.start >= c.limit {
		return 0
	}
	data := w.scanner.data
	return min(bytes.Count(data, []byte{w.lineEnd}), len(data)/len(w.modes)) + 1
}

// allocate pays for a chunk's segments and makes them, with space for some rows.
func (w *worker) allocate(c *chunk, rows int) error {
	width := len(w.modes)
	if err := w.budget.Take(int64(width)*segmentOverhead + w.segmentBytes(rows)); err != nil {
		return err
	}
	c.worker = w
	c.segments = make([]segment, width)
	for i, m := range w.modes {
		switch m {
		case asText:
			c.segments[i].codes = make([]int32, 0, rows)
		case asNumbers, asIntegers:
			c.segments[i].numbers = make([]uint64, 0, rows)
		}
	}
	return nil
}

// charge pays for some rows, and for what the dictionaries have gained.
func (w *worker) charge(rows int) error {
	held := 2 * totalSize(w.dictionaries) // The table gets a copy.
	gained := held - w.charged
	w.charged = held
	return w.spend(int64(rows)*w.bytesPerRow + gained)
}

// addRecord adds the scanner's last record, which starts at the chunk's end.
func (w *worker) addRecord(c *chunk) error {
	s := &w.scanner
	cells := s.cells
	if len(cells[0]) == 0 && s.isEmpty() {
		s.quirks.addEmptyRow(len(cells), len(w.modes))
		return nil
	}
	if s.strayQuote {
		c.strayQuotes.add(c.end)
		// Such a record may have cost a search through all that is loaded.
		if err := w.ctx.Err(); err != nil {
			return err
		}
	}
	if len(cells) != len(w.modes) && w.layout.isRagged(cells) {
		c.ragged.add(c.end)
		if w.options.BadRows == skipBadRows {
			return nil
		}
	}

	for i, m := range w.modes {
		var cell []byte
		if i < len(cells) {
			cell = cells[i]
		}
		segment := &c.segments[i]
		if m == asText {
			segment.codes = append(segment.codes, w.dictionaries[i].intern(cell))
		} else if m != done {
			segment.addNumber(cell)
		}
	}
	c.rows++
	if c.rows%rowsPerCharge == 0 {
		return w.charge(rowsPerCharge)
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
