package table

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	sales    = "region:text[North|South|East] units:integer[3|4|5] price:float[1.5|2.25|3]"
	quarters = "region:text[North|South] Plan H1:integer[1|5] Plan H2:integer[2|6] Actual H1:integer[3|7]"
)

func TestTheTableIsFoundInASheet(t *testing.T) {
	book := written("layouts.xlsx")
	checkReadings(t, []reading{
		{text: written("inline.xlsx"), want: sales},
		{text: book, want: sales, note: `"title": sheet=... picks another of "empty", "lookup" (hidden), "cover"`},
		{text: book, want: sales, note: `starts in row 4, and what is above it was skipped, such as "Sales report"`},
		{text: book, options: `"skip_rows":1,"sheet":"title"`, want: "Date::text[region|North"},
		{text: book, options: `"sheet":"offset"`, want: sales, note: "starts in row 3"},
		{text: book, options: `"sheet":"footnotes"`, want: sales, note: `from "Source: made up" in row 6 on`},
		{text: book, options: `"sheet":"footnotes","skip_footer":0`, want: "East|Source: made up|Prices in euros]"},
		{text: book, options: `"sheet":"totals"`, want: "units:integer[3|4|5|12]", note: `labelled "Total"`},
		{text: book, options: `"sheet":"totals","skip_footer":1`, want: sales},
		{text: book, options: `"sheet":"no header"`, want: "column_2:integer[3|4|5]", note: "looks like data"},
		{text: book, options: `"sheet":"no header","names":["region","units","price"]`, want: sales},
		{text: book, options: `"sheet":"beside"`, want: "region_2:text", note: "column D is empty"},
		{text: book, options: `"sheet":"months"`, want: "column_1:text[North|South] 2024-01-01:integer[1|3]"},
		{text: book, options: `"sheet":"hiding"`, want: sales, note: "hides or filters out 1 of these 3 rows"},
		{text: book, options: `"sheet":"hiding"`, want: sales, note: `columns, and they were kept: "price"`},
		{text: book, options: `"sheet":"empty"`, note: "there are no rows in it"},
	})
}

func TestASheetIsChosenByNameOrPosition(t *testing.T) {
	book := written("layouts.xlsx")
	checkReadings(t, []reading{
		{text: book, options: `"sheet":"lookup"`, want: "code:text[x]"},
		{text: book, options: `"sheet":" LookUp"`, want: "code:text[x]"},
		{text: book, options: `"sheet":1`, want: "code:text[x]"},
		{text: book, options: `"sheet":"1"`, want: "code:text[x]"},
		{text: book, options: `"sheet":99`, want: `error: there is no sheet "99": there are "empty", "lookup"`},
		{text: book, options: `"sheet":["a"]`, want: "error: sheet must be one name"},
		{text: "a\n1", options: `"sheet":"a"`, want: "error: it is csv, to which the option sheet does not apply"},
		{text: book, options: `"delimiter":";"`, want: "error: it is xlsx, to which the option delimiter does not"},
	})
}

func TestMergedCells(t *testing.T) {
	book := written("layouts.xlsx")
	hiddenUnder := "<row>" + textCell("a") + textCell("b") + "</row><row><c><v>1</v></c><c><v>2</v></c></row>"
	checkReadings(t, []reading{
		{
			text: book, options: `"sheet":"two rows"`,
			want: "region:text[North|South] 2023 H1:integer[1|5] 2023 H2:integer[2|6] 2024 H1:integer[3|7]",
			note: "the header has 2 rows",
		},
		{text: book, options: `"sheet":"groups"`, want: quarters},
		{text: book, options: `"sheet":"unmerged"`, want: quarters},
		{text: book, options: `"sheet":"unmerged","header_rows":1`, want: "Plan:text[H1|1|5]"},
		{text: written("pivot.xlsx"), want: "region:text[East|North|South] units min:integer[5|3|4] units max:"},
		{text: book, options: `"sheet":"merged"`, want: "who:text[Ann|Ann|Bo]", note: "merged cells such as A2"},
		{text: book, options: `"sheet":"merged"`, want: "paid:integer[10|∅|5]", note: "merged numbers such as C2"},
		{text: book, options: `"sheet":"merged","merged":"repeat"`, want: "paid:integer[10|10|5]"},
		{text: book, options: `"sheet":"merged","merged":"first"`, want: "who:text[Ann|∅|Bo]"},
		{text: workbookOf(hiddenUnder, `<mergeCell ref="A2:B2"/>`), want: "a:integer[1] b:text[∅]"},
	})
}

func TestCellsAreReadAsTheyAreSeen(t *testing.T) {
	book := written("values.xlsx")
	checkReadings(t, []reading{
		{text: book, want: "day:date[2024-02-29|1900-02-28|1900-03-01]"},
		{text: book, want: "moment:datetime[2024-02-29 12:00:00|2024-03-01 00:00:00|2024-02-29 00:00:01]"},
		{text: book, want: "clock:text[09:30:00|00:00:00|18:00:00] elapsed:text[26:30:00|12:00:00|2400:00:00]"},
		{text: book, want: "share:float[0.125|1|-0.5]", note: "read as fractions: 12.5% is 0.125"},
		{text: book, want: "zip:text[01067|80331|00501] cost:float[1234.567|-2|0] paid:boolean[true|false|∅]"},
		{text: book, want: "typed:integer[12|13|14]", note: `"typed" has numbers that the file stores as text`},
		{text: book, want: "text:text[a & <b>|line\r\nbreak|_x000D_ 日本 😀]"},
		{text: book, options: `"trim":false`, want: "text:text[ a & <b> |"},
		{text: written("1904.xlsx"), want: "day:date[2024-02-29|1904-01-01]"},
		{text: columnOf(`<c s="1"><v>60</v></c>`, `<c s="1"><v>1e9</v></c>`), want: "a:text[day 60|day 1e+09]"},
		{text: columnOf(`<c s="2"><v>45351.5</v></c>`), want: "a:datetime[2024-02-29 12:00:00]"},
		{text: columnOf(`<c t="d"><v>2024-02-29T12:00:00.5Z</v></c>`), want: "a:datetime[2024-02-29 12:00:00.500000]"},
		{text: columnOf(`<c><v>9007199254740993</v></c>`, `<c><v>1E2</v></c>`), want: "integer[9007199254740993|100]"},
		{text: columnOf(`<c t="s"><v>0</v></c>`), want: "a:text[東京]"},
	})
}

// A stored 1.234 must never be taken for 1234, whatever the texts beside it suggest.
func TestAStoredNumberKeepsItsValueAmongTexts(t *testing.T) {
	book := written("values.xlsx")
	checkReadings(t, []reading{
		{text: book, want: "mixed:text[1.234|1,5|∅]", note: `"mixed" stays text`},
		{text: book, options: `"decimal":","`, want: "mixed:float[1.234|1.5|∅]"},
		{text: book, options: `"decimal":",","missing":["0"]`, want: "cost:float[1234.567|-2|∅]"},
		{text: book, options: `"types":{"zip":"integer","cost":"text"}`, want: "[1067|80331|501] cost:text[1234.567|"},
	})
}

func TestFormulas(t *testing.T) {
	values := written("values.xlsx")
	const unsolved = `"double" has formulas with no stored value`
	checkReadings(t, []reading{
		{text: values, options: `"sheet":"stored"`, want: "name:text[half bold|ab|∅]", note: "may be out of date"},
		{text: values, options: `"sheet":"stored"`, want: "ratio:float[∅|0.5|∅]", note: `such as "#DIV/0!" in C2`},
		{text: values, options: `"sheet":"stored"`, want: "n:integer[1|2|3]", note: "the last row adds up"},
		{text: values, options: `"sheet":"zeros"`, want: "double:text[∅]", note: unsolved},
		{text: written("layouts.xlsx"), options: `"sheet":"formulas"`, want: "double:text[∅|∅]", note: unsolved},
		{text: columnOf(`<c><f>1-1</f><v>0</v></c>`), want: "a:integer[0]"},
		{
			text: columnOf(`<c><v>1</v></c>`, `<c><f>SUM(A$2:A2)</f><v>1</v></c>`, `<c><v>2</v></c>`),
			note: "these rows of the sheet add up others, and were kept: 3",
		},
	})
}

func TestTheWaysToWriteASheetsXML(t *testing.T) {
	const prefixed = `<?xml version="1.0"?><x:worksheet xmlns:x="a"><x:row r='2'>
		<x:c r = 'B2' t='str'><x:v>a&#x41;&#66;<!-- <c> --><![CDATA[&<]]></x:v></x:c></x:row></x:worksheet>`
	inUTF16 := encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), prefixed)
	checkReadings(t, []reading{
		{text: archiveOf(workbookParts(prefixed)), want: "aAB&<:"},
		{text: archiveOf(workbookParts(inUTF16)), want: "aAB&<:"},
		{text: columnOf(textCell("_xD83D__xDE00_")), want: "a:text[😀]"},
		{text: archiveOf(workbookParts("<worksheet><row><c><v>1</v>")), want: "error: the workbook is damaged"},
		{text: archiveOf(workbookParts("<!DOCTYPE a [<!ENTITY b 'c'>]><a/>")), want: "has a document type"},
		{text: columnOf(textCell("\xff")), want: "its XML is not UTF-8"},
		{text: columnOf(`<c t="s"><v>1</v></c>`), want: "cell A2 names a text that the workbook lacks"},
		{text: columnOf(`<c r="A1"><v>1</v></c>`), want: "cell A1 comes twice"},
		{text: columnOf(`<c r="XFE2"><v>1</v></c>`), want: "a cell has a place that no sheet has"},
	})
}

// The lexer gets 256 KiB at a time, so these move each part of a cell across the end of that.
func TestACellSurvivesTheEndOfAWindow(t *testing.T) {
	const cell = `<c t="str"><v>é&amp;<![CDATA[<1<2]]><!-- < -->3</v></c>`
	for shift := range 200 {
		padding := strings.Repeat(" ", 256<<10-shift)
		checkReadings(t, []reading{{text: columnOf(padding + cell), want: "a:text[é&<1<23]"}})
	}
}
