package table

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A layout is what the first rows say of the rest.
type layout struct {
	start    int   // of the first row of data
	body     []row // a sample of those
	width    int
	trailing int // empty cells that may end a row, past the width
}

func filled(r row) (count, last int) {
	for i, cell := range r.cells {
		if cell != "" {
			count, last = count+1, i+1
		}
	}
	return count, last
}

func withoutEmpty(rows []row) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.empty })
}

// titleRows counts the rows above the table, blank ones too.
func titleRows(rows []row, width int) (count int) {
	padded := -1 // the first of those that are as wide as the table, and may yet be part of it
	for ; count < len(rows); count++ {
		r := rows[count]
		cells, last := filled(r)
		switch {
		case r.empty, excelHint.MatchString(strings.Join(r.cells, ";")):
		case len(r.cells) != width && strings.HasPrefix(r.cells[0], "#"), isComment(r) && width > 1:
		case width > 1 && len(r.cells) <= max(1, (width-1)/2):
		case len(r.cells) != width && count+1 < len(rows) && rows[count+1].empty && count < 10 && len(withoutEmpty(rows[count+1:])) > 1:
		case width > 1 && last <= max(1, min(2, width-2)) && cells == last:
			if padded < 0 {
				padded = count
			}
		default:
			if below := withoutEmpty(rows[count:]); padded >= 0 && (cells < len(r.cells)/2+1 || vote(below) < 0 || vote(below) == 0 && padded+1 == count && width == 2) {
				return padded
			}
			return count
		}
	}
	return max(padded, 0)
}

// vote is above 0 if the first row looks like a header, below if it looks like data.
func vote(rows []row) int {
	var header, data, years, counted int
	for i, name := range rows[0].cells {
		kinds, values, again, yearLike := map[Type]int{}, 0, false, true
		for _, r := range rows[1:] {
			if i < len(r.cells) && !isMissingWord(r.cells[i]) && !slices.Equal(r.cells, rows[0].cells) {
				kinds[kindOf(r.cells[i])]++
				values, again, yearLike = values+1, again || r.cells[i] == name, yearLike && isYear(r.cells[i])
			}
		}
		own := kindOf(name)
		switch typed := values > 0 && kinds[Text]*5 <= values; {
		case isMissingWord(name):
		case typed && kinds[own]*2 < values:
			header++
		case own == Float && isYear(name) && !yearLike:
			years++
		case name == strconv.Itoa(i) && !again:
			counted++
		case own != Text, again:
			data++
		}
	}
	switch {
	case header > 0 && header*3 >= data:
		return 1
	case data > 0:
		return -1
	case years > 0 || counted > 1:
		return 1
	}
	return -counted
}

func isYear(cell string) bool {
	return len(cell) == 4 && cell >= "1800" && cell <= "2100" && kindOf(cell) == Float
}

// findLayout names the columns, and sets the table's dialect for what it finds.
func (r *reader) findLayout(rows []row, end int) (layout, error) {
	t, o := r.table, r.options
	width, _ := usualWidth(rows)
	skip := 0
	if o.SkipRows == nil {
		skip = titleRows(rows, width)
	}
	for _, title := range withoutEmpty(rows[:skip]) {
		if text := strings.TrimSpace(strings.Join(title.cells, " ")); !strings.HasPrefix(strings.ToLower(text), "sep=") {
			t.titles = append(t.titles, text)
		}
	}
	if len(t.titles) > 0 {
		t.note("%d rows above the table were skipped, starting with %s: skip_rows=0 keeps them", skip, Quote(t.titles[0]))
	}
	t.Dialect.SkipRows = skip + value(o.SkipRows)
	l := layout{start: end, body: withoutEmpty(rows[skip:])}
	if len(l.body) == 0 {
		l.width = len(o.Names)
		return l, r.name(o.Names, l.width)
	}
	first := l.body[0]
	if t.Dialect.Header = value(o.Header); o.Header == nil {
		if t.Dialect.Header = vote(l.body) >= 0; !t.Dialect.Header && o.Names == nil {
			t.note("the first row looks like data, so the columns are named by number: header=True takes it for a header")
		}
	}
	var names []string
	width, share := usualWidth(l.body[min(1, len(l.body)-1):])
	if l.start, l.width = first.start, width; t.Dialect.Header {
		l.start, l.body, names, l.width = first.end, l.body[1:], first.cells, len(first.cells)
	}
	used := 0
	for _, r := range append(l.body, first) {
		_, last := filled(r)
		used = max(used, last)
	}
	switch widest := max(l.width, width); {
	case used < widest && (names != nil || used == widest-1): // the lines end in separators
		l.width, l.trailing, t.uneven = used, widest-used, true
	case width == l.width+1 && share == 1 && len(l.body) > 1:
		names, l.width = slices.Insert(slices.Clone(names), 0, ""), width
		t.alarm("the header is one name short of every row, so the first column was left unnamed: names=[...] names them all")
	case width > l.width && share > 0.5 && len(l.body) > 2:
		l.width = width
		t.alarm("the header has %d names, and most rows have %d cells: names=[...] names them all", len(names), width)
	}
	if o.Names != nil && len(o.Names) != l.width {
		return l, errorf("names has %d names, and the file has %d columns", len(o.Names), l.width)
	} else if o.Names != nil {
		names, t.renamed = o.Names, true
	}
	return l, r.name(names, l.width)
}

// name makes the columns, with names that differ even to SQL, which ignores case.
func (r *reader) name(given []string, width int) error {
	t := r.table
	if width > maxColumns {
		return errorf("it has more than %d columns", maxColumns)
	}
	names, spoken, next := make([]string, width), map[string]bool{}, map[string]int{}
	for i := range min(width, len(given)) {
		if names[i] = strings.ReplaceAll(given[i], "\x00", ""); r.syntax.trim {
			names[i] = strings.TrimSpace(names[i])
		}
		t.renamed, spoken[strings.ToLower(names[i])] = t.renamed || names[i] != given[i], true
	}
	for i, name := range names {
		base := name
		if name == "" {
			base = fmt.Sprint("column_", i+1)
		}
		key, unique := strings.ToLower(base), base
		for next[strings.ToLower(unique)] > 0 || unique != name && spoken[strings.ToLower(unique)] {
			next[key] = max(next[key], 1) + 1
			unique = fmt.Sprint(base, "_", next[key])
		}
		next[strings.ToLower(unique)] = 1
		if t.renamed = t.renamed || unique != name; unique != name && name != "" {
			t.note("column %d is named %s like an earlier one, and is now %s", i+1, Quote(name), Quote(unique))
		}
		t.Columns = append(t.Columns, &Column{Name: unique})
	}
	for _, name := range slices.Sorted(maps.Keys(r.options.Types)) {
		if name != "*" && !slices.ContainsFunc(t.Columns, func(c *Column) bool { return c.Name == name }) {
			return errorf("types names %s, which is not a column: there are %s", Quote(name), t.someNames())
		}
	}
	return nil
}

func (t *Table) someNames() string {
	var names []string
	for _, c := range t.Columns[:min(len(t.Columns), 40)] {
		names = append(names, Quote(c.Name))
	}
	return strings.Join(names, ", ")
}
