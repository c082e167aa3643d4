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
// unless it is wanted and all of its values are certain. Otherwise it is an Integer, a Float with NaN for what is
// missing, a Boolean, or a Text whose entries each end in a NUL. Of the budget, only the table's size is left spent.
func ReadAsPandas(
	ctx context.Context, content io.ReaderAt, size int64, delimiter byte, wanted Wanted, budget *Budget,
) (_ *Table, err error) {
	defer recoverPanic(&err)
	return readAsPandas(ctx, source{ReaderAt: content, size: size}, delimiter, wanted, budget, defaultChunkSize)
}

func readAsPandas(
	ctx context.Context, raw source, delimiter byte, wanted Wanted, budget *Budget, chunkSize int64,
) (*Table, error) {
	r := strictReader{&reader{
		ctx:       ctx,
		options:   new(Options),
		wanted:    wanted,
		budget:    budget.remainder(),
		chunkSize: chunkSize,
		strict:    true,
		table:     new(Table),
		text:      raw,
		// With trim, a row that has blanks around a cell is not regular, and so goes to the strict scanner.
		syntax:  newSyntax(delimiter, '"', noCharacter, true),
		lineEnd: '\n',
	}}
	err := r.read()
	if errors.Is(err, errDeclined) {
		r.table = new(Table)
	} else if err != nil {
		return nil, err
	}
	return r.table, budget.Take(r.table.Size())
}

// A strictReader holds the state of one call of [ReadAsPandas]. It cuts and scans chunks as the other reader does.
type strictReader struct{ *reader }

func (r strictReader) read() error {
	if strings.IndexByte(usualDelimiters, r.syntax.delimiter) < 0 || r.text.size > maxRows {
		return errDeclined
	}
	firstRows, err := r.readHeader()
	if err != nil {
		return err
	}
	if err := r.cutStretches(); err != nil {
		return err
	}

	// Numbers are read as such. A column that turns out to hold more is read again, as text.
	modes := r.guessModes(firstRows)
	r.skipUnwanted(modes)
	for pass := 1; pass == 1 || !allDone(modes); pass++ {
		chunks, err := r.scanAll(modes)
		if err != nil {
			return err
		}
		if pass == 1 {
			r.table.Rows = totalRows(chunks)
		}
		if r.table.Rows == 0 {
			return errDeclined
		}
		if err := r.gather(chunks, modes, r.gatherText, r.gatherNumbers); err != nil {
			return err
		}
	}
	return nil
}

// readHeader makes the columns, and returns some of the text below the header.
func (r strictReader) readHeader() (firstRows []byte, err error) {
	scanner := newStrictScanner(r.syntax.delimiter)
	for size := int64(headSize); size <= 2*maxRecord; size *= 4 {
		if err := r.spend(min(size, r.text.size)); err != nil {
			return nil, err
		}
		head, err := r.text.read(nil, 0, size)
		if err != nil {
			return nil, err
		}
		text := bytes.TrimPrefix(head, []byte(byteOrderMark))
		if bytes.HasPrefix(text, []byte(byteOrderMark)) {
			break
		}
		rest, ok := scanner.record(text)
		isWholeFile := int64(len(head)) == r.text.size
		if !isWholeFile && (!ok || len(rest) == 0) { // The header may go on.
			continue
		}
		header := head[:len(head)-len(rest)]
		if !ok || len(scanner.cells) == 0 || len(scanner.cells) > maxColumns || !isPlainText(header) {
			break
		}
		for _, name := range scanner.cells {
			r.table.Columns = append(r.table.Columns, &Column{Name: string(name)})
		}
		r.layout = layout{start: len(header), width: len(scanner.cells)}
		return rest, nil
	}
	return nil, errDeclined
}

// isPlainText is true of UTF-8 that has no NUL, which pandas would take for the end of a cell.
func isPlainText(text []byte) bool { return utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 }

// guessModes only saves a pass. The result is the same whatever it says.
func (r strictReader) guessModes(text []byte) []mode {
	const rowsTried = 20
	width := r.layout.width
	modes := slices.Repeat([]mode{asNumbers}, width)
	trials := make([]segment, width)
	scanner := newStrictScanner(r.syntax.delimiter)
	for range rowsTried {
		rest, ok := scanner.record(text)
		if !ok || len(rest) == 0 { // The text may end in the middle of that row.
			break
		}
		text = rest
		for i, cell := range firstN(scanner.cells, width) {
			trials[i].addNumberAsPandas(cell)
			if trials[i].failed {
				modes[i] = asText
			}
		}
	}
	return modes
}

// scanStrictRecord adds the next record of what is loaded. It returns false if that may not be all there.
func (w *worker) scanStrictRecord(c *chunk) (bool, error) {
	loaded := &w.scanner
	text := loaded.data[loaded.offset:]
	rest, ok := w.strictScanner.record(text)
	if len(rest) == 0 && !loaded.final {
		return false, nil
	}
	cells := w.strictScanner.cells
	if !ok || len(cells) != 0 && len(cells) != len(w.modes) {
		return false, errDeclined
	}
	loaded.offset += len(text) - len(rest)
	if len(cells) == 0 {
		return true, nil
	}
	return true, w.addCells(c, cells)
}
