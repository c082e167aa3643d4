package table

import (
	"encoding/csv"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func readStrictly(t *testing.T, text string, chunkSize int) *Table {
	t.Helper()
	table, err := readAsPandas(t.Context(), inMemory([]byte(text)), ',', nil, &Budget{Limit: 1 << 40}, int64(chunkSize))
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// These pin the rules. conformance/read_csv_test.go holds them against pandas itself.
func TestReadAsPandas(t *testing.T) {
	const declined = ""
	files := map[string]string{
		"a,b\n1,x\n\n-2,NA":                     `a integer 1 -2; b text "x" nil`,
		"\ufeffa,b\r\n1,TRUE\r\n,false\r\n":     "a float 1 NaN; b boolean 1 0",
		"a\n\"x\"\"\ny\"\n\"1,\"\n007\n":        `a text "x\"\ny" "1," "007"`,
		"a\n0.3e1\n0.1234567890123456789\n-0.0": "a float 3 0.1234567890123456 -0",

		// These have columns, but of no certain type.
		"a,b\n1 ,-0\n2,1.5\n":                  "a ; b ",
		"a,b\nTrue,99999999999999999999\n,x\n": "a ; b ",

		"a,b\n1\n":  declined,
		"a\n":       declined,
		"a\nx\"y\n": declined,
		"a\n\"x\n":  declined,
		"a\n 1\n":   declined,
		"a\n1\r2\n": declined,
		"a\n\xff\n": declined,
		"":          declined,
	}
	for text, want := range files {
		for _, chunkSize := range []int{1, 5, defaultChunkSize} {
			if got := showStrict(readStrictly(t, text, chunkSize)); got != want {
				t.Errorf("%q in chunks of %d is %s, want %s", text, chunkSize, got, want)
			}
		}
	}
}

func showStrict(table *Table) string {
	var columns []string
	for _, c := range table.Columns {
		words := []string{c.Name, string(c.Type)}
		for _, bits := range c.Numbers {
			if c.Type == Float {
				words = append(words, fmt.Sprint(math.Float64frombits(bits)))
			} else {
				words = append(words, fmt.Sprint(int64(bits)))
			}
		}
		for _, code := range c.Codes {
			if code == missingCode {
				words = append(words, "nil")
			} else {
				words = append(words, strconv.Quote(strings.TrimSuffix(string(c.Entry(code)), "\x00")))
			}
		}
		columns = append(columns, strings.Join(words, " "))
	}
	return strings.Join(columns, "; ")
}

// A file that it does not decline is one that encoding/csv reads in the same way.
func FuzzReadAsPandas(f *testing.F) {
	f.Add("a,b\n1,x\n\n-2,NA", uint8(4))
	f.Add("\ufeffa,b\r\n1.5e3,TRUE\r\n,false\r\n", uint8(4))
	f.Add("a\n\"x\"\"\ny\"\n\"1,\"\n007\n", uint8(4))

	f.Fuzz(func(t *testing.T, text string, chunkSize uint8) {
		table := readStrictly(t, text, defaultChunkSize)
		whole := showStrict(table)
		inChunks := showStrict(readStrictly(t, text, int(chunkSize)+1))
		if inChunks != whole {
			t.Fatalf("whole: %s\nin chunks: %s", whole, inChunks)
		}
		if len(table.Columns) == 0 {
			return
		}

		records, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(text, byteOrderMark))).ReadAll()
		if err != nil || len(records) != 1+table.Rows || len(records[0]) != len(table.Columns) {
			t.Fatalf("it read %s, and encoding/csv %q, %v", whole, records, err)
		}
		for i, c := range table.Columns {
			for row, record := range records[1:] {
				if !isStrictlyRight(c, row, record[i]) {
					t.Fatalf("%q is misread in %s", record[i], whole)
				}
			}
		}
	})
}

// missingToPandas is the default of pandas' option na_values.
var missingToPandas = []string{
	"", "#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN",
	"<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null",
}

func isStrictlyRight(c *Column, row int, written string) bool {
	isMissing := slices.Contains(missingToPandas, written)
	switch c.Type {
	case Text:
		got, present := c.Cell(row)
		if !present {
			return isMissing
		}
		return strings.ReplaceAll(got, "\r\n", "\n") == written+"\x00"
	case Integer:
		want, err := strconv.ParseInt(written, 10, 64)
		return err == nil && int64(c.Numbers[row]) == want
	case Float:
		got := math.Float64frombits(c.Numbers[row])
		if isMissing || math.IsNaN(got) {
			return isMissing && math.IsNaN(got)
		}
		// pandas rounds in a way of its own, and drops digits past the seventeenth.
		want, err := strconv.ParseFloat(written, 64)
		isClose := got == want || math.Abs(got-want) <= 1e-14*math.Abs(want)+1e-307
		return err == nil && (isClose || len(written) > 17)
	case Boolean:
		return strings.EqualFold(written, strconv.FormatBool(c.Numbers[row] != 0))
	default:
		return true
	}
}
