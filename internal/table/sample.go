package table

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mayfly-sandbox/mayfly/internal/table/grid"
)

const (
	headSize   = 64 << 10 // how much of a file is looked at first
	sampleRows = 200
	// sampleCells cuts the sample short if its rows are very wide.
	sampleCells = 8 * maxColumns
	// headCopies is roughly how many times over the head is in memory: as text, as sampled cells and as names.
	headCopies = 4
	// enoughRows is how many rows it takes to tell a header from data.
	enoughRows = 3
)

// A row is a record from the start of a file.
type row struct {
	cells       []string // nil if it is empty
	start, end  int      // offsets in the text
	empty       bool
	strayQuote  bool
	quotedCells int
}

// isComment is true of a row such as "# Exported on Monday".
func (r row) isComment() bool { return len(r.cells) > 0 && strings.HasPrefix(r.cells[0], "# ") }

// filled returns how many cells have text, and the position of the last of them, counting from 1.
func (r row) filled() (count, last int) {
	for i, cell := range r.cells {
		if cell != "" {
			count++
			last = i + 1
		}
	}
	return count, last
}

func withoutEmpty(rows []row) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.empty })
}

// A head is the start of a text.
type head struct {
	text  []byte
	final bool // it is the whole text
}

// readHead finds the syntax and the layout, from as much of the start of the text as it takes to see some rows.
func (r *reader) readHead() error {
	usedBefore := r.budget.Used()
	for size := int64(headSize); ; size *= 4 {
		r.budget.Refund(r.budget.Used() - usedBefore) // for the shorter head
		h, err := r.loadHead(size)
		if err != nil {
			return err
		}
		canGrow := !h.final && size < 2*maxRecord
		if canGrow && countCommonest(h.text, lineEnds) < enoughRows {
			continue
		}

		r.syntax = r.guessSyntax(h)
		rows := r.sample(h, r.syntax)
		if err := r.ctx.Err(); err != nil {
			return err
		}
		filled := len(withoutEmpty(rows))
		if canGrow && filled < enoughRows {
			continue
		}
		if filled == 0 && !h.final {
			return errNoRowEnds
		}

		r.layout, err = r.findLayout(rows, len(h.text))
		if err != nil {
			return err
		}
		if !utf8.Valid(h.text[:r.layout.start]) {
			return errNotUTF8
		}
		r.recordDialect(h.text)
		r.recordHeadQuirks(h.text[:r.layout.start])
		return nil
	}
}

var (
	errNoRowEnds      = errorf("no row ends within its first %d MiB", maxRecord>>20)
	errTooManyColumns = Error(grid.ErrTooManyColumns.Error())
)

// loadHead reads the start of the text, and refuses what is plainly not a table.
func (r *reader) loadHead(size int64) (head, error) {
	if err := r.spend(headCopies * min(size, r.text.size)); err != nil {
		return head{}, err
	}
	text, err := r.text.read(nil, 0, size)
	switch {
	case err != nil:
		return head{}, err
	case looksBinary(text):
		return head{}, notATable("binary data")
	case isFarTooWide(text):
		return head{}, errTooManyColumns
	case len(text) > maxRecord && !bytes.ContainsAny(text[:maxRecord], lineEnds):
		return head{}, errNoRowEnds
	}
	return head{text: text, final: int64(len(text)) == r.text.size}, nil
}

// looksBinary is true if more than one in twenty of the first bytes is zero, or if they have as many different control
// characters as compressed or encrypted data does. A table may use one or two of those as separators.
func looksBinary(text []byte) bool {
	const mostControls = 12
	start := firstN(text, 4096)
	controls := map[byte]bool{}
	for _, character := range start {
		if character < ' ' {
			controls[character] = true
		}
	}
	isDense := bytes.Count(start, []byte{0}) > len(start)/20+1
	return isDense || len(controls) > mostControls
}

// isFarTooWide is true if the first line has too many delimiters under any reading.
func isFarTooWide(text []byte) bool {
	firstLine, _, _ := bytes.Cut(text, []byte("\n"))
	return countCommonest(firstLine, usualDelimiters) > 8*maxColumns && !bytes.ContainsAny(firstLine, "\r\"")
}

// countCommonest returns how often the commonest of some characters occurs in a text.
func countCommonest(text []byte, characters string) int {
	most := 0
	for _, character := range []byte(characters) {
		most = max(most, bytes.Count(text, []byte{character}))
	}
	return most
}

// sample returns the first rows as a syntax has them, after those that the options skip. It stops early if the
// context is done.
func (r *reader) sample(h head, s *syntax) []row {
	const maxEmptyRows = 100 * sampleRows
	scan := scanner{syntax: s, data: h.text, final: h.final}
	toSkip := valueOf(r.options.SkipRows)
	var rows []row
	var filled, cells int
	for filled < sampleRows && cells < sampleCells && r.ctx.Err() == nil {
		start := scan.offset
		if !scan.next() {
			break
		}
		switch {
		case toSkip > 0:
			toSkip--
		case !scan.isEmpty():
			rows = append(rows, lastRow(&scan, start))
			filled++
			cells += len(scan.cells)
		case len(rows) <= maxEmptyRows:
			rows = append(rows, lastRow(&scan, start))
		}
	}
	return rows
}

// lastRow copies the record that a scanner has just read.
func lastRow(scan *scanner, start int) row {
	copied := row{
		start:       start,
		end:         scan.offset,
		empty:       scan.isEmpty(),
		strayQuote:  scan.strayQuote,
		quotedCells: scan.quotedCells,
	}
	if !copied.empty {
		copied.cells = make([]string, len(scan.cells))
		for i, cell := range scan.cells {
			copied.cells[i] = string(cell)
		}
	}
	return copied
}

// usualWidth returns the commonest number of cells in a row, and the share of the rows that have it. Of widths that
// are equally common it takes the first above 1.
func usualWidth(rows []row) (width int, share float64) {
	counts := map[int]int{}
	total := 0
	for _, r := range rows {
		if !r.empty && !r.isComment() {
			counts[len(r.cells)]++
			total++
		}
	}
	for _, r := range rows {
		candidate := len(r.cells)
		isCommoner := counts[candidate] > counts[width]
		winsTie := counts[candidate] == counts[width] && width <= 1 && candidate > width
		if isCommoner || winsTie {
			width = candidate
		}
	}
	return max(width, 1), float64(counts[width]) / float64(max(total, 1))
}
