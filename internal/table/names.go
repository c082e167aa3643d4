package table

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// nameColumns makes the columns with the names that the options give, or else with those of the header.
func (r *reader) nameColumns(header []string, width int) error {
	names := r.options.Names
	if names == nil {
		return r.makeColumns(header, width)
	}
	if len(names) != width {
		return errorf("names has %d names, and the file has %d columns", len(names), width)
	}
	r.table.renamed = true
	return r.makeColumns(names, width)
}

// makeColumns gives the table its columns. There may be more or fewer names than columns.
func (r *reader) makeColumns(given []string, width int) error {
	if width > maxColumns {
		return errTooManyColumns
	}
	t := r.table
	names := make([]string, width)
	for i, name := range firstN(given, width) {
		names[i] = strings.ReplaceAll(name, "\x00", "")
		if r.syntax.trim {
			names[i] = strings.TrimSpace(names[i])
		}
		t.renamed = t.renamed || names[i] != name
	}

	for i, unique := range uniqueNames(names) {
		// A trimmed name would otherwise keep all of its padding in memory, unseen by Size.
		t.Columns = append(t.Columns, &Column{Name: strings.Clone(unique)})
		if unique == names[i] {
			continue
		}
		t.renamed = true
		if names[i] != "" {
			t.note("column %d is named %s like an earlier one, and is now %s", i+1, Quote(names[i]), Quote(unique))
		}
	}
	return r.checkTypedNames()
}

// uniqueNames makes names differ even to SQL, which ignores case. An empty name becomes one such as column_3, and
// a repeated one gets a suffix such as _2. A made-up name is never one that the header has further on.
func uniqueNames(names []string) []string {
	inHeader := map[string]bool{}
	for _, name := range names {
		inHeader[strings.ToLower(name)] = true
	}

	taken := map[string]bool{}
	lastSuffix := map[string]int{}
	unique := make([]string, len(names))
	for i, name := range names {
		isFree := func(candidate string) bool {
			key := strings.ToLower(candidate)
			return !taken[key] && (candidate == name || !inHeader[key])
		}
		base := cmp.Or(name, fmt.Sprint("column_", i+1))
		baseKey := strings.ToLower(base)
		candidate := base
		for !isFree(candidate) {
			lastSuffix[baseKey] = max(lastSuffix[baseKey], 1) + 1
			candidate = fmt.Sprint(base, "_", lastSuffix[baseKey])
		}
		taken[strings.ToLower(candidate)] = true
		unique[i] = candidate
	}
	return unique
}

// checkTypedNames makes sure that each name in the option types is that of a column.
func (r *reader) checkTypedNames() error {
	if len(r.options.Types) == 0 {
		return nil
	}
	known := map[string]bool{otherColumns: true}
	for _, c := range r.table.Columns {
		known[c.Name] = true
	}
	for _, name := range slices.Sorted(maps.Keys(r.options.Types)) {
		if !known[name] {
			return errorf("types names %s, which is not a column: there are %s", Quote(name), r.table.firstNames())
		}
	}
	return nil
}

func (t *Table) firstNames() string {
	const shown = 40
	var names []string
	for _, c := range firstN(t.Columns, shown) {
		names = append(names, Quote(c.Name))
	}
	return strings.Join(names, ", ")
}
