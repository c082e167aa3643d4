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

	rows         int
	segments     []segment // one for each column
	ragged       badRows   // those of the wrong width
	strayQuotes  badRows
	hasEmptyRows bool // it has a row of bare separators
	padded       bool // it has a cell with spaces around it
}

// A worker scans chunks, one after another.
type worker struct {
	*reader
	modes        []mode
	bytesPerRow  int64
	dictionaries []interner // one for each column, which all of the worker's chunks share
	charged      int64      // for the dictionaries

	scanner scanner
	base    int64 // the offset in the text of the scanner's data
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
	if err := w.allocate(c); err != nil {
		return err
	}
	c.end = c.start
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
		if err := w.load(c.end, c.limit, overlap); err != nil {
			return err
		}
	}
	c.padded = w.scanner.padded
	return w.charge(c.rows % rowsPerCharge)
}

// scanLoaded reads records up to the chunk's limit, or for as long as the scanner has whole ones.
func (w *worker) scanLoaded(c *chunk) error {
	s := &w.scanner
	from := s.offset
	for c.end < c.limit && s.next() {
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

// allocate makes a chunk's segments, with space for as many rows as it is likely to have.
func (w *worker) allocate(c *chunk) error {
	width := len(w.modes)
	rows := 0
	if c.start < c.limit {
		data := w.scanner.data
		rows = min(bytes.Count(data, []byte{'\n'}), len(data)/width) + 1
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
	return w.budget.Take(int64(width) * segmentOverhead)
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
		c.hasEmptyRows = c.hasEmptyRows || len(cells) > 1
		return nil
	}
	if s.strayQuote {
		c.strayQuotes.add(c.end)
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
