package table

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync/atomic"
)

// defaultChunkSize is how much text a worker scans at a time. Tests use less, to put boundaries everywhere.
const defaultChunkSize = 1 << 20

// errNotUTF8 ends an attempt to read a file as UTF-8.
var errNotUTF8 = errors.New("not UTF-8")

// A reader holds the state of one call of [Read].
type reader struct {
	ctx       context.Context
	options   *Options
	budget    *Budget
	chunkSize int64
	fileSize  int64 // before anything is unpacked
	// stop is why spend first failed. A format's package may report that as something else.
	stop atomic.Pointer[error]

	table  *Table
	text   source // the file as UTF-8
	syntax *syntax
	layout layout

	missingWords map[string]bool // the option, as a set
}

// Read reads a table. Of the budget, it leaves only the table's size spent.
func Read(ctx context.Context, content io.ReaderAt, size int64, options Options, budget *Budget) (_ *Table, err error) {
	defer recoverPanic(&err)
	return read(ctx, source{ReaderAt: content, size: size}, options, budget, defaultChunkSize)
}

func read(ctx context.Context, raw source, options Options, budget *Budget, chunkSize int64) (*Table, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	options.implyDecimal()

	r := &reader{ctx: ctx, options: &options, budget: budget.remainder(), chunkSize: chunkSize, table: new(Table)}
	r.fileSize = raw.size
	unpacked, err := r.unpack(raw)
	if err != nil {
		return nil, err
	}
	if err := r.readAnyFormat(unpacked); err != nil {
		return nil, err
	}
	return r.table, budget.Take(r.table.Size())
}

func (r *reader) readAnyFormat(raw source) error {
	format, err := r.formatOf(raw)
	if err != nil {
		return err
	}
	if err := r.options.checkFor(format); err != nil {
		return err
	}
	r.table.Format = format

	switch format {
	case Workbook:
		if err := r.readStored(func() error { return r.readWorkbook(raw) }); err != nil {
			return err
		}
		r.table.reportTotalRow(leaveOutLastRow)
	case Parquet:
		err = r.readStored(func() error { return r.readParquet(raw) })
	case JSON, JSONLines:
		err = r.readStored(func() error { return r.readJSON(raw) })
	default:
		err = r.readEncoded(raw)
	}
	return err
}

// readEncoded finds out that a file is not UTF-8 by reading it as if it were, which spares the usual file a pass.
func (r *reader) readEncoded(raw source) error {
	encoding, err := r.firstEncoding(raw)
	if err != nil {
		return err
	}
	usedBefore := r.budget.Used()
	err = r.readAs(raw, encoding)
	if !errors.Is(err, errNotUTF8) {
		return err
	}
	if r.options.Encoding != "" {
		return Error("it is not UTF-8: leave encoding out, or try windows-1252")
	}

	encoding, err = r.legacyEncoding(raw)
	if err != nil {
		return err
	}
	r.budget.Refund(r.budget.Used() - usedBefore)
	r.table = &Table{Format: CSV, Dialect: Dialect{Gzip: r.table.Dialect.Gzip}}
	r.table.note("it is not UTF-8, and was read as %s, which is a guess: if its text looks wrong, "+
		`name another, as in encoding="cp1251" (Cyrillic), "cp1250" (Central European) or "cp949" (Korean)`, encoding)
	return r.readAs(raw, encoding)
}

// readAs reads the whole file in one encoding.
func (r *reader) readAs(raw source, encoding string) error {
	text, err := r.decode(raw, encoding)
	if err != nil {
		return err
	}
	r.text = text
	r.table.Dialect.Encoding = encoding

	if err := r.readHead(); err != nil {
		return err
	}
	if len(r.table.Columns) == 0 {
		r.table.note("there are no rows in it")
		return nil
	}
	if err := r.readBody(); err != nil {
		return err
	}
	if err := r.inferTypes(); err != nil {
		return err
	}
	r.table.reportTotalRow("leave it out of sums")
	return nil
}

// readBody fills the columns. It takes a second pass if a column that began with plain numbers holds more than those.
func (r *reader) readBody() error {
	modes := r.guessModes()
	for pass := 1; !allDone(modes); pass++ {
		chunks, err := r.scanAll(modes)
		if err != nil {
			return err
		}
		if pass == 1 {
			if err := r.countRows(chunks); err != nil {
				return err
			}
		}
		if err := r.gather(chunks, modes); err != nil {
			return err
		}
	}
	return nil
}

var totalLabels = []string{"total", "totals", "grand total", "sum", "summe", "gesamt", "合计", "合計"}

// reportTotalRow warns of a spreadsheet's last row of totals, which would double every sum.
func (t *Table) reportTotalRow(remedy string) {
	const (
		fewestRows   = 3
		labelColumns = 2 // a label stands in one of the first columns
	)
	if t.Rows < fewestRows || t.hasTotalsNote {
		return
	}
	last := t.Rows - 1
	for _, c := range firstN(t.Columns, labelColumns) {
		if c.Type != Text || c.firstRow(c.Codes[last]) != t.Rows {
			continue
		}
		label, _ := c.Cell(last)
		if slices.Contains(totalLabels, strings.ToLower(strings.Trim(label, ": "))) {
			t.alarm("the last row is labelled %s, and was kept: %s", Quote(label), remedy)
		}
	}
}

// firstN returns the first n values, or all of them if there are fewer.
func firstN[T any](values []T, n int) []T {
	return values[:min(len(values), n)]
}
