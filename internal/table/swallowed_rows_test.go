package table

import (
	"strings"
	"testing"
)

func TestAStrayQuoteSwallowsNoRows(t *testing.T) {
	const tabs = "id\tremark\tscore\n1\t\"good value\t5\n2\tfine\t4\n3\tfits a screen of 27\"\t3\n4\tok\t2\n"
	const want = `id:integer[1|2|3|4] remark:text["good value|fine|fits a screen of 27"|ok] score:integer[5|4|3|2]`
	late := "a\tb\n" + strings.Repeat("x\ty\n", 40_000)
	checkReadings(t, []reading{
		{text: tabs, want: want, note: "a quote on line 2 was kept as text"},
		{text: strings.ReplaceAll(tabs, "\t", ","), want: want, note: "line 2"},
		{text: strings.ReplaceAll(tabs, "\n", "\r"), want: want, note: "line 2"},
		{text: tabs, options: `"quote":"\""`, want: "id:integer[1|4]"},
		{text: late + "\"p\tq\nr\ts\"\n", want: `|x|"p|r]`, note: "line 40002"},
		{text: "a,b\nx,\"p\ny,q\"\nz,r\n", want: "a:text[x|z]", note: "line 2 runs over lines"},
	})

	for _, text := range []string{
		"id\tremark\n1\t\"two\nlines\"\n2\tok\n",
		"id\tremark\r1\t\"one line\"\r\n2\tok\r",
		"id,address,n\n1,\"Main St, 5\nTown, X\",3\n2,here,4\n",
	} {
		got, err := readText(text, "", defaultChunkSize)
		if err != nil || got.Rows != 2 || len(got.Notes) > 0 {
			t.Errorf("%q: %s", text, showResult(got, err))
		}
	}
}
