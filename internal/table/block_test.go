package table

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// mostlyRegularFile has columns of numbers and words, and now and then a cell or a row that a block must not take.
func mostlyRegularFile(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	digits := func() string { return fmt.Sprint(1e18 + random.Int64N(8e18))[:1+random.IntN(10)] }
	kinds := []func() string{
		func() string { return pick("", "-") + pick(digits(), digits(), "0") },
		func() string { return pick("", "-") + pick(digits(), "0") + pick("."+digits(), ".0"+digits(), "") },
		func() string { return strings.Repeat("é", random.IntN(2)) + "abcdefghijklmnopqrs"[:random.IntN(20)] },
		func() string { return `"` + pick("x, y", " z ", "", digits()) + `"` },
		func() string { return pick("a b", "\u00ac\u00a2\u008a\u008d") }, // Their low bits are those of the syntax.
	}
	odd := []string{
		"", " 1", "1 ", "\t1", "007", "00.5", "1.", ".5", "-", "+1", "1e3", "1.2.3", "1:2", "NA", "x\x00", "1,2", "\r",
		"\n", `"`, `a"b`, `"a""b"`, `"a"b`, `"a" `, `a"b,c"`, "\"a\nb\"", `"a\"`, `"1"`,
	}

	columns := make([]func() string, 1+random.IntN(4))
	for i := range columns {
		columns[i] = kinds[random.IntN(len(kinds))]
	}
	lineEnd := pick("\n", "\n", "\r\n")
	text := "a,b,c,d"[:2*len(columns)-1] + lineEnd
	for range 1 + random.IntN(12) {
		cells := make([]string, len(columns))
		isEmptyRow := random.IntN(60) == 0
		for i, kind := range columns {
			switch {
			case isEmptyRow:
				cells[i] = pick("", `""`)
			case random.IntN(30) == 0:
				cells[i] = pick(odd...)
			default:
				cells[i] = kind()
			}
		}
		text += strings.Join(cells, ",") + lineEnd
	}
	return text
}

// A chunk of one byte has no whole row in it, so all of its rows go to a scanner.
func TestBlocksGiveWhatTheScannersDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const files = 2000
	regular := 0
	for i := range files {
		text := mostlyRegularFile(random)
		options := []string{``, `"trim":false`, `"escape":"\\"`, `"quote":""`}[i%4]
		show := func(chunkSize int) string {
			table, err := readText(text, options, int64(chunkSize))
			shown := showResult(table, err) + "\n" + showStrict(readStrictly(t, text, chunkSize))
			if err != nil {
				return shown
			}
			return fmt.Sprint(shown, table.quirks)
		}
		want := show(1)
		for _, chunkSize := range []int{70, defaultChunkSize} {
			if got := show(chunkSize); got != want {
				t.Fatalf("%q {%s} in chunks of %d\n got %s\nwant %s", text, options, chunkSize, got, want)
			}
		}

		header, _, _ := strings.Cut(text, "\n")
		b := block{syntax: newSyntax(',', '"', noCharacter, true), width: strings.Count(header, ",") + 1}
		if b.split([]byte(text)) {
			regular++
		}
	}
	if regular < files/4 {
		t.Errorf("only %d files were regular", regular)
	}
}
