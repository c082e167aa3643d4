package table

import (
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/internal/table/xlsx"
)

const (
	maxSheetTitles = 20
	maxHeaderRows  = 4 // that are found without being asked for
)

// A sheetTop is the first rows of a sheet, among which its header is.
type sheetTop struct {
	sheet   *xlsx.Sheet
	columns []int // those that have any cell
	sample  gridSample
	merged  []xlsx.Range // those that start in the sample, with their columns as positions in columns
}

func newSheetTop(sheet *xlsx.Sheet, firstRow int) *sheetTop {
	const mostMerged = 4 * maxColumns
	top := &sheetTop{sheet: sheet, columns: usedColumns(sheet, firstRow, afterAllRows)}
	if len(top.columns) == 0 {
		return top
	}
	top.sample = sampleGrid(sheet.Grid, top.columns, firstRow)
	lastRow := top.sample[min(len(top.sample), maxSheetTitles+maxHeaderRows)-1].number
	for _, m := range sheet.Merged {
		left, startsAtCell := slices.BinarySearch(top.columns, m.Left)
		end, _ := slices.BinarySearch(top.columns, m.Right+1)
		if startsAtCell && m.Top >= firstRow && m.Top <= lastRow && len(top.merged) < mostMerged {
			top.merged = append(top.merged, xlsx.Range{Top: m.Top, Bottom: m.Bottom, Left: left, Right: end - 1})
		}
	}
	return top
}

// spanned returns how many columns a row's cells cover, with those that are merged with the cells to their right.
func (t *sheetTop) spanned(r gridRow) int {
	count := r.filled()
	for _, m := range t.merged {
		if m.Top == r.number && r.has(m.Left) {
			count += m.Right - m.Left
		}
	}
	return count
}

// usualWidth is the number of cells in the usual row, or in a header above rows with many gaps.
func (t *sheetTop) usualWidth() int {
	var counts []int
	widestText := 0
	for i, r := range t.sample {
		counts = append(counts, r.filled())
		if i <= maxSheetTitles && r.isAllText() {
			widestText = max(widestText, r.filled())
		}
	}
	slices.Sort(counts)
	return max(counts[len(counts)/2], widestText)
}

// countTitles returns how many of the sample's rows are above the table.
func (t *sheetTop) countTitles() int {
	width := t.usualWidth()
	limit := min(len(t.sample)-1, maxSheetTitles)
	count := 0
	for count < limit && t.isTitle(count, width) {
		count++
	}
	count = max(count, t.countRowsSetApart(limit, width))

	// What seemed a title is more likely a header that lacks some names, if data follows it directly.
	if count > 0 && t.adjoins(count) && judgeFirstRow(t.sample[count:].rows()) == looksLikeData {
		above := t.sample[count-1]
		if above.filled() > 1 || !above.has(0) && width <= 2 {
			return count - 1
		}
	}
	return count
}

// adjoins reports whether a row of the sample comes right after the one before, with no blank row between them.
func (t *sheetTop) adjoins(i int) bool { return t.sample[i].number == t.sample[i-1].number+1 }

func (t *sheetTop) isTitle(i, width int) bool {
	r := t.sample[i]
	switch {
	case width == 1:
		return false
	case r.filled() == 1 && r.has(0):
		return true
	case r.filled() == 1 && t.spanned(r) == 1:
		return true
	default: // A label across some columns, and not the first, is part of the header.
		return 2*t.spanned(r) <= width && t.spanned(r) == r.filled()
	}
}

// countRowsSetApart finds titles such as "Date: | 1 May" by the blank row and the whole header that follow them.
func (t *sheetTop) countRowsSetApart(limit, width int) int {
	for i := 1; i < limit && t.sample[i-1].filled() < width; i++ {
		r := t.sample[i]
		if !t.adjoins(i) && r.filled() > 1 && t.spanned(r) >= width && r.isAllText() {
			return i
		}
	}
	return 0
}

// countHeaderRows returns how many rows the header has, given its first.
func (t *sheetTop) countHeaderRows(first int) int {
	count := 1
	for count < maxHeaderRows && first+count < len(t.sample)-1 && t.continuesHeader(first, first+count) {
		count++
	}
	return count
}

func (t *sheetTop) continuesHeader(first, next int) bool {
	r := t.sample[next]
	var groups, reaches bool
	for _, m := range t.merged {
		isInHeader := m.Top >= t.sample[first].number && m.Top < r.number
		reaches = reaches || isInHeader && m.Bottom >= r.number
		groups = groups || m.Top == t.sample[next-1].number && m.Right > m.Left
	}
	unnamed := t.cellsUnderNoName(first, next)
	verdict := judgeFirstRow(t.sample[next:].rows())
	switch {
	case reaches:
		return true
	case next-first > 1 && unnamed == r.filled() && r.isAllText(): // pandas gives the index's name a row of its own.
		return true
	case !t.adjoins(next):
		return false
	case groups:
		return verdict == looksLikeHeader || r.isAllText() && hasRepeats(r.texts) && verdict != looksLikeData
	default:
		return unnamed > 1 && r.isAllText() && verdict == looksLikeHeader
	}
}

// cellsUnderNoName counts a row's cells in the columns to which the rows above it have given no name.
func (t *sheetTop) cellsUnderNoName(first, next int) int {
	count := 0
	for column := range t.columns {
		isNamed := slices.ContainsFunc(t.sample[first:next], func(r gridRow) bool { return r.has(column) })
		if t.sample[next].has(column) && !isNamed {
			count++
		}
	}
	return count
}

func hasRepeats(texts []string) bool {
	filled := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "" })
	slices.Sort(filled)
	return len(slices.Compact(filled)) < len(filled)
}

// names joins the rows of a header, so that "Sales" above "Q1" and "Q2" gives "Sales Q1" and "Sales Q2".
func (t *sheetTop) names(header gridSample) []string {
	names := make([]string, len(t.columns))
	for i, r := range header {
		parts := r.names(t.sheet.Grid)
		isMerged := t.spreadMerged(r.number, parts)
		if !isMerged && i+1 < len(header) {
			spreadRight(parts, header[i+1])
		}
		for column, part := range parts {
			names[column] = strings.TrimSpace(names[column] + " " + part)
		}
	}
	return names
}

// spreadMerged gives a merged cell's text to each column that it covers. It returns false if the row has none.
func (t *sheetTop) spreadMerged(row int, parts []string) (found bool) {
	covered := 0
	for _, m := range t.merged {
		if m.Top != row || m.Right == m.Left || covered > len(parts) { // Only a damaged sheet has them overlap.
			continue
		}
		for column := m.Left; column <= m.Right; column++ {
			parts[column] = parts[m.Left]
			covered++
		}
		found = true
	}
	return found
}

// spreadRight is for a label that stands over several columns without being merged across them.
func spreadRight(parts []string, below gridRow) {
	for column := 1; column < len(parts); column++ {
		if parts[column] == "" && below.has(column) && below.has(column-1) {
			parts[column] = parts[column-1]
		}
	}
}
