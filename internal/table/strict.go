package table

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// errDeclined means that only pandas' own parser can say what pandas makes of the file.
var errDeclined = errors.New("the file is not plain enough")

// ReadAsPandas reads a file as pandas.read_csv does with its defaults and the delimiter, or declines to. It guesses
// nothing and forgives nothing.
//
// The table has no columns unless the file is UTF-8, follows RFC 4180 and has rows of one width. A column has no type
// unless all of its values are certain. Otherwise it is an Integer, a Float with NaN for what is missing, a Boolean,
// or a Text whose entries each end in a NUL. Of the budget, only the table's size is left spent.
func ReadAsPandas(
	ctx context.Context, content io.ReaderAt, size int64, delimiter byte, budget *Budget,
) (_ *Table, err error) {
	defer recoverPanic(&err)
	return readAsPandas(ctx, source{ReaderAt: content, size: size}, delimiter, budget, defaultChunkSize)
}

func readAsPandas(ctx context.Context, raw source, delimiter byte, budget *Budget, chunkSize int) (*Table, error) {
	r := &strictReader{ctx: ctx, delimiter: delimiter, budget: budget.remainder(), table: new(Table)}
	err := r.read(raw, chunkSize)
	if errors.Is(err, errDeclined) {
		r.table = new(Table)
	} else if err != nil {
		return nil, err
	}
	return r.table, budget.Take(r.table.Size())
}

// A strictReader holds the state of one call of [ReadAsPandas].
type strictReader struct {
	ctx       context.Context
	delimiter byte
	budget    *Budget
	table     *Table
}

// A strictChunk is whole records, and what they hold.
type strictChunk struct {
	text     []byte
	rows     int
	worker   *strictWorker
	segments []strictSegment // one for each column
}

// A strictWorker scans chunks, one after another.
type strictWorker struct {
	scanner      *strictScanner
	dictionaries []interner // one for each column, which all of the worker's chunks share
	charged      int64      // for the dictionaries
}

func (r *strictReader) read(raw source, chunkSize int) error {
	if strings.IndexByte(usualDelimiters, r.delimiter) < 0 || raw.size > maxRows {
		return errDeclined
	}
	text, err := r.load(raw)
	if err != nil {
		return err
	}
	body, err := r.readHeader(text)
	if err != nil {
		return err
	}

	// Numbers are read as such. A column that turns out to hold more is read again, as text.
	chunks := splitAtRecords(body, chunkSize)
	modes := r.guessModes(body)
	for !allDone(modes) {
		if err := r.scanAll(chunks, modes); err != nil {
			return err
		}
		if err := r.gather(chunks, modes); err != nil {
			return err
		}
	}
	return nil
}

// load reads the whole file into memory, in parallel.
func (r *strictReader) load(raw source) ([]byte, error) {
	const blockSize = 1 << 20
	if err := r.budget.Take(raw.size); err != nil {
		return nil, err
	}
	text := make([]byte, raw.size)
	blocks := (len(text) + blockSize - 1) / blockSize
	failures := make([]error, blocks)
	inParallel(workersFor(blocks), blocks, func(_, i int) {
		failures[i] = r.ctx.Err()
		if failures[i] == nil {
			offset := int64(i) * blockSize
			_, failures[i] = raw.read(text[offset:], offset, blockSize)
		}
	})
	return text, firstError(failures)
}

// readHeader makes the columns, and returns the text below the header.
func (r *strictReader) readHeader(text []byte) (body []byte, err error) {
	text = bytes.TrimPrefix(text, []byte(byteOrderMark))
	if bytes.HasPrefix(text, []byte(byteOrderMark)) {
		return nil, errDeclined
	}
	scanner := newStrictScanner(r.delimiter)
	body, ok := scanner.record(text)
	header := text[:len(text)-len(body)]
	if !ok || len(scanner.cells) == 0 || len(scanner.cells) > maxColumns || !isPlainText(header) {
		return nil, errDeclined
	}
	for _, name := range scanner.cells {
		r.table.Columns = append(r.table.Columns, &Column{Name: string(name)})
	}
	return body, nil
}

// isPlainText is true of UTF-8 that has no NUL, which pandas would take for the end of a cell.
func isPlainText(text []byte) bool { return utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 }

// splitAtRecords cuts at line ends that follow an even number of quotes. In any file that is not declined, those
// are the ends of records.
func splitAtRecords(text []byte, size int) []*strictChunk {
	var chunks []*strictChunk
	for len(text) > 0 {
		end := endOfLine(text, min(size-1, len(text)))
		quotes := bytes.Count(text[:end], []byte{'"'})
		for quotes%2 != 0 && end < len(text) {
			next := endOfLine(text, end)
			quotes += bytes.Count(text[end:next], []byte{'"'})
			end = next
		}
		chunks = append(chunks, &strictChunk{text: text[:end]})
		text = text[end:]
	}
	return chunks
}

// endOfLine returns the offset after the next line feed, or the end of the text.
func endOfLine(text []byte, from int) int {
	distance := bytes.IndexByte(text[from:], '\n')
	if distance < 0 {
		return len(text)
	}
	return from + distance + 1
}

// guessModes only saves a pass. The result is the same whatever it says.
func (r *strictReader) guessModes(text []byte) []mode {
	const rowsTried = 20
	width := len(r.table.Columns)
	modes := slices.Repeat([]mode{asNumbers}, width)
	trials := make([]strictSegment, width)
	scanner := newStrictScanner(r.delimiter)
	for range rowsTried {
		rest, ok := scanner.record(text)
		if !ok {
			break
		}
		text = rest
		for i, cell := range firstN(scanner.cells, width) {
			trials[i].addNumber(cell)
			if trials[i].failed {
				modes[i] = asText
			}
		}
	}
	return modes
}

// scanAll scans the chunks in parallel, and stops at the first that fails.
func (r *strictReader) scanAll(chunks []*strictChunk, modes []mode) error {
	workers := make([]*strictWorker, workersFor(len(chunks)))
	for i := range workers {
		workers[i] = &strictWorker{scanner: newStrictScanner(r.delimiter), dictionaries: make([]interner, len(modes))}
	}
	ctx, fail := context.WithCancelCause(r.ctx)
	defer fail(nil)
	inParallel(len(workers), len(chunks), func(w, i int) {
		if ctx.Err() != nil {
			return
		}
		if err := workers[w].scan(chunks[i], modes, r.budget); err != nil {
			fail(err)
		}
	})
	if err := context.Cause(ctx); err != nil {
		return err
	}

	r.table.Rows = 0
	for _, c := range chunks {
		r.table.Rows += c.rows
	}
	if r.table.Rows == 0 {
		return errDeclined
	}
	return nil
}

func (w *strictWorker) scan(c *strictChunk, modes []mode, budget *Budget) error {
	if !isPlainText(c.text) {
		return errDeclined
	}
	if err := w.allocate(c, modes, budget); err != nil {
		return err
	}
	for text := c.text; len(text) > 0; {
		rest, ok := w.scanner.record(text)
		text = rest
		cells := w.scanner.cells
		if ok && len(cells) == 0 {
			continue
		}
		if !ok || len(cells) != len(modes) {
			return errDeclined
		}
		for i, cell := range cells {
			segment := &c.segments[i]
			if modes[i] == asText {
				segment.codes = append(segment.codes, w.dictionaries[i].intern(cell))
			} else if modes[i] == asNumbers && !segment.failed {
				segment.addNumber(cell)
			}
		}
		c.rows++
	}

	held := 3 * totalSize(w.dictionaries) // The table gets a copy, and each grows by doubling.
	gained := held - w.charged
	w.charged = held
	return budget.Take(gained)
}

// allocate pays for a chunk's segments and makes them, with space for as many rows as it can have.
func (w *strictWorker) allocate(c *strictChunk, modes []mode, budget *Budget) error {
	const bytesPerCell = 2 * 8 // a number in the chunk, and another in the table
	width := len(modes)
	maxRows := min(bytes.Count(c.text, []byte{'\n'}), len(c.text)/width) + 1
	if err := budget.Take(int64(width) * (segmentOverhead + bytesPerCell*int64(maxRows))); err != nil {
		return err
	}
	c.rows = 0
	c.worker = w
	c.segments = make([]strictSegment, width)
	for i, m := range modes {
		switch m {
		case asText:
			c.segments[i].codes = make([]int32, 0, maxRows)
		case asNumbers:
			c.segments[i].numbers = make([]uint64, 0, maxRows)
		}
	}
	return nil
}
