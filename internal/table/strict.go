package table

import (
	"bytes"
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"
)

// errUnsure means that only pandas' own parser can say what pandas makes of the file.
var errUnsure = errors.New("the file is not plain enough")

// ReadAsPandas reads a file as pandas.read_csv does with its defaults and the delimiter,
// or declines to. It guesses nothing and forgives nothing.
//
// The table has no columns unless the file is UTF-8, follows RFC 4180 and has rows of
// one width. A column has no type unless all of its values are certain. Otherwise it is
// an Integer, a Float with NaN for what is missing, a Boolean, or a Text whose entries
// each end in a NUL. Of the budget, only the table's size is left spent.
func ReadAsPandas(ctx context.Context, content io.ReaderAt, size int64, delimiter byte, budget *Budget) (_ *Table, err error) {
	defer recoverPanic(&err)
	return readAsPandas(ctx, source{content, size}, delimiter, budget, 1<<20)
}

func readAsPandas(ctx context.Context, raw source, delimiter byte, budget *Budget, chunkSize int) (*Table, error) {
	r := &strictReader{ctx: ctx, delimiter: delimiter, budget: &Budget{Limit: budget.Limit - budget.Used()}, table: new(Table)}
	r.stops[delimiter], r.stops['\n'], r.stops['\r'], r.stops['"'] = true, true, true, true
	if err := r.read(raw, chunkSize); errors.Is(err, errUnsure) {
		r.table = new(Table)
	} else if err != nil {
		return nil, err
	}
	return r.table, budget.Take(r.table.Size())
}

type strictReader struct {
	ctx       context.Context
	delimiter byte
	stops     [256]bool // the bytes that end a bare cell, or have no place in one
	budget    *Budget
	table     *Table
}

// A stretch is whole records, and what they hold.
type stretch struct {
	text   []byte
	rows   int
	worker *strictWorker
	parts  []part // one for each column
}

type strictWorker struct {
	dictionaries []interner
	cells        [][]byte
	spare        []byte
	charged      int64
}

func (r *strictReader) read(raw source, chunkSize int) error {
	if !strings.ContainsRune(",;\t|", rune(r.delimiter)) {
		return errUnsure
	}
	text, err := r.load(raw)
	if err != nil {
		return err
	}
	text = bytes.TrimPrefix(text, []byte(byteOrderMark))
	var first strictWorker
	rest, ok := r.record(&first, text)
	if !ok || len(first.cells) == 0 || len(first.cells) > maxColumns || !plainText(text[:len(text)-len(rest)]) ||
		bytes.HasPrefix(text, []byte(byteOrderMark)) {
		return errUnsure
	}
	for _, name := range first.cells {
		r.table.Columns = append(r.table.Columns, &Column{Name: string(name)})
	}
	stretches, modes := divide(rest, chunkSize), r.guessModes(rest)
	// Numbers are read as such. A column that turns out to hold more is read again, as text.
	for slices.ContainsFunc(modes, func(m mode) bool { return m != done }) {
		if err := r.scanAll(stretches, modes); err != nil {
			return err
		} else if err := r.gather(stretches, modes); err != nil {
			return err
		}
	}
	return nil
}

func (r *strictReader) load(raw source) ([]byte, error) {
	const piece = 1 << 20
	if raw.size > maxRows {
		return nil, errUnsure
	} else if err := r.budget.Take(raw.size); err != nil {
		return nil, err
	}
	text := make([]byte, raw.size)
	failures := make([]error, (raw.size+piece-1)/piece)
	inParallel(workersFor(len(failures)), len(failures), func(_, i int) {
		if failures[i] = r.ctx.Err(); failures[i] == nil {
			_, failures[i] = raw.read(text[i*piece:], int64(i)*piece, piece)
		}
	})
	return text, firstError(failures)
}

func workersFor(tasks int) int { return max(1, min(runtime.GOMAXPROCS(0), tasks, 8)) }

// plainText is false of text with a NUL too, since pandas takes one for the end of a cell.
func plainText(text []byte) bool { return utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 }

// divide cuts at line ends that follow an even number of quotes. Those are the ends of
// records in any file that is not declined.
func divide(text []byte, size int) (stretches []*stretch) {
	for len(text) > 0 {
		end := min(size-1, len(text))
		for quotes, whole := bytes.Count(text[:end], []byte{'"'}), false; !whole; whole = quotes%2 == 0 || end == len(text) {
			line := bytes.IndexByte(text[end:], '\n') + 1
			if line == 0 {
				line = len(text) - end
			}
			quotes, end = quotes+bytes.Count(text[end:end+line], []byte{'"'}), end+line
		}
		stretches, text = append(stretches, &stretch{text: text[:end]}), text[end:]
	}
	return stretches
}

// record puts the cells of the first record in the worker. An empty line has none.
func (r *strictReader) record(w *strictWorker, text []byte) (rest []byte, ok bool) {
	w.cells, w.spare = w.cells[:0], w.spare[:0]
	if len(text) == 0 || (text[0] == ' ' || text[0] == '\t') && text[0] != r.delimiter {
		return nil, false // pandas has rules of its own for a line that starts with a space
	}
	for i, stops := 0, &r.stops; len(w.cells) <= maxColumns; i++ {
		start := i
		for i < len(text) && !stops[text[i]] {
			i++
		}
		cell := text[start:i]
		if i == start && i < len(text) && text[i] == '"' {
			if cell, i = w.quotation(text, i+1); i < 0 {
				return nil, false
			}
		}
		if i > 0 || text[0] == r.delimiter {
			w.cells = append(w.cells, cell)
		}
		switch {
		case i == len(text):
			return nil, true
		case text[i] == r.delimiter:
		case text[i] == '\n':
			return text[i+1:], true
		case text[i] == '\r' && i+1 < len(text) && text[i+1] == '\n':
			return text[i+2:], true
		default:
			return nil, false
		}
	}
	return nil, false
}

// quotation reads a cell from just after its opening quote. The end is -1 if it has none.
func (w *strictWorker) quotation(text []byte, start int) (cell []byte, end int) {
	for from, mark := start, len(w.spare); ; {
		n := bytes.IndexByte(text[from:], '"')
		switch end = from + n + 1; {
		case n < 0:
			return nil, -1
		case end < len(text) && text[end] == '"':
			w.spare, from = append(w.spare, text[from:end]...), end+1
		case from == start:
			return text[start : end-1], end
		default:
			w.spare = append(w.spare, text[from:end-1]...)
			return w.spare[mark:], end
		}
	}
}

// guessModes only saves a pass: the result is the same whatever it says.
func (r *strictReader) guessModes(text []byte) []mode {
	modes, trials := slices.Repeat([]mode{numeric}, len(r.table.Columns)), make([]part, len(r.table.Columns))
	var w strictWorker
	for row := 0; row < 20 && len(text) > 0; row++ {
		var ok bool
		if text, ok = r.record(&w, text); !ok {
			break
		}
		for i, cell := range w.cells[:min(len(w.cells), len(modes))] {
			if trials[i].addNumber(cell); trials[i].failed {
				modes[i] = coded
			}
		}
	}
	return modes
}

func (r *strictReader) scanAll(stretches []*stretch, modes []mode) error {
	workers := make([]*strictWorker, workersFor(len(stretches)))
	for i := range workers {
		workers[i] = &strictWorker{dictionaries: make([]interner, len(modes))}
	}
	failures := make([]error, len(stretches))
	ctx, giveUp := context.WithCancelCause(r.ctx)
	defer giveUp(nil)
	inParallel(len(workers), len(stretches), func(w, i int) {
		if failures[i] = context.Cause(ctx); failures[i] == nil {
			if failures[i] = r.scan(workers[w], stretches[i], modes); failures[i] != nil {
				giveUp(failures[i])
			}
		}
	})
	r.table.Rows = 0
	for _, s := range stretches {
		r.table.Rows += s.rows
	}
	if err := firstError(failures); err != nil || r.table.Rows > 0 {
		return err
	}
	return errUnsure
}

func (r *strictReader) scan(w *strictWorker, s *stretch, modes []mode) error {
	if !plainText(s.text) {
		return errUnsure
	}
	// A cell costs a number here and another in the table.
	most := min(bytes.Count(s.text, []byte{'\n'}), len(s.text)/len(modes)) + 1
	if err := r.budget.Take(int64(len(modes)) * (128 + 16*int64(most))); err != nil {
		return err
	}
	s.rows, s.worker, s.parts = 0, w, make([]part, len(modes))
	for i, m := range modes {
		switch m {
		case coded:
			s.parts[i].codes = make([]int32, 0, most)
		case numeric:
			s.parts[i].numbers = make([]uint64, 0, most)
		}
	}
	for text := s.text; len(text) > 0; {
		var ok bool
		if text, ok = r.record(w, text); ok && len(w.cells) == 0 {
			continue
		} else if !ok || len(w.cells) != len(modes) {
			return errUnsure
		}
		for i, cell := range w.cells {
			if p := &s.parts[i]; modes[i] == coded {
				p.codes = append(p.codes, w.dictionaries[i].intern(cell))
			} else if modes[i] == numeric && !p.failed {
				p.addNumber(cell)
			}
		}
		s.rows++
	}
	held := int64(0)
	for i := range w.dictionaries {
		held += 3 * w.dictionaries[i].size()
	}
	held, w.charged = held-w.charged, held
	return r.budget.Take(held)
}
