package table

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func TestAsPeopleSaveIt(t *testing.T) {
	const clean = "city,day,sales,open\n" +
		"Zürich,2024-01-31,1234.5,true\n" +
		"\"Köln, Süd\",2024-02-01,,false\n"
	const want = "city:text[Zürich|Köln, Süd] day:date[2024-01-31|2024-02-01] " +
		"sales:float[1234.5|∅] open:boolean[true|false]"
	variants := map[string]string{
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
		"trailing":      strings.ReplaceAll(clean, "\n", ",\n"),

		"German": "sep=;\ncity;day;sales;open\n" +
			"Zürich;31.01.2024;1.234,5;WAHR\n" +
			"Köln, Süd;01.02.2024;-;FALSCH\n",
		"American": "city\tday\tsales\topen\n" +
			"Zürich\t1/31/2024\t1,234.50\tYes\n" +
			"Köln, Süd\t2/1/2024\tN/A\tNo\n",
		"padded": "city | day | sales | open\n" +
			" Zürich | 31 Jan 2024 | 1 234.5 | T\n" +
			" \"Köln, Süd\" | Feb 1, 2024 |  | F\n",
		"single quotes": "'city','day','sales','open'\n" +
			"'Zürich','2024/01/31','1234.5','Y'\n" +
			"'Köln, Süd','2024/02/01','NULL','N'\n",
	}
	for name, text := range variants {
		got, err := readText(text, "", defaultChunkSize)
		if err != nil || showColumns(got) != want || got.Alarms > 0 {
			t.Errorf("%s: %v", name, showResult(got, err))
		}
	}
}

func TestNothingIsMisreadInSilence(t *testing.T) {
	// What is added to this comes after the sample, and in a later chunk.
	late := "n\n" + strings.Repeat("1\n", 40_000)
	checkReadings(t, []reading{
		// Numbers and codes.
		{text: "zip\n01234\n98765", want: "zip:text[01234|98765]", note: "would not survive"},
		{text: "id\n1\n99999999999999999999", want: "id:text[1|99999999999999999999]", note: "row 2"},
		{text: "id\n-9223372036854775808\n9007199254740993", want: "id:integer[-9223372036854775808|9007199254740993]"},
		{text: "x\n0.5\n9007199254740993", want: "x:text[0.5|9007199254740993]", note: "too many digits"},
		{text: "phone\n+4930123456\n+4930123457", want: "phone:text["},
		{text: "x\n1e-3\n.5\n-inf", want: "x:float[0.001|0.5|-inf]"},
		{text: late + "2.5", want: "n:float[1|"},
		{text: late + "007", want: "|1|007]", note: "row 40001"},
		{text: late + "caf\xe9", want: "|1|café]", note: "windows-1252"},

		// Missing values.
		{text: "country,n\nNA,NA\nDE,1\nNO,2", want: "country:text[NA|DE|NO] n:integer[∅|1|2]", note: "kept as one"},
		{text: "name,n\nNA,1\nAna,2\nNone,3", want: "name:text[∅|Ana|None]", note: `missing=[""]`},
		{text: "sex,n\nF,1\nF,2", want: "sex:text[F|F]"},

		// Dates.
		{text: "d\n01/02/2024\n03/04/2024", want: "d:text[01/02/2024|", note: "dayfirst=True"},
		{text: "d\n01/02/2024\n03/04/2024", options: `"dayfirst":true`, want: "d:date[2024-02-01|2024-04-03]"},
		{text: "d\n13/02/2024\n02/13/2024", want: "d:text[", note: "one order"},
		{text: "d\n2024-02-30\n2024-01-01\n2024-01-02", want: "d:text[", note: "2024-02-30"},
		{
			text: "t\n2024-01-01T00:30:00+01:00\n2024-01-01 12:00:00.5Z",
			want: "t:datetime[2023-12-31 23:30:00+00:00|2024-01-01 12:00:00.500000+00:00]",
		},
		{
			text: "t\n1/31/24 12:05 AM\n2024-02-01",
			want: "t:datetime[2024-01-31 00:05:00|2024-02-01 00:00:00]",
			note: "two digits",
		},
		{text: "v\n1.2.10\n1.13.10", want: "v:text["},

		// Decimal marks and thousands.
		{text: "k,x\na,\"1,234\"\nb,\"5,678\"", want: "x:text[1,234|5,678]", note: `decimal="."`},
		{text: "k,x\na,\"1,234\"\nb,\"5,678\"", options: `"thousands":","`, want: "x:integer[1234|5678]"},
		{text: "k;x\na;1.234\nb;5", want: "x:text[1.234|5]", note: `decimal=","`},
		{text: "x;y\n1.234;0,5\n5;1", want: "x:integer[1234|5] y:float[0.5|1]", note: "read as thousands"},
		{text: "x;y\n1.234;0.5\n5;1", want: "x:float[1.234|5]"},
		{text: "x\n1,5\n2,25", want: "x:float[1.5|2.25]"},
		{text: "x,n\n(7.75),(1)\n2.5-,(2)\n1,3", want: "x:float[-7.75|-2.5|1] n:text[(1)|"},
		{
			text: "x,y,z\n----,1.5--,(1.5-)\n---,-1.5-,(1.5-",
			want: "x:text[----|---] y:text[1.5--|-1.5-] z:text[(1.5-)|(1.5-]",
		},
		{text: "price,n\n$5,1\n$7.50,2", want: "price:text[", note: "have a unit"},

		// Rows.
		{text: "k,n\na,1\nb,2\nTotal,3", want: "n:integer[1|2|3]", note: "leave it out of sums"},
		{text: "k,n\na,1\nTotal,1\nb,2\nTotal,2", want: "n:integer[1|1|2|2]", note: "2 rows are labelled as totals"},
		{text: "k,n\na,1\nSubtotal,1\n,2\nSubtotal,2\nGrand total,3", note: "3 rows are labelled as totals"},
		{text: "a,b\n1,2\n3\n\"x\ny\",5\n6,7,8\n9,9", want: "b:integer[2|∅|5|7|9]", note: "2 cells on lines 3, 6"},
		{
			text:    "a,b\n1,2\n3\n4,5",
			options: `"bad_rows":"skip"`,
			want:    "a:integer[1|4]",
			note:    "line 3: it was skipped",
		},
		{
			text:    "a,b\n1,2\n3\n4,5",
			options: `"bad_rows":"error"`,
			want:    "error: the row does not have 2 cells on line 3",
		},
		{text: "a,b\n\"5 pipe,1\nnut,2\n\"bolt\",3", want: `a:text["5 pipe|nut|bolt]`, note: "out of place on line 2"},
		{text: "a,b\n\"say \\\"hi\\\", ok\",1\n\"x\",2", want: `a:text[say "hi", ok|x]`},

		// Headers.
		{text: "1,2.5\n3,4.5", want: "column_1:integer[1|3]", note: "header=True"},
		{text: "country,2019,2020\nPeru,5,6\nChad,7,8", want: "2019:integer[5|7]"},
		{
			text: ",a,A,a_2\n0,1,2,3",
			want: "column_1:integer[0] a:integer[1] A_3:integer[2] a_2:integer[3]",
			note: "now \"A_3\"",
		},
		{text: "a,b\nr1,1,2\nr2,3,4", want: "column_1:text[r1|r2] a:integer[1|3]", note: "one name short"},
		{text: "a,b\n", want: "a:text[] b:text[]"},
		{text: "", want: "", note: "no rows"},

		// Options.
		{
			text: "x\n1,2\n3,4",
			options: `"delimiter":",","skip_rows":1,"header":false,"names":["p","q"],` +
				`"types":{"p":"text","*":"float"}`,
			want: "p:text[1|3] q:float[2|4]",
		},
		{text: "x\n1\n-999", options: `"missing":["-999"]`, want: "x:integer[1|∅]"},
		{
			text:    "x\n1\nmany",
			options: `"types":{"x":"integer"}`,
			want:    `error: column "x" is not integer: row 2 has "many"`,
		},
		{text: "", options: `"names":["p","q"]`, want: "p:text[] q:text[]"},
		{
			text:    "x\n1",
			options: `"types":{"y":"text"}`,
			want:    `error: types names "y", which is not a column: there are "x"`,
		},
		{text: "x\n1", options: `"sap":";"`, want: `error: there is no option "sap"`},

		// Encodings and formats.
		{
			text: encoded(simplifiedchinese.GBK, "城市,数量\n北京,1\n上海,2"),
			want: "城市:text[北京|上海]",
			note: "gbk",
		},
		{
			text: encoded(japanese.ShiftJIS, "都市,数\n東京,1\nさいたま,2"),
			want: "都市:text[東京|さいたま]",
			note: "shift_jis",
		},
		{
			text: encoded(charmap.Windows1252, "q,n\n“Good”,1\nit’s,2\n€5,3"),
			want: "q:text[“Good”|it’s|€5]",
			note: "windows-1252",
		},
		{text: "PK\x03\x04", want: "error: it is a zip archive"},
		{text: zipped(late)[:100], want: "error: the file is damaged"},
	})
}

func TestItAgreesWithEncodingCSVAtEveryChunkBoundary(t *testing.T) {
	const options = `"delimiter":",","quote":"\"","header":true,"skip_rows":0,"trim":false,"types":{"*":"text"}`
	cell := rapid.StringOfN(rapid.SampledFrom([]rune("ab1é ,\"\n")), 0, 5, -1)
	isEmpty := func(record []string) bool { return strings.Join(record, "") == "" }

	rapid.Check(t, func(t *rapid.T) {
		width := rapid.IntRange(2, 4).Draw(t, "width")
		header := []string{"a", "b", "c", "d"}[:width]
		records := rapid.SliceOfN(rapid.SliceOfN(cell, width, width), 0, 8).Draw(t, "records")
		text := writeCSV(append([][]string{header}, records...))

		want, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		want = slices.DeleteFunc(want[1:], isEmpty)

		for chunkSize := 1; chunkSize <= len(text); chunkSize++ {
			got, err := readText(text, options, int64(chunkSize))
			if err != nil || got.Alarms > 0 || !slices.EqualFunc(cellsOf(got), want, slices.Equal) {
				t.Fatalf("%q in chunks of %d: %s", text, chunkSize, showResult(got, err))
			}
		}
	})
}
