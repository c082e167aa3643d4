package table

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// leaves adds the name of each field that is not listed. It goes into a struct unless that is listed as a whole.
func leaves(v reflect.Value, listed map[uintptr]reflect.Type, names *[]string) {
	for i := range v.NumField() {
		field := v.Field(i)
		switch {
		case listed[field.UnsafeAddr()] == field.Type():
		case field.Kind() == reflect.Struct:
			leaves(field, listed, names)
		default:
			*names = append(*names, v.Type().Field(i).Name)
		}
	}
}

// unlisted returns the names of the fields of a struct to which none of the details points.
func unlisted(value any, details []any) string {
	listed := map[uintptr]reflect.Type{}
	for _, detail := range details {
		listed[reflect.ValueOf(detail).Pointer()] = reflect.TypeOf(detail).Elem()
	}
	var names []string
	leaves(reflect.ValueOf(value).Elem(), listed, &names)
	return strings.Join(names, " ")
}

func TestAFlatTableHasEveryField(t *testing.T) {
	table, column := new(Table), new(Column)
	if got := unlisted(table, table.details()); got != "Schema Columns" {
		t.Errorf("a table's details lack %s", got)
	}
	if got := unlisted(column, column.details()); got != "Numbers Absent Codes Offsets Bytes" {
		t.Errorf("a column's details lack %s", got)
	}
}

func TestAFlatTableIsTheSameTable(t *testing.T) {
	files := [][]byte{
		[]byte("a,b\n"),
		[]byte("Title\n\nn;when;ok;text;none\n1,5;31/01/2024;yes; é;\n;;no;;\n2;01/02/2024;;x;\n"),
	}
	paths, _ := filepath.Glob("testdata/files/*")
	for _, path := range paths {
		content, err := os.ReadFile(path)
		mustSucceed(err)
		files = append(files, content)
	}

	compared := 0
	for _, content := range files {
		budget := &Budget{Limit: 1 << 30}
		original, err := Read(t.Context(), bytes.NewReader(content), int64(len(content)), Options{}, budget)
		if err != nil {
			continue // Some of the files are there to be refused.
		}
		pieces, err := original.Flatten()
		mustSucceed(err)
		flat := slices.Concat(pieces...)
		again, err := Unflatten(flat)
		mustSucceed(err)
		show := func(table *Table) string { return showResult(table, nil) + table.PandasCall("f", "{}") }
		if show(again) != show(original) {
			t.Errorf("%s\nbecame\n%s", show(original), show(again))
		}
		for i, c := range original.Columns {
			same := again.Columns[i]
			values := func(c *Column) []any { return []any{c.Numbers, c.Absent, c.Codes, c.Dictionary} }
			if !reflect.DeepEqual(values(c), values(same)) {
				t.Errorf("%+v became %+v", c, same)
			}
		}
		if _, err := Unflatten(flat[:len(flat)-alignment]); err == nil {
			t.Error("a table that is cut short was taken")
		}
		compared++
	}
	if compared < 10 {
		t.Errorf("only %d tables were compared", compared)
	}
}
