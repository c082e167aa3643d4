package table

import (
	"archive/zip"
	"errors"
	"io/fs"
	"strings"
	"testing"
)

var fuzzedOptions = []string{
	``,
	`"missing":["1"],"decimal":","`,
	`"types":{"*":"text"}`,
	`"types":{"*":"float"}`,
	`"header":false,"amounts":true`,
	`"orient":"index"`,
	`"header_rows":3,"merged":"repeat","skip_footer":1`,
}

// checkFuzzed passes if a file gives a sound table, or an error that is the file's own.
func checkFuzzed(t *testing.T, file string, options uint8) {
	parsed, err := ParseOptions([]byte("{" + fuzzedOptions[int(options)%len(fuzzedOptions)] + "}"))
	mustSucceed(err)
	got, err := read(t.Context(), inMemory([]byte(file)), parsed, nil, &Budget{Limit: smallBudget}, defaultChunkSize)
	if err == nil {
		err = checkSound(got)
	}
	if _, isTheFiles := errors.AsType[Error](err); err != nil && !isTheFiles && !errors.Is(err, ErrMemory) {
		t.Fatal(err)
	}
}

// FuzzSheet changes a sheet's XML. Changes to a zip file itself would seldom get past its checksums.
func FuzzSheet(f *testing.F) {
	for _, name := range []string{"layouts.xlsx", "values.xlsx", "pivot.xlsx"} {
		file := written(name)
		archive, err := zip.NewReader(strings.NewReader(file), int64(len(file)))
		mustSucceed(err)
		sheets, err := fs.Glob(archive, "xl/worksheets/*.xml")
		mustSucceed(err)
		for i, sheet := range sheets {
			content, err := fs.ReadFile(archive, sheet)
			mustSucceed(err)
			f.Add(string(content), `d "de" mmmm;[h]:mm`, uint8(i))
		}
	}
	f.Fuzz(func(t *testing.T, sheet, numberFormat string, options uint8) {
		parts := workbookParts(sheet)
		parts["xl/strings.xml"] = "<sst>" + repeated("<si><t>text %d</t></si>", 99) + "</sst>"
		parts["xl/styles.xml"] = `<styleSheet><numFmts><numFmt numFmtId="1" formatCode='` + numberFormat +
			`'/></numFmts><cellXfs><xf/><xf numFmtId="1"/><xf numFmtId="14"/><xf numFmtId="46"/></cellXfs>` +
			`</styleSheet>`
		checkFuzzed(t, archiveOf(parts), options)
	})
}

func FuzzParquet(f *testing.F) {
	for i, name := range []string{"sales.none", "sales.zstd", "sales.lz4", "encodings", "int96", "types", "nested"} {
		f.Add(written(name+".parquet"), uint8(i%4))
	}
	f.Fuzz(func(t *testing.T, file string, options uint8) {
		checkFuzzed(t, file, options)
		content := strings.NewReader(file)
		_, err := ReadRawParquet(t.Context(), content, content.Size(), nil, &Budget{Limit: smallBudget})
		if panicked, ok := errors.AsType[*PanicError](err); ok {
			t.Fatalf("%v\n%s", err, panicked.Stack)
		}
	})
}

func FuzzJSON(f *testing.F) {
	for i, text := range []string{
		`[{"a": 1, "b": {"c": "2024-01-01", "d": [NaN]}}, {"a": 1.5, "a": null}]`,
		`{"a": {"0": 1, "1": 2}, "b": {"1": "y", "0": "\ud83d"}}`,
		`{"columns": ["a"], "index": [0, 1], "data": [[1, true], []]}`,
		`{"x": {"rows": [["a", "b"], [1, 18446744073709551616]]}}`,
		`{"a": [1, "$2"], "b": [{}, []]}`,
		"{\"a\": 1}\n{\"b\": -Infinity}\nnull",
	} {
		f.Add(text, uint8(i))
	}
	f.Fuzz(checkFuzzed)
}

func TestNoOneByteOfParquetMakesItPanic(t *testing.T) {
	for _, name := range []string{"encodings.parquet", "int96.parquet"} {
		file := written(name)
		for i := range len(file) {
			for _, change := range []byte{0x01, 0x02, 0x80} {
				checkFuzzed(t, file[:i]+string([]byte{file[i] ^ change})+file[i+1:], 0)
			}
		}
	}
}
