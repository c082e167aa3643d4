package table

import (
	"bytes"
	"errors"
	"sync/atomic"
)

const (
	// rowsPerCharge is how often a scanner's rows are paid for, with a look at the context.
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
	stretch
	start   int64 // of its first record
	end     int64 // of its last record
	worker  *worker
	err     error
	charged int64 // besides its place in the columns

	rows        int
	lastRow     [2]int64  // the start and the end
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

	addNumber func(*segment, []byte)

	block          *block
	strictScanner  *strictScanner
	scanner        scanner // It holds what is loaded, for the other two as well.
	base           int64   // the offset in the text of the scanner's data
	longestOverlap int64   // that has been loaded and charged for

	checksSpans bool // it looks for quoted cells that have swallowed rows
	lineScanner scanner
}

// scanAll reads the chunks in parallel, each from its first line break, in the hope that this is not inside a quoted
// cell. Then it goes through them in order, and reads again any that did not start where the one before it ended.
func (r *reader) scanAll(modes []mode) ([]*chunk, error) {
	if err := r.makeSpace(modes); err != nil {
		return nil, err
	}
	chunks := make([]*chunk, len(r.stretches))
	for i, s := range r.stretches {
		chunks[i] = &chunk{stretch: s, start: s.from}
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
		mayHaveStartedWrongly := i > 0 && errors.Is(c.err, errDeclined)
		if c.err != nil && !mayHaveStartedWrongly {
			failed.Store(true)
		}
	})

	end := int64(r.layout.start)
	for _, c := range chunks {
		if c.start != end || errors.Is(c.err, errSkipped) {
			r.budget.Refund(c.charged)
			*c = chunk{stretch: c.stretch, start: end}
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
	w := &worker{
		reader:       r,
		modes:        modes,
		bytesPerRow:  bytesPerRow(modes),
		dictionaries: make([]interner, len(modes)),
		addNumber:    (*segment).addNumber,
		block:        &block{syntax: r.syntax, width: len(modes)},
		scanner:      scanner{syntax: r.syntax},
		checksSpans:  r.options.Quote == nil && len(modes) > 1,
		lineScanner:  scanner{syntax: r.syntax, final: true, singleLine: true},
	}
	if r.strict {
		w.addNumber = (*segment).addNumberAsPandas
		w.strictScanner = newStrictScanner(r.syntax.delimiter)
	}
	return w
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
	if err := w.makeSegments(c); err != nil {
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
			return w.rowTooLong(c.end)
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
	return w.charge(c)
}

func (r *reader) rowTooLong(start int64) error {
	if r.strict {
		return errDeclined
	}
	line := r.lineNumbers(start)[0]
	return errorf("the row on line %d is longer than %d MiB: is a quote left open?", line, maxRecord>>20)
}

// chargeOverlap pays for the scanner's buffers as they grow to hold a long record.
func (w *worker) chargeOverlap(overlap int64) error {
	const copies = 2 // as it is written, and unescaped
	growth := max(overlap-w.longestOverlap, 0)
	w.longestOverlap += growth
	return w.budget.Take(copies * growth)
}

// makeSegments pays for a chunk's segments, and gives each its place in a column.
func (w *worker) makeSegments(c *chunk) error {
	c.charged = int64(len(w.modes)) * segmentOverhead
	if err := w.budget.Take(c.charged); err != nil {
		return err
	}
	c.worker = w
	c.segments = make([]segment, len(w.modes))
	for i := range c.segments {
		c.segments[i].codes = placeOf(c.stretch, w.space[i].codes)
		c.segments[i].numbers = placeOf(c.stretch, w.space[i].numbers)
	}
	return nil
}

// charge pays for all that a chunk holds outside its place in the columns, and for what the dictionaries have gained.
func (w *worker) charge(c *chunk) error {
	ofChunk := int64(len(c.segments)) * segmentOverhead
	for i := range c.segments {
		ofChunk += 4 * int64(cap(c.segments[i].missingRows))
	}
	if c.rows > c.capacity {
		ofChunk += 2 * int64(c.rows) * w.bytesPerRow // Its segments have moved out, and grow by doubling.
	}
	ofWorker := 2 * totalSize(w.dictionaries) // The table gets a copy.

	gained := ofChunk - c.charged + ofWorker - w.charged
	c.charged = ofChunk
	w.charged = ofWorker
	return w.spend(gained)
}
