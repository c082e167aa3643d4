package table

import (
	"strings"
	"testing"
)

// withCells returns a file whose column x has the given cells.
func withCells(cells ...string) string {
	records := [][]string{{"k", "x"}}
	for _, cell := range cells {
		records = append(records, []string{"a", cell})
	}
	return writeCSV(records)
}

func TestNumbersAsPeopleWriteThem(t *testing.T) {
	late := "n\n" + strings.Repeat("1\n", 40_000)
	readings := []reading{
		// Thousands.
		{text: withCells("1,200", "15,300", "950"), want: "x:integer[1200|15300|950]", note: `"1,200", read as 1200`},
		{text: withCells("1,200", "950"), options: `"decimal":","`, want: "x:float[1.2|950]"},
		{text: withCells("$1,200", "$15,300"), want: "x:integer[1200|15300]", note: `"$1,200", read as 1200`},
		{text: withCells("1,200", "0"), want: "x:text[", note: `decimal="."`},
		{text: withCells("1.200 €", "950 €"), want: "x:text[", note: `decimal="."`},
		{text: withCells("1,200%", "5%"), want: "x:text[", note: `decimal="."`},
		{text: "k;x\na;1,200\nb;950", want: "x:text[", note: `decimal="."`},

		// Currencies.
		{text: withCells("$3.50", "$12.25", "4"), want: "x:float[3.5|12.25|4]", note: `so "$3.50" is 3.5`},
		{text: withCells("-$5", "$-6", "($7)", "$ (8)", "$9-", "$.50"), want: "x:float[-5|-6|-7|-8|-9|0.5]"},
		{text: withCells("1.234,50\u00a0€", "-2€", "(3,10 €)", "€ 4"), want: "x:float[1234.5|-2|-3.1|4]"},
		{text: withCells("CHF 1'200.50", "3 CHF"), want: "x:float[1200.5|3]", note: `without their "CHF"`},
		{text: withCells("R$ 1.200,50", "R$ 3,00"), want: "x:float[1200.5|3]"},
		{text: withCells("$5", "€6"), want: "x:text[", note: `"$5" and "€6" in row 2`},
		{text: withCells("$5", "€6"), options: `"types":{"x":"float"}`, want: `"$5" and "€6" in row 2`},
		{text: withCells("$5", "$6", "free"), want: "x:text[", note: `because of "free" in row 3`},
		{text: withCells("$5", "$6"), options: `"types":{"x":"text"}`, want: "x:text[$5|$6]"},
		{text: withCells("$5-$10", "$5k"), want: "x:text["},
		{text: withCells("$5€"), want: "x:text["},
		{text: withCells("TOP 10", "TOP 20"), want: "x:text["},

		// Percentages.
		{text: withCells("12.5%", "-3 %", "(4%)", "0"), want: "x:float[12.5|-3|-4|0]", note: `so "12.5%" is 12.5`},
		{text: withCells("12%", "0.5"), want: "x:text[", note: `"12%" and "0.5" in row 2`},

		// Brackets.
		{text: withCells("1,200.50", "(300)"), want: "x:float[1200.5|-300]", note: `"(300)" in row 2, read as -300`},
		{text: withCells("500", "(300)"), want: "x:text[", note: `"(300)" in row 2`},
		{text: withCells("500", "(300)"), options: `"types":{"x":"integer"}`, want: "x:integer[500|-300]"},

		// Errors of a spreadsheet.
		{text: withCells("9", "120", "#DIV/0!"), want: "x:integer[9|120|∅]", note: `"#DIV/0!" in row 3`},
		{text: withCells("#VALUE!", "2024-01-31"), want: "x:date[∅|2024-01-31]", note: `"#VALUE!" in row 1`},
		{text: withCells("#REF!", "word"), want: "x:text[#REF!|word]"},
		{text: withCells("1", "2", "#####"), want: "x:text[", note: `"#####" in row 3`},
		{text: late + "Err:502", want: "|1|∅]", note: `"Err:502" in row 40001`},
	}
	for i, r := range readings {
		readings[i].options = strings.TrimSuffix(`"amounts":true,`+r.options, ",")
	}
	checkReadings(t, readings)
}

func TestAmountsStayTextUnlessAskedFor(t *testing.T) {
	checkReadings(t, []reading{
		{text: withCells("1,200", "950"), want: "x:text[1,200|950]", note: "amounts=True takes it for 1200"},
		{text: withCells("$1,200", "$950"), want: "x:text[$1,200|$950]", note: "amounts=True"},
		{text: withCells("$3.50", "4"), want: "x:text[$3.50|4]", note: `as in "$3.50"; amounts=True`},
		{text: withCells("12%", "5%"), want: "x:text[12%|5%]", note: "amounts=True"},
		{text: withCells("1,200.50", "(300)"), want: "x:text[1,200.50|(300)]", note: `"(300)"; amounts=True`},
		{text: withCells("9", "#DIV/0!"), want: "x:text[9|#DIV/0!]", note: `"#DIV/0!" in row 2: amounts=True`},
		{text: withCells("#REF!", "2024-01-31"), want: "x:text[#REF!|2024-01-31]", note: "amounts=True"},
		{text: withCells("$3.50", "#REF!"), options: `"types":{"x":"float"}`, want: "x:float[3.5|∅]"},
	})
}
