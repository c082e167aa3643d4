package table

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"unicode/utf8"
)

// maxReported is how many rows of each kind of trouble are named.
const maxReported = 10

// A mode is what a pass does with a column.
type mode byte

const (
	coded    mode = iota // keep its text
	numeric              // read plain numbers, and give up at anything else
	integral             // the same, and give up at a decimal point too
	done
)

// A chunk is the records that start in a stretch of the text.
type chunk struct {
	start, limit, end int64 // its records start from start and before limit, and reach to end
	worker            *worker
	err               error

	rows          int
	segments      []segment
	ragged        trouble
	stray         trouble
	empty, padded bool // it has a row of bare separators; a cell with padding
}

type trouble struct {
	count   int
	offsets []int64 // of the first few
}

func (t *trouble) add(offsets ...int64) {
	t.offsets = append(t.offsets, offsets[:min(len(offsets), maxReported-len(t.offsets))]...)
}

type worker struct {
	*reader
	modes        []mode
	dictionaries []interner
	buffer       []byte
	scanner      scanner
	charged      int64
}

// scanAll reads the chunks at once, each from a line break in the hope that it is not
// in a quotation. Then it goes through them in order, and reads again any that did not
// start where the one before it ended.
func (r *reader) scanAll(modes []mode) ([]*chunk, error) {
	var chunks []*chunk
	for start := int64(r.start); start < r.text.size; start += r.chunkSize {
		chunks = append(chunks, &chunk{start: start, limit: min(start+r.chunkSize, r.text.size)})
	}
	workers := make([]*worker, min(runtime.GOMAXPROCS(0), len(chunks), 8))
	for i := range workers {
		workers[i] = &worker{reader: r, modes: modes, dictionaries: make([]interner, r.width)}
	}
	var hopeless atomic.Bool
	inParallel(len(workers), len(chunks), func(w, i int) {
		if chunks[i].err = errUnread; !hopeless.Load() {
			chunks[i].err = workers[w].scan(chunks[i], i > 0)
			hopeless.CompareAndSwap(false, chunks[i].err != nil)
		}
	})
	end := int64(r.start)
	for _, c := range chunks {
		if c.start != end || errors.Is(c.err, errUnread) {
			_ = r.budget.Take(-int64(c.rows) * workers[0].rowSize())
			*c = chunk{start: end, limit: c.limit}
			c.err = workers[0].scan(c, false)
		}
		if end = c.end; c.err != nil {
			return nil, c.err
		}
	}
	return chunks, nil
}

var errUnread = errors.New("it was not worth reading ahead")

// rowSize is what a row costs, in its chunk and again in the table.
func (w *worker) rowSize() (bytes int64) {
	for _, m := range w.modes {
		bytes += map[mode]int64{coded: 8, numeric: 17, integral: 17}[m]
	}
	return bytes
}

// load puts the text from an offset in the scanner, to a little past the limit.
func (w *worker) load(from, limit, past int64) (err error) {
	if w.buffer, err = w.text.read(w.buffer, from, max(limit-from, 0)+past); err == nil {
		w.scanner.syntax, w.scanner.data, w.scanner.at, w.scanner.final = w.syntax, w.buffer, 0, from+int64(len(w.buffer)) == w.text.size
	}
	return errors.Join(err, w.ctx.Err())
}

func (w *worker) scan(c *chunk, guess bool) error {
	s, base, past := &w.scanner, c.start, int64(4096)
	if guess {
		base--
	}
	if err := w.load(base, c.limit, past); err != nil {
		return err
	}
	if at := bytes.IndexAny(s.data, "\r\n"); guess && (at < 0 || base+int64(at) >= c.limit) {
		c.start, c.end = -1, -1 // it is all inside one line
		return nil
	} else if guess {
		if s.at = at + 1; bytes.HasPrefix(s.data[at:], []byte("\r\n")) {
			s.at++
		}
		c.start = base + int64(s.at)
	}
	rowSize := w.rowSize()
	if err := w.prepare(c); err != nil {
		return err
	}
	for c.end = c.start; c.end < c.limit; c.end = base + int64(s.at) {
		from := s.at
		for s.next() {
			if err := w.add(c, rowSize); err != nil {
				return err
			} else if c.end = base + int64(s.at); c.end >= c.limit {
				break
			}
		}
		if !utf8.Valid(s.data[from:s.at]) {
			return errNotUTF8
		}
		if c.end >= c.limit {
			break
		} else if base+int64(len(s.data))-c.end > maxRecord {
			return errorf("the row on line %d is longer than %d MiB: is a quote left open?", w.lines(c.end)[0], maxRecord>>20)
		}
		base, past = c.end, min(past*16, maxRecord+2)
		if err := w.load(base, c.limit, past); err != nil {
			return err
		}
	}
	c.padded = s.padded
	return w.charge(int64(c.rows%64) * rowSize)
}

func (w *worker) prepare(c *chunk) error {
	c.worker, c.segments = w, make([]segment, w.width)
	rows := min(mostOf(w.buffer, "\n"), len(w.buffer)/w.width) + 1
	if c.start >= c.limit {
		rows = 0
	}
	for i, m := range w.modes {
		if m == coded {
			c.segments[i].codes = make([]int32, 0, rows)
		} else if m != done {
			c.segments[i].numbers = make([]uint64, 0, rows)
		}
	}
	return w.budget.Take(int64(w.width) * 128)
}

// charge also pays for what the dictionaries have gained.
func (w *worker) charge(bytes int64) error {
	held := int64(0)
	for i := range w.dictionaries {
		held += 2 * w.dictionaries[i].size()
	}
	bytes, w.charged = bytes+held-w.charged, held
	if err := w.ctx.Err(); err != nil {
		return err
	}
	return w.budget.Take(bytes)
}

// add takes the scanner's record, which starts at the chunk's end.
func (w *worker) add(c *chunk, rowSize int64) error {
	s := &w.scanner
	if len(s.cells[0]) == 0 && s.empty() {
		c.empty = c.empty || len(s.cells) > 1
		return nil
	} else if s.stray {
		c.stray.count++
		c.stray.add(c.end)
	}
	if len(s.cells) != w.width && w.isRagged(s.cells) {
		c.ragged.count++
		if c.ragged.add(c.end); w.options.BadRows == "skip" {
			return nil
		}
	}
	for i, m := range w.modes {
		var cell []byte
		if i < len(s.cells) {
			cell = s.cells[i]
		}
		if segment := &c.segments[i]; m == coded {
			segment.codes = append(segment.codes, w.dictionaries[i].intern(cell))
		} else if m != done {
			segment.addNumber(cell)
		}
	}
	if c.rows++; c.rows%64 == 0 {
		return w.charge(64 * rowSize)
	}
	return nil
}

func (w *worker) isRagged(cells [][]byte) bool {
	if len(cells) < w.width || len(cells) > w.width+w.trailing {
		return true
	}
	return len(bytes.Join(cells[w.width:], nil)) > 0
}

// account counts the rows, and reports those that were not as they should be.
func (r *reader) account(chunks []*chunk) error {
	t := r.table
	var ragged, stray trouble
	for _, c := range chunks {
		t.Rows, t.emptyRows, t.padded = t.Rows+c.rows, t.emptyRows || c.empty, t.padded || c.padded
		ragged.count, stray.count = ragged.count+c.ragged.count, stray.count+c.stray.count
		ragged.add(c.ragged.offsets...)
		stray.add(c.stray.offsets...)
	}
	if t.Rows > maxRows {
		return errorf("it has more than %d rows", maxRows)
	}
	if ragged.count > 0 {
		problem := fmt.Sprintf("the row does not have %d cells on %s", r.width, r.where(ragged))
		switch t.uneven = true; r.options.BadRows {
		case "error":
			return Error(problem)
		case "skip":
			t.alarm("%s: it was skipped", problem)
		default:
			t.alarm(`%s: it was filled up with missing values, or cut short; bad_rows="skip" or "error" does otherwise`, problem)
		}
	}
	if stray.count > 0 {
		t.alarm(`a quote is out of place on %s, and was kept as text: quote="" or escape="\\" may suit the file`, r.where(stray))
	}
	return nil
}

func (r *reader) where(t trouble) string {
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(r.lines(t.offsets...)), "[]"), " ", ", ")
	if t.count == 1 {
		return "line " + list
	} else if t.count > len(t.offsets) {
		return fmt.Sprintf("lines %s and %d more", list, t.count-len(t.offsets))
	}
	return "lines " + list
}

// lines returns the number of the line at each offset, in order.
func (r *reader) lines(offsets ...int64) (numbers []int) {
	var block []byte
	at, line, newline := int64(0), 1, r.table.Dialect.Newline
	for _, offset := range offsets {
		for err := error(nil); at < offset && err == nil && r.ctx.Err() == nil; at += int64(len(block)) {
			block, err = r.text.read(block, at, min(offset-at, 1<<20))
			line += bytes.Count(block, []byte(newline[len(newline)-1:]))
		}
		numbers = append(numbers, line)
	}
	return numbers
}
