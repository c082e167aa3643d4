package jsongrid

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/mayfly-sandbox/mayfly/internal/table/grid"
)

// The ways to take an object of objects, as pandas names them.
const (
	ByColumns = "columns" // its keys are the columns, as DataFrame.to_json writes by default
	ByIndex   = "index"   // its keys are the rows
)

func (b *builder) addObjectOfObjects(members []member) error {
	first, err := b.membersOf(members[0].value)
	if err != nil {
		return err
	}
	b.Orient = cmp.Or(b.options.Orient, guessOrient(members, first))

	var keys []string
	if b.Orient == ByIndex {
		keys, err = b.addKeyedRows(members)
	} else {
		keys, err = b.addKeyedColumns(members)
	}
	if err != nil {
		return err
	}
	return b.addKeys(keys)
}

// guessOrient goes by which keys count from 0, and then by the values of the first inner object. Those of a row are
// likely to be of several kinds, and tables have more rows than columns.
func guessOrient(outer, inner []member) string {
	isNumbered := func(members []member) bool {
		return !slices.ContainsFunc(members, func(m member) bool {
			_, err := strconv.Atoi(m.key)
			return err != nil
		})
	}
	kinds := map[byte]bool{}
	for _, m := range inner {
		kinds[byte(m.value.Kind())] = true
	}
	kinds['t'] = kinds['t'] || kinds['f']
	differing := 0
	for _, kind := range []byte(`"0t{[`) {
		if kinds[kind] {
			differing++
		}
	}

	switch {
	case isNumbered(inner) && !isNumbered(outer):
		return ByColumns
	case isNumbered(outer) && !isNumbered(inner), differing > 1, len(outer) > len(inner):
		return ByIndex
	default:
		return ByColumns
	}
}

func (b *builder) addKeyedRows(members []member) (keys []string, _ error) {
	for _, m := range members {
		if err := b.addRow(newDecoder(m.value)); err != nil {
			return nil, err
		}
		if err := b.step(); err != nil {
			return nil, err
		}
		keys = append(keys, m.key)
	}
	return keys, nil
}

func (b *builder) addKeyedColumns(members []member) (keys []string, _ error) {
	const overhead = 100
	rows := map[string]int{}
	for _, m := range members {
		f := newField(m.key)
		if err := b.giveColumn(f); err != nil {
			return nil, err
		}
		decoder := newDecoder(m.value)
		err := b.eachInside(decoder, func() error {
			key, err := b.readString(decoder)
			if err != nil {
				return err
			}
			row, isKnown := rows[string(key)]
			if !isKnown {
				if err := b.Spend(int64(overhead + len(key))); err != nil {
					return err
				}
				row = len(keys)
				keys = append(keys, string(key))
				rows[keys[row]] = row
			}
			return b.addValue(decoder, f, row, maxFlattened)
		})
		if err != nil {
			return nil, err
		}
	}
	for _, cells := range b.Columns { // Each column may have had its keys in another order.
		slices.SortStableFunc(cells, func(x, y grid.Cell) int { return cmp.Compare(x.Row, y.Row) })
	}
	b.Rows = len(keys)
	return keys, nil
}

// addKeys makes a column of the rows' keys, unless those only count the rows.
func (b *builder) addKeys(keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	labels := newField(indexName)
	if err := b.giveColumn(labels); err != nil {
		return err
	}
	for row, key := range keys {
		number, err := strconv.Atoi(key)
		cell := grid.Cell{Kind: grid.Integer, Bits: uint64(number)}
		if err != nil || strconv.Itoa(number) != key {
			cell, err = b.AddText([]byte(key))
		}
		if err != nil {
			return err
		}
		cell.Row = int32(row)
		if err := b.Add(labels.column, cell); err != nil {
			return err
		}
	}
	b.dropIfCounting(labels)
	return nil
}
