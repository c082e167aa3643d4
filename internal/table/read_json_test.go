package table

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestTheShapesOfJSON(t *testing.T) {
	const (
		records = `[{"a": 1, "b": "x"}, {"b": "y", "a": 2}]`
		want    = "a:integer[1|2] b:text[x|y]"
	)
	checkReadings(t, []reading{
		{text: records, want: want},
		{text: byteOrderMark + "\n " + records, want: want},
		{text: records, options: `"extension":".jsonl"`, want: want},
		{text: zipped(records), want: want},
		{text: encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), records), want: want},
		{text: "{\"a\": 1, \"b\": \"x\"}\r\n\r\n{\"a\": 2, \"b\": \"y\"}\r\n", want: want},
		{text: `{"a": [1, 2], "b": ["x", "y"]}`, want: want},
		{text: `[["a", "b"], [1, "x"], [2, "y"]]`, want: want},
		{text: `[[1, "x"], [2]]`, want: "column_1:integer[1|2] column_2:text[x|∅]", note: "looks like data"},
		{text: `[1, null, 3]`, want: "value:integer[1|∅|3]"},
		{text: `{"a": 1, "b": "x"}`, want: "a:integer[1] b:text[x]"},
		{text: `[]`, note: "there are no rows in it"},
		{text: `{}`, note: "there are no rows in it"},

		// These are pandas' other ways to write a frame.
		{text: `{"a": {"0": 1, "1": 2}, "b": {"1": "y", "0": "x"}}`, want: want, note: "each was taken for a column"},
		{text: `{"0": {"a": 1, "b": "x"}, "1": {"a": 2, "b": "y"}}`, want: want, note: "each was taken for a row"},
		{text: `{"p": {"a": 1, "b": "x"}, "q": {"a": 2, "b": "y"}}`, want: want + " index:text[p|q]"},
		{text: `{"p": {"a": 1}, "q": {"a": 2}}`, options: `"orient":"columns"`, want: "q:integer[2] index:text[a]"},
		{
			text: `{"columns": ["a", "b"], "index": [5, 6], "data": [[1, "x"], [2, "y"]]}`,
			want: want + " index:integer[5|6]",
		},
		{
			text: `{"schema": {"fields": [{"name": "` + strings.Repeat("a", 99) + `"}]}, "data": ` + records + `}`,
			want: want,
		},
	})
}

func TestAnArrayInsideAnObject(t *testing.T) {
	const wrapped = `{"ok": true, "links": [{"to": 1}], "result": { "items": [ {"a": 1}, {"a": 2}]}}`
	checkReadings(t, []reading{
		{text: wrapped, want: "a:integer[1|2]", note: `the array "result.items": sheet=... picks another of "links"`},
		{text: wrapped, options: `"sheet":"links"`, want: "to:integer[1]"},
		{text: wrapped, options: `"format":"jsonl"`, want: `ok:boolean[true] links:text[[{"to": 1}]]`},
		{text: `{"rows": [{"a": 1}]}`, want: "a:integer[1]", note: "the rest of the file was left out"},
		{text: `[{"a": 1}]`, options: `"sheet":"a"`, want: "error: sheet picks among the arrays"},
	})
}

func TestTheValuesOfJSON(t *testing.T) {
	checkReadings(t, []reading{
		{text: `[{"a": {"b": 1, "c": {"d": true}}}, {"a": null}]`, want: "a.b:integer[1|∅] a.c.d:boolean[true|∅]"},
		{text: `[{"a.b": 1, "a": {"b": 2}}]`, want: "a.b:integer[1] a.b_2:integer[2]"},
		{text: `[{"a": [1, {"b": 2}]}]`, want: `a:text[[1, {"b": 2}]]`, note: "kept as their JSON text"},
		{text: `[{"a": 1, "a": 2}, {"a": 1, "a": null}]`, want: "a:integer[2|∅]", note: `the key "a" twice`},
		{text: `[{"a": null}, {}]`, want: "a:text[∅|∅]"},
		{text: `[1.0, 2]`, want: "value:float[1|2]"},
		{text: `[NaN, -Infinity, 1]`, want: "value:float[∅|-inf|1]"},
		{text: `["NaN \" NaN", "", "null", null]`, want: `value:text[NaN " NaN||null|∅]`},
		{text: `[9007199254740993]`, want: "value:integer[9007199254740993]"},
		{text: `[9007199254740993, 0.5]`, want: "value:text[9007199254740993|0.5]", note: "too many digits"},
		{text: `[18446744073709551616]`, want: "value:text[18446744073709551616]", note: "stays text"},
		{text: `["1.10", "2"]`, want: "value:text[1.10|2]", note: "is text in the file"},
		{text: `["yes", "no"]`, want: "value:text[yes|no]"},
		{text: `["$1.50", "$2"]`, options: `"amounts":true`, want: "value:float[1.5|2]"},
		{text: `[1, "2", "n/a", null]`, want: "value:integer[1|2|∅|∅]", note: "stores as text"},
		{text: `[1, 2, 3, "many"]`, want: "value:text[1|2|3|many]", note: `because of "many" in row 4`},
		{text: `["2024-02-29", null]`, want: "value:date[2024-02-29|∅]"},
		{text: `["2024-02-29T12:00:00.000Z"]`, want: "value:datetime[2024-02-29 12:00:00+00:00]"},
		{text: `["\u00e9\ud83d\ude00\ud83d"]`, want: "value:text[é😀\ufffd]"},
	})
}

func TestJSONThatIsNoTable(t *testing.T) {
	checkReadings(t, []reading{
		{text: "{\"a\": 1}\n{\"a\": 2}\n{\"a\": x}\n", want: "error: it is not valid JSON: line 3, column 7"},
		{text: "{\"a\": 1}\n{\"a\": 2\n{\"a\": 3}\n", want: "error: it is not valid JSON: line 2 is not complete"},
		{text: "{\"a\": 1}\n{\"a\": 2\n", want: "error: it is not valid JSON: line 2"},
		{text: `[{'a': 1}]`, want: "error: it is not valid JSON: line 1, column 3"},
		{text: `[{"a": 1},]`, want: "error: it is not valid JSON"},
		{text: `[{"a": 1}, 2]`, want: "error: it is not a table: row 2"},
		{text: `{"a": [1], "b": [1, 2]}`, want: "error: it is not a table: its arrays differ in length"},
		{text: "[\"\xe9\"]", want: "error: it is not UTF-8"},
		{text: "[\"\xe9\"]", options: `"encoding":"windows-1252"`, want: "value:text[é]"},
		{text: "42", options: `"extension":".json"`, want: "error: it is not a table"},
	})
}
