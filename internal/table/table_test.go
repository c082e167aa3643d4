package table

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func readText(text, options string, chunkSize int64) (*Table, error) {
	o, err := ParseOptions([]byte("{" + options + "}"))
	if err != nil {
		return nil, err
	}
	return read(context.Background(), inMemory([]byte(text)), o, &Budget{Limit: 256 << 20}, chunkSize)
}

func cells(t *Table) (rows [][]string) {
	for row := range t.Rows {
		rows = append(rows, nil)
		for _, c := range t.Columns {
			text, _ := c.Cell(row)
			rows[row] = append(rows[row], text)
		}
	}
	return rows
}

// brief is "name:type[value|value]" for each column, with ∅ for missing.
func brief(t *Table) string {
	var columns []string
	for _, c := range t.Columns {
		var values []string
		for row := range t.Rows {
			text, ok := c.Cell(row)
			values = append(values, map[bool]string{true: text, false: "∅"}[ok])
		}
		columns = append(columns, fmt.Sprintf("%s:%s[%s]", c.Name, c.Type, strings.Join(values, "|")))
	}
	return strings.Join(columns, " ")
}

func encoded(e encoding.Encoding, text string) string {
	out, _ := e.NewEncoder().String(text)
	return out
}

func zipped(text string) string {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestCompression)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func TestAsPeopleSaveIt(t *testing.T) {
	const clean = "city,day,sales,open\nZürich,2024-01-31,1234.5,true\n\"Köln, Süd\",2024-02-01,,false\n"
	const want = "city:text[Zürich|Köln, Süd] day:date[2024-01-31|2024-02-01] sales:float[1234.5|∅] open:boolean[true|false]"
	for name, text := range map[string]string{
		"clean":         clean,
		"CRLF":          strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":            strings.ReplaceAll(clean, "\n", "\r"),
		"no last break": strings.TrimSpace(clean),
		"BOM":           "\ufeff" + clean,
		"gzip":          zipped(clean),
		"UTF-16":        encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), clean),
		"bare UTF-16":   encoded(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), clean),
		"Windows-1252":  encoded(charmap.Windows1252, clean),
		"pasted":        strings.Replace(clean, "ü", "\xfc", 1),
		"titles":        "Sales report\nMade on,2024-03-01,,\n\n" + clean + ",,,\n\n",
		"comments":      "# made by, a tool, at, noon\n" + clean,
		"German":        "sep=;\ncity;day;sales;open\nZürich;31.01.2024;1.234,5;WAHR\nKöln, Süd;01.02.2024;-;FALSCH\n",
		"American":      "city\tday\tsales\topen\nZürich\t1/31/2024\t1,234.50\tYes\nKöln, Süd\t2/1/2024\tN/A\tNo\n",
		"padded":        "city | day | sales | open\n Zürich | 31 Jan 2024 | 1 234.5 | T\n \"Köln, Süd\" | Feb 1, 2024 |  | F\n",
		"trailing":      strings.ReplaceAll(clean, "\n", ",\n"),
		"single quotes": "'city','day','sales','open'\n'Zürich','2024/01/31','1234.5','Y'\n'Köln, Süd','2024/02/01','NULL','N'\n",
	} {
		if got, err := readText(text, "", 1<<20); err != nil || brief(got) != want || got.Alarms > 0 {
			t.Errorf("%s: %v", name, describe(got, err))
		}
	}
}

func describe(t *Table, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	return brief(t) + " notes: " + strings.Join(t.Notes, "; ")
}

func TestNothingIsMisreadInSilence(t *testing.T) {
	late := "n\n" + strings.Repeat("1\n", 40_000)
	for _, c := range []struct{ text, options, want, note string }{
		{"zip\n01234\n98765", "", "zip:text[01234|98765]", "would not survive"},
		{"id\n1\n99999999999999999999", "", "id:text[1|99999999999999999999]", "row 2"},
		{"id\n-9223372036854775808\n9007199254740993", "", "id:integer[-9223372036854775808|9007199254740993]", ""},
		{"x\n0.5\n9007199254740993", "", "x:text[0.5|9007199254740993]", "too many digits"},
		{"phone\n+4930123456\n+4930123457", "", "phone:text[", ""},
		{"x\n1e-3\n.5\n-inf", "", "x:float[0.001|0.5|-inf]", ""},
		{late + "2.5", "", "n:float[1|", ""},
		{late + "007", "", "|1|007]", "row 40001"},
		{late + "caf\xe9", "", "|1|café]", "windows-1252"},
		{"country,n\nNA,NA\nDE,1\nNO,2", "", "country:text[NA|DE|NO] n:integer[∅|1|2]", "kept as one"},
		{"name,n\nNA,1\nAna,2\nNone,3", "", "name:text[∅|Ana|None]", `missing=[""]`},
		{"sex,n\nF,1\nF,2", "", "sex:text[F|F]", ""},
		{"d\n01/02/2024\n03/04/2024", "", "d:text[01/02/2024|", "dayfirst=True"},
		{"d\n01/02/2024\n03/04/2024", `"dayfirst":true`, "d:date[2024-02-01|2024-04-03]", ""},
		{"d\n13/02/2024\n02/13/2024", "", "d:text[", "one order"},
		{"d\n2024-02-30\n2024-01-01\n2024-01-02", "", "d:text[", "2024-02-30"},
		{"t\n2024-01-01T00:30:00+01:00\n2024-01-01 12:00:00.5Z", "", "t:datetime[2023-12-31 23:30:00+00:00|2024-01-01 12:00:00.500000+00:00]", ""},
		{"t\n1/31/24 12:05 AM\n2024-02-01", "", "t:datetime[2024-01-31 00:05:00|2024-02-01 00:00:00]", "two digits"},
		{"v\n1.2.10\n1.13.10", "", "v:text[", ""},
		{"k,x\na,\"1,234\"\nb,\"5,678\"", "", "x:text[1,234|5,678]", `decimal="."`},
		{"k,x\na,\"1,234\"\nb,\"5,678\"", `"thousands":","`, "x:integer[1234|5678]", ""},
		{"k;x\na;1.234\nb;5", "", "x:text[1.234|5]", `decimal=","`},
		{"x;y\n1.234;0,5\n5;1", "", "x:integer[1234|5] y:float[0.5|1]", "read as thousands"},
		{"x;y\n1.234;0.5\n5;1", "", "x:float[1.234|5]", ""},
		{"x\n1,5\n2,25", "", "x:float[1.5|2.25]", ""},
		{"x,n\n(7.75),(1)\n2.5-,(2)\n1,3", "", "x:float[-7.75|-2.5|1] n:text[(1)|", ""},
		{"x,y,z\n----,1.5--,(1.5-)\n---,-1.5-,(1.5-", "", "x:text[----|---] y:text[1.5--|-1.5-] z:text[(1.5-)|(1.5-]", ""},
		{"k,n\na,1\nb,2\nTotal,3", "", "n:integer[1|2|3]", "leave it out of sums"},
		{"price,n\n$5,1\n$7.50,2", "", "price:text[", "have a unit"},
		{"a,b\n1,2\n3\n\"x\ny\",5\n6,7,8\n9,9", "", "b:integer[2|∅|5|7|9]", "2 cells on lines 3, 6"},
		{"a,b\n1,2\n3\n4,5", `"bad_rows":"skip"`, "a:integer[1|4]", "line 3: it was skipped"},
		{"a,b\n1,2\n3\n4,5", `"bad_rows":"error"`, "error: the row does not have 2 cells on line 3", ""},
		{"a,b\n\"5 pipe,1\nnut,2\n\"bolt\",3", "", `a:text["5 pipe|nut|bolt]`, "out of place on line 2"},
		{"a,b\n\"say \\\"hi\\\", ok\",1\n\"x\",2", "", `a:text[say "hi", ok|x]`, ""},
		{"1,2.5\n3,4.5", "", "column_1:integer[1|3]", "header=True"},
		{"country,2019,2020\nPeru,5,6\nChad,7,8", "", "2019:integer[5|7]", ""},
		{",a,A,a_2\n0,1,2,3", "", "column_1:integer[0] a:integer[1] A_3:integer[2] a_2:integer[3]", "now \"A_3\""},
		{"a,b\nr1,1,2\nr2,3,4", "", "column_1:text[r1|r2] a:integer[1|3]", "one name short"},
		{"a,b\n", "", "a:text[] b:text[]", ""},
		{"", "", "", "no rows"},
		{"x\n1,2\n3,4", `"delimiter":",","skip_rows":1,"header":false,"names":["p","q"],"types":{"p":"text","*":"float"}`, "p:text[1|3] q:float[2|4]", ""},
		{"x\n1\n-999", `"missing":["-999"]`, "x:integer[1|∅]", ""},
		{"x\n1\nmany", `"types":{"x":"integer"}`, `error: column "x" is not integer: row 2 has "many"`, ""},
		{"", `"names":["p","q"]`, "p:text[] q:text[]", ""},
		{"x\n1", `"types":{"y":"text"}`, `error: types names "y", which is not a column: there are "x"`, ""},
		{"x\n1", `"sap":";"`, `error: there is no option "sap"`, ""},
		{encoded(simplifiedchinese.GBK, "城市,数量\n北京,1\n上海,2"), "", "城市:text[北京|上海]", "gbk"},
		{encoded(japanese.ShiftJIS, "都市,数\n東京,1\nさいたま,2"), "", "都市:text[東京|さいたま]", "shift_jis"},
		{encoded(charmap.Windows1252, "q,n\n“Good”,1\nit’s,2\n€5,3"), "", "q:text[“Good”|it’s|€5]", "windows-1252"},
		{"PK\x03\x04", "", "error: it is not CSV but a zip", ""},
		{zipped(late)[:100], "", "error: the file is damaged", ""},
	} {
		got := describe(readText(c.text, c.options, 1<<14))
		if data, notes, _ := strings.Cut(got, " notes: "); !strings.Contains(data, c.want) || !strings.Contains(notes, c.note) {
			t.Errorf("%.80q {%s}\n got %.300s\nwant %s, and a note with %q", c.text, c.options, got, c.want, c.note)
		}
	}
}

func TestAbuseIsRefused(t *testing.T) {
	for want, text := range map[string]string{
		"more than 500 times":     zipped(strings.Repeat("0", 16<<20)),
		"more than 16384 columns": strings.Repeat("a,", 1_000_000),
		"no row ends":             strings.Repeat("x", 40<<20),
		"line 5 is longer":        "a,b\n1,2\n1,2\n1,2\n3,\"" + strings.Repeat("x\n", 5<<20),
		"memory limit":            strings.Repeat("a,", 9000) + "z\n" + strings.Repeat(strings.Repeat("1,", 9000)+"1\n", 4) + strings.Repeat("1\n", 1<<20),
	} {
		if got := describe(readText(text, "", 1<<20)); !strings.Contains(got, want) {
			t.Errorf("want %q, got %.200s", want, got)
		}
	}
}

func TestItStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Read(ctx, strings.NewReader("a\n1\n"), 4, Options{}, &Budget{Limit: 1 << 20}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestItAgreesWithEncodingCSVAtEveryChunkBoundary(t *testing.T) {
	cell := rapid.StringOfN(rapid.SampledFrom([]rune("ab1é ,\"\n")), 0, 5, -1)
	rapid.Check(t, func(t *rapid.T) {
		width := rapid.IntRange(2, 4).Draw(t, "width")
		records := rapid.SliceOfN(rapid.SliceOfN(cell, width, width), 0, 8).Draw(t, "records")
		var text strings.Builder
		w := csv.NewWriter(&text)
		_ = w.WriteAll(append([][]string{strings.Split("abcd"[:width], "")}, records...))
		want, err := csv.NewReader(strings.NewReader(text.String())).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		want = slices.DeleteFunc(want[1:], func(record []string) bool { return strings.Join(record, "") == "" })
		for size := 1; size <= text.Len(); size++ {
			got, err := readText(text.String(), `"delimiter":",","quote":"\"","header":true,"skip_rows":0,"trim":false,"types":{"*":"text"}`, int64(size))
			if err != nil || got.Alarms > 0 || !slices.EqualFunc(cells(got), want, slices.Equal) {
				t.Fatalf("%q in chunks of %d: %s", text.String(), size, describe(got, err))
			}
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"a,b\n1,\"x\n\"\"y\"\r\n2.5,z", "t\n\nd;n\n1.2.2024;1,5\n", "\xff\xfea\x00", "'a'|b\n\"\\\"|\"q\n", "a\n1 Jan 24 1:00 PM +01"} {
		f.Add(seed, uint8(3))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		whole, err := readText(text, "", 1<<20)
		if want, got := describe(whole, err), describe(readText(text, "", int64(size)+1)); got != want || !utf8.ValidString(got) {
			t.Fatalf("whole: %s\nin chunks: %s", want, got)
		}
		for i := 0; err == nil && i < len(whole.Columns); i++ {
			if c := whole.Columns[i]; len(c.Numbers)+len(c.Codes) != whole.Rows || c.Summarize().Distinct > whole.Rows-c.Missing {
				t.Fatalf("%+v", c)
			}
		}
	})
}

func TestTheCacheKeepsUsersApartAndKeepsToItsBudget(t *testing.T) {
	cache, reads := NewCache(12<<10), ""
	for _, user := range "aabacab" {
		budget := &Budget{Limit: 1 << 20}
		got, err := cache.Get(t.Context(), Key{User: string(user)}, budget, func() (*Table, bool, error) {
			reads += string(user)
			table, err := Read(t.Context(), strings.NewReader("a\n1"), 3, Options{}, budget)
			return table, true, err
		})
		if err != nil || budget.Used() != got.Size() {
			t.Fatalf("it was charged %d: %v", budget.Used(), err)
		}
	}
	if reads != "abcb" {
		t.Errorf("it read for %s", reads)
	}
}
