package table

import (
	"slices"
	"strconv"
	"strings"
)

// A layout is what the first rows say of the rest.
type layout struct {
	start    int   // the offset of the first row of data
	sample   []row // the first rows of data
	width    int
	trailing int // how many empty cells may end a row, past the width
}

// findLayout skips the titles, finds the header and makes the columns. The rows end at the offset end.
func (r *reader) findLayout(rows []row, end int) (layout, error) {
	rows = withoutEmpty(r.skipTitles(rows))
	names := r.options.Names
	if len(rows) == 0 {
		return layout{start: end, width: len(names)}, r.makeColumns(names, len(names))
	}

	l, header := r.measure(rows, r.hasHeader(rows))
	return l, r.nameColumns(header, l.width)
}

// skipTitles returns the rows without those above the table, which it tells of in a note.
func (r *reader) skipTitles(rows []row) []row {
	t := r.table
	if r.options.SkipRows != nil { // The sample starts after those.
		t.Dialect.SkipRows = *r.options.SkipRows
		if len(rows) > 0 && rows[0].empty { // pandas would take a row of bare separators for the header.
			t.quirks.beyondPandas = true
		}
		return rows
	}

	count := countTitleRows(rows)
	t.Dialect.SkipRows = count
	for _, title := range withoutEmpty(rows[:count]) {
		text := strings.TrimSpace(strings.Join(title.cells, " "))
		if !strings.HasPrefix(strings.ToLower(text), "sep=") {
			t.titles = append(t.titles, strings.Clone(text)) // without the memory of what was trimmed
		}
	}
	if len(t.titles) > 0 {
		t.note("%d rows above the table were skipped, starting with %s: skip_rows=0 keeps them",
			count, Quote(t.titles[0]))
	}
	return rows[count:]
}

// countTitleRows counts the rows above the table, blank ones too.
func countTitleRows(rows []row) int {
	const none = -1
	width, _ := usualWidth(rows)
	firstSparse := none // A sparse row may be a title, or may yet turn out to be part of the table.
	for i := range rows {
		switch {
		case isTitle(rows, i, width):
		case isSparse(rows[i], width):
			if firstSparse == none {
				firstSparse = i
			}
		case firstSparse != none && !startsTable(rows[i:], width, i-firstSparse):
			return firstSparse
		default:
			return i
		}
	}
	return max(firstSparse, 0)
}

// isTitle reports whether a row cannot be part of a table of some width.
func isTitle(rows []row, i, width int) bool {
	const maxTitleRows = 10
	r := rows[i]
	switch {
	case r.empty, excelHint.MatchString(strings.Join(r.cells, ";")):
		return true
	case width > 1 && (r.isComment() || len(r.cells) <= max(1, (width-1)/2)):
		return true
	case len(r.cells) == width:
		return false
	case strings.HasPrefix(r.cells[0], "#"):
		return true
	default:
		below := rows[i+1:]
		isSetApart := len(below) > 0 && below[0].empty
		return isSetApart && i < maxTitleRows && len(withoutEmpty(below)) > 1
	}
}

// isSparse is true of a row that has text only in its first cell or two, as a spreadsheet saves a title.
func isSparse(r row, width int) bool {
	count, last := r.filled()
	return width > 1 && count == last && last <= max(1, min(2, width-2))
}

// startsTable reports whether the first row, which has some sparse rows above it, looks like a header.
func startsTable(rows []row, width, rowsAbove int) bool {
	filled, _ := rows[0].filled()
	if filled <= len(rows[0].cells)/2 {
		return false
	}
	switch judgeFirstRow(withoutEmpty(rows)) {
	case looksLikeHeader:
		return true
	case looksLikeData:
		return false
	default:
		return rowsAbove > 1 || width != 2 // Else the row above is as likely a header with one name left out.
	}
}

func (r *reader) hasHeader(rows []row) bool {
	t := r.table
	if r.options.Header != nil {
		t.Dialect.Header = *r.options.Header
		return t.Dialect.Header
	}
	t.Dialect.Header = judgeFirstRow(rows) != looksLikeData
	if !t.Dialect.Header && r.options.Names == nil {
		t.note("the first row looks like data, so the columns are named by number: header=True takes it for a header")
	}
	return t.Dialect.Header
}

// A verdict is what the first row of a table seems to be.
type verdict int

const (
	undecided verdict = iota
	looksLikeHeader
	looksLikeData
)

// judgeFirstRow compares each cell of the first row with the cells below it, and counts the columns' votes.
func judgeFirstRow(rows []row) verdict {
	first := rows[0].cells
	repeatsFirst := func(r row) bool { return slices.Equal(r.cells, first) }
	below := slices.DeleteFunc(slices.Clone(rows[1:]), repeatsFirst)

	var forHeader, forData, years, positions int
	for i, cell := range first {
		if isMissingWord(cell) {
			continue
		}
		column := profileColumn(below, i, cell)
		kind := guessKind(cell)
		switch {
		case column.isTyped() && column.kinds[kind]*2 < column.values:
			forHeader++
		case isYear(cell) && !column.allYears:
			years++
		case cell == strconv.Itoa(i) && !column.repeatsFirst: // pandas names columns 0, 1, 2
			positions++
		case kind != Text, column.repeatsFirst:
			forData++
		}
	}

	switch {
	case forHeader > 0 && forHeader*3 >= forData:
		return looksLikeHeader
	case forData > 0:
		return looksLikeData
	case years > 0, positions > 1:
		return looksLikeHeader
	case positions == 1:
		return looksLikeData
	default:
		return undecided
	}
}

// A columnProfile sums up the sampled cells of one column, below the first row.
type columnProfile struct {
	values       int // how many are not missing
	kinds        map[Type]int
	allYears     bool
	repeatsFirst bool // one of them is the same as the first row's
}

func profileColumn(rows []row, column int, firstCell string) columnProfile {
	profile := columnProfile{kinds: map[Type]int{}, allYears: true}
	for _, r := range rows {
		if column >= len(r.cells) || isMissingWord(r.cells[column]) || isSpreadsheetError(r.cells[column]) {
			continue
		}
		cell := r.cells[column]
		profile.values++
		profile.kinds[guessKind(cell)]++
		profile.allYears = profile.allYears && isYear(cell)
		profile.repeatsFirst = profile.repeatsFirst || cell == firstCell
	}
	return profile
}

// isTyped is true if four values in five are something other than text.
func (p columnProfile) isTyped() bool { return p.values > 0 && p.kinds[Text]*5 <= p.values }

func isYear(cell string) bool {
	return len(cell) == 4 && cell >= "1800" && cell <= "2100" && guessKind(cell) == Float
}

// measure works out the table's width from its rows, and returns the header's names if there is one.
func (r *reader) measure(rows []row, hasHeader bool) (l layout, names []string) {
	first := rows[0]
	belowFirst := rows[1:]
	if len(belowFirst) == 0 {
		belowFirst = rows
	}
	rowWidth, share := usualWidth(belowFirst)

	l = layout{start: first.start, sample: rows, width: rowWidth}
	if hasHeader {
		names = first.cells
		l = layout{start: first.end, sample: rows[1:], width: len(names)}
	}

	usedWidth := 0
	for _, sampled := range rows {
		_, last := sampled.filled()
		usedWidth = max(usedWidth, last)
	}
	widest := max(l.width, rowWidth)
	t := r.table
	switch {
	case usedWidth < widest && (hasHeader || usedWidth == widest-1): // The lines end in separators.
		l.width = usedWidth
		l.trailing = widest - usedWidth
		t.uneven = true
	case rowWidth == l.width+1 && share == 1 && len(l.sample) > 1: // R writes the names of rows so.
		names = append([]string{""}, names...)
		l.width = rowWidth
		t.alarm("the header is one name short of every row, so the first column was left unnamed: " +
			"names=[...] names them all")
	case rowWidth > l.width && share > 0.5 && len(l.sample) > 2:
		l.width = rowWidth
		t.alarm("the header has %d names, and most rows have %d cells: names=[...] names them all",
			len(names), rowWidth)
	}
	return l, names
}
