package table

import (
	"context"
	"errors"
	"io"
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
	wanted    Wanted
	strict    bool // it reads as pandas does
	budget    *Budget
	chunkSize int64
	fileSize  int64 // before anything is unpacked
	// stop is why spend first failed. A format's package may report that as something else.
	stop atomic.Pointer[error]

	table   *Table
	text    source // the file as UTF-8
	syntax  *syntax
	layout  layout
	lineEnd byte

	stretches     []stretch
	capacity      int       // the rows that the stretches have places for
	space         []segment // for each column, all of those places in the present pass
	copiesColumns bool

	missingWords map[string]bool // the option, as a set
}

// Read reads a table. Of the budget, it leaves only the table's size spent.
func Read(ctx context.Context, content io.ReaderAt, size int64, options Options, budget *Budget) (*Table, error) {
	return ReadColumns(ctx, content, size, options, nil, budget)
}

// ReadColumns is [Read], but may leave unread the columns that are not wanted. All else is as if it had read them:
// the rows, the other columns, the errors, and the notes except for their own.
func ReadColumns(
	ctx context.Context, content io.ReaderAt, size int64, options Options, wanted Wanted, budget *Budget,
) (_ *Table, err error) {
	defer recoverPanic(&err)
	return read(ctx, source{ReaderAt: content, size: size}, options, wanted, budget, defaultChunkSize)
}

func read(
	ctx context.Context, raw source, options Options, wanted Wanted, budget *Budget, chunkSize int64,
) (*Table, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	options.implyDecimal()

	r := &reader{
		ctx:       ctx,
		options:   &options,
		wanted:    wanted,
		budget:    budget.remainder(),
		chunkSize: chunkSize,
		fileSize:  raw.size,
		table:     new(Table),
	}
	unpacked, err := r.unpack(raw)
	if err != nil {
		return nil, err
	}
	err = r.readAnyFormat(unpacked)
	if errors.Is(err, errNeedsAllColumns) {
		return read(ctx, raw, options, nil, budget, chunkSize)
	}
	if err != nil {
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
	r.table.addWhatColumnsSay()
	return nil
}

// readBody fills the columns. It takes a second pass if a column that began with plain numbers holds more than those.
func (r *reader) readBody() error {
	r.lineEnd = r.table.Dialect.lineEnd()
	if err := r.cutStretches(); err != nil {
		return err
	}
	modes := r.guessModes()
	r.skipUnwanted(modes)
	for pass := 1; pass == 1 || !allDone(modes); pass++ {
		chunks, err := r.scanAll(modes)
		if err != nil {
			return err
		}
		if pass == 1 {
			if err := r.countRows(chunks); err != nil {
				return err
			}
			if err := r.lookForUnreadTotal(chunks); err != nil {
				return err
			}
		}
		if err := r.gather(chunks, modes, r.gatherText, r.gatherNumbers); err != nil {
			return err
		}
	}
	return nil
}

// firstN returns the first n values, or all of them if there are fewer.
func firstN[T any](values []T, n int) []T {
	return values[:min(len(values), n)]
}
