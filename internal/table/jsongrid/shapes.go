package jsongrid

import (
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mayfly-sandbox/mayfly/internal/table/grid"
)

// maxWrappers is how many objects may lie around an array of rows.
const maxWrappers = 4

// A member is a key of an object and its value.
type member struct {
	key   string
	value jsontext.Value
}

// addDocument finds the table in a file's one value.
func (b *builder) addDocument(text jsontext.Value) error {
	switch text.Kind() {
	case '[':
		return b.addArray(text)
	case '{':
		return b.addObject(text)
	default:
		return errors.New("it is not a table: its JSON has no array and no object")
	}
}

func (b *builder) addArray(array []byte) error {
	decoder := newDecoder(array)
	return b.eachInside(decoder, func() error { return b.addRow(decoder) })
}

func (b *builder) addObject(object []byte) error {
	members, err := b.membersOf(object)
	if err != nil || len(members) == 0 {
		return err
	}
	ofObjects := allAre(members, '{')
	if ofObjects && b.options.Orient != "" {
		return b.addObjectOfObjects(members)
	}
	if names, data := find(members, "columns"), find(members, "data"); holds(names, `"0`) && isSplitData(data) {
		return b.addSplit(names, find(members, "index"), data)
	}

	arrays, err := b.arraysOfRows(members, "", 1)
	switch {
	case err != nil:
		return err
	case len(arrays) > 0 && !isRecordsByKey(members, arrays):
		return b.addChosen(arrays)
	case allAre(members, '['):
		return b.addColumnArrays(members)
	case ofObjects:
		return b.addObjectOfObjects(members)
	default:
		return b.addRow(newDecoder(object))
	}
}

func (b *builder) membersOf(object []byte) ([]member, error) {
	const overhead = 100
	var members []member
	decoder := newDecoder(object)
	err := b.eachInside(decoder, func() error {
		key, err := b.readString(decoder)
		if err != nil {
			return err
		}
		if err := b.Spend(int64(overhead + len(key))); err != nil {
			return err
		}
		found := member{key: string(key)}
		value, err := decoder.ReadValue()
		end := int(decoder.InputOffset())
		found.value = object[end-len(value) : end] // The decoder's own slice is good only until its next call.
		members = append(members, found)
		return err
	})
	return members, err
}

func allAre(members []member, kind jsontext.Kind) bool {
	return !slices.ContainsFunc(members, func(m member) bool { return m.value.Kind() != kind })
}

// find returns the value of a key, or nil.
func find(members []member, key string) jsontext.Value {
	for _, m := range members {
		if m.key == key {
			return m.value
		}
	}
	return nil
}

// holds is true of an array whose first item is of one of some kinds.
func holds(value jsontext.Value, kinds string) bool {
	return value.Kind() == '[' && strings.IndexByte(kinds, byte(value[1:].Kind())) >= 0
}

// isSplitData is true of an array of arrays, and of an empty one.
func isSplitData(data jsontext.Value) bool {
	return holds(data, "[]")
}

// arraysOfRows returns the arrays of objects or of arrays that are among the members or inside them, by their paths.
func (b *builder) arraysOfRows(members []member, prefix string, depth int) ([]member, error) {
	var found []member
	for _, m := range members {
		if err := b.Spend(int64(len(prefix) + len(m.key))); err != nil {
			return nil, err
		}
		if holds(m.value, "{[") {
			found = append(found, member{key: prefix + m.key, value: m.value})
		}
		if m.value.Kind() != '{' || depth == maxWrappers || !slices.Contains(m.value, '[') {
			continue
		}
		inner, err := b.membersOf(m.value)
		if err != nil {
			return nil, err
		}
		deeper, err := b.arraysOfRows(inner, prefix+m.key+".", depth+1)
		if err != nil {
			return nil, err
		}
		found = append(found, deeper...)
	}
	return found, nil
}

// isRecordsByKey is true of an object of objects that each have an array, such as orders by their IDs with their items.
func isRecordsByKey(members, arrays []member) bool {
	const fewest = 3
	return len(members) >= fewest && len(arrays) >= len(members) && allAre(members, '{')
}

func (b *builder) addChosen(arrays []member) error {
	paths := make([]string, len(arrays))
	longest := 0
	for i, array := range arrays {
		paths[i] = array.key
		if len(array.value) > len(arrays[longest].value) {
			longest = i
		}
	}
	if data := slices.Index(paths, "data"); data >= 0 { // A schema may be longer than the few rows that it describes.
		longest = data
	}
	chosen, err := b.options.Choose(paths, longest)
	if err != nil {
		return err
	}
	return b.addArray(arrays[chosen].value)
}

// addSplit reads the names, the index and the rows that pandas writes apart with orient="split".
func (b *builder) addSplit(names, index, data jsontext.Value) error {
	decoder := newDecoder(names)
	err := b.eachInside(decoder, func() error {
		name, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		named := newField(name.String())
		return errors.Join(b.Spend(int64(len(named.path))), b.giveColumn(named))
	})
	if err != nil {
		return err
	}
	if err := b.addArray(data); err != nil || index.Kind() != '[' {
		return err
	}
	return b.addIndex(index)
}

// addIndex makes a column of a frame's index, unless that only counts the rows.
func (b *builder) addIndex(index jsontext.Value) error {
	labels := newField(indexName)
	if err := b.addColumnArray(labels, index, b.Rows); err != nil {
		return err
	}
	b.dropIfCounting(labels)
	return nil
}

// indexName is the name of the column that the keys of rows go in.
const indexName = "index"

// dropIfCounting drops the last column if it is 0, 1, 2 and so on.
func (b *builder) dropIfCounting(last *field) {
	if last.column == noColumn || last.column >= len(b.Columns) {
		return
	}
	for i, cell := range b.Columns[last.column] {
		if cell.Kind != grid.Integer || cell.Bits != uint64(i) {
			return
		}
	}
	b.fields = b.fields[:last.column]
	b.Columns = b.Columns[:last.column]
}

// addColumnArrays reads an object that has an array for each column.
func (b *builder) addColumnArrays(members []member) error {
	const anyLength = -1
	length := anyLength
	for _, m := range members {
		if err := b.addColumnArray(newField(m.key), m.value, length); err != nil {
			return err
		}
		length = b.Rows
	}
	return nil
}

// addColumnArray fails unless the array has the length, or that is negative.
func (b *builder) addColumnArray(f *field, array []byte, length int) error {
	if err := b.giveColumn(f); err != nil {
		return err
	}
	b.Rows = 0
	decoder := newDecoder(array)
	err := b.eachInside(decoder, func() error {
		b.Rows++
		return b.addValue(decoder, f, b.Rows-1, maxFlattened)
	})
	if err == nil && length >= 0 && b.Rows != length {
		return errors.New("it is not a table: its arrays differ in length; use the json module")
	}
	return err
}
