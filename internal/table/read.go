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

const headSize = 64 << 10

var errNotUTF8 = errors.New("not UTF-8")

type reader struct {
	ctx       context.Context
	options   *Options
	budget    *Budget
	chunkSize int64

	table  *Table
	text   source // UTF-8
	syntax *syntax
	layout
}

// Read reads a table. Of the budget, it leaves only the table's size spent.
func Read(ctx context.Context, content io.ReaderAt, size int64, options Options, budget *Budget) (_ *Table, err error) {
	defer recoverPanic(&err)
	return read(ctx, source{content, size}, options, budget, 1<<20)
}

func read(ctx context.Context, raw source, options Options, budget *Budget, chunkSize int64) (*Table, error) {
	r := &reader{ctx: ctx, options: &options, budget: &Budget{Limit: budget.Limit - budget.Used()}, chunkSize: chunkSize, table: new(Table)}
	if err := options.check(); err != nil {
		return nil, err
	} else if err := r.readEncoded(raw); err != nil {
		return nil, err
	}
	return r.table, budget.Take(r.table.Size())
}

// readEncoded finds out that a file is not UTF-8 by reading it as if it were.
func (r *reader) readEncoded(raw source) error {
	raw, err := r.unpack(raw)
	if err != nil {
		return err
	}
	head, err := raw.read(nil, 0, 4096)
	if err != nil {
		return err
	}
	name, spent := r.options.Encoding, r.budget.Used()
	if found := unicodeEncoding(head); name == "" || strings.EqualFold(name, "utf-16") && strings.HasPrefix(found, "utf-16") {
		name = found
	}
	if err = r.readAs(raw, name); !errors.Is(err, errNotUTF8) {
		return err
	} else if r.options.Encoding != "" {
		return Error("it is not UTF-8: leave encoding out, or try windows-1252")
	} else if name, err = r.legacyEncoding(raw); err != nil {
		return err
	}
	r.table = &Table{Dialect: Dialect{Gzip: r.table.Dialect.Gzip}}
	r.budget.used.Store(spent)
	r.table.note("it is not UTF-8, and was read as %s: encoding=... names another", name)
	return r.readAs(raw, name)
}

func (r *reader) readAs(raw source, encoding string) (err error) {
	if r.text, err = r.decode(raw, encoding); err != nil {
		return err
	} else if err := r.survey(); err != nil || len(r.table.Columns) == 0 {
		return err
	}
	// Plain numbers are read as such. Any other column is first read as text.
	modes := r.guessModes()
	for first := true; slices.ContainsFunc(modes, func(m mode) bool { return m != done }); first = false {
		chunks, err := r.scanAll(modes)
		if err == nil && first {
			err = r.account(chunks)
		}
		if err == nil {
			err = r.gather(chunks, modes)
		}
		if err != nil {
			return err
		}
	}
	if err := r.infer(); err != nil {
		return err
	}
	r.table.noticeTotal()
	return nil
}

// noticeTotal is for a spreadsheet's last row, which would double every sum.
func (t *Table) noticeTotal() {
	for _, c := range t.Columns[:min(len(t.Columns), 2)] {
		if t.Rows < 3 || c.Type != Text || slices.Index(c.Codes, c.Codes[t.Rows-1]) < t.Rows-1 {
			continue
		}
		label, _ := c.Cell(t.Rows - 1)
		if slices.Contains([]string{"total", "totals", "grand total", "sum", "summe", "gesamt", "合计", "合計"}, strings.ToLower(strings.Trim(label, ": "))) {
			t.alarm("the last row is labelled %s, and was kept: leave it out of sums", Quote(label))
		}
	}
}

// survey reads as much of the start as it takes to see some rows.
func (r *reader) survey() error {
	for size := int64(headSize); ; size *= 4 {
		head, err := r.text.read(nil, 0, size)
		final := int64(len(head)) == r.text.size
		if err = errors.Join(err, r.ctx.Err()); err != nil {
			return err
		} else if bytes.Count(head[:min(len(head), 4096)], []byte{0}) > min(len(head), 4096)/20+1 {
			return Error("it is not CSV but binary data")
		} else if first, _, _ := bytes.Cut(head, []byte("\n")); bytes.IndexByte(first, '\r') < 0 && mostOf(first, ",;\t|") > 8*maxColumns && !bytes.Contains(first, []byte(`"`)) {
			return errorf("it has more than %d columns", maxColumns)
		}
		roomy := size >= 2*maxRecord
		if len(head) > maxRecord && !bytes.ContainsAny(head[:maxRecord], "\r\n") {
			return errorf("no row ends within its first %d MiB", maxRecord>>20)
		}
		if lines := mostOf(head, "\r\n"); lines < 3 && !final && !roomy {
			continue
		}
		r.syntax = findSyntax(head, final, r.options)
		rows := sampleOf(head, final, r.syntax, value(r.options.SkipRows))
		if count := len(withoutEmpty(rows)); count < 3 && !final && !roomy {
			continue
		} else if count == 0 && !final {
			return errorf("no row ends within its first %d MiB", maxRecord>>20)
		}
		if r.layout, err = r.findLayout(rows, len(head)); err == nil && !utf8.Valid(head[:r.start]) {
			return errNotUTF8
		}
		r.describeSyntax(head)
		return err
	}
}

func mostOf(text []byte, marks string) (most int) {
	for _, mark := range []byte(marks) {
		most = max(most, bytes.Count(text, []byte{mark}))
	}
	return most
}

func (r *reader) describeSyntax(head []byte) {
	d, s := &r.table.Dialect, r.syntax
	character := func(c int) string { return string(rune(c))[:min(c+1, 1)] }
	d.Delimiter, d.Quote, d.Escape, d.Decimal, d.Newline = character(int(s.delimiter)), character(s.quote), character(s.escape), ".", "\n"
	if bytes.IndexByte(head, s.delimiter) < 0 && r.options.Delimiter == "" && bytes.IndexByte(head, ',') < 0 {
		d.Delimiter, r.syntax = ",", newSyntax(',', s.quote, s.escape, s.trim)
	}
	if at := bytes.IndexAny(head, "\r\n"); at >= 0 && bytes.HasPrefix(head[at:], []byte("\r\n")) {
		d.Newline = "\r\n"
	} else if at >= 0 {
		d.Newline = string(head[at])
	}
	if len(r.table.Columns) == 0 {
		r.table.note("there are no rows in it")
	}
}

func (r *reader) guessModes() []mode {
	modes, o := make([]mode, r.width), r.options
	// Where commas may be decimal, 1.234 may be a thousand and more: the dictionary's rules decide.
	european := r.syntax.delimiter == ';' || slices.ContainsFunc(r.body, func(sample row) bool {
		return slices.ContainsFunc(sample.cells, func(cell string) bool {
			_, comma := parseNumber(cell, ',', false)
			_, point := parseNumber(cell, '.', false)
			return comma && !point
		})
	})
	for i, c := range r.table.Columns {
		if o.typeOf(c.Name) != "" || o.Missing != nil {
			continue
		}
		modes[i] = numeric
		var trial segment
		for _, sample := range r.body {
			if i < len(sample.cells) {
				trial.addNumber([]byte(sample.cells[i]))
			}
		}
		if trial.failed || o.Decimal == "," && trial.float {
			modes[i] = coded
		} else if o.Decimal == "," || o.Decimal == "" && european && !trial.fraction {
			modes[i] = integral
		}
	}
	return modes
}
