package table

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

// checkSound says what in a table could mislead the guest, which indexes it as it is.
func checkSound(t *Table) error {
	names := map[string]bool{}
	for _, c := range t.Columns {
		if names[c.Name] || !utf8.ValidString(c.Name) {
			return fmt.Errorf("the name %q", c.Name)
		}
		names[c.Name] = true
		if err := checkShape(c, t.Rows); err != nil {
			return err
		}
		if err := checkValues(c, t.Rows); err != nil {
			return err
		}
	}
	return nil
}

func checkShape(c *Column, rows int) error {
	if len(c.Numbers)+len(c.Codes) != rows || c.Absent != nil && len(c.Absent) != rows {
		return fmt.Errorf("the length of %+v", c)
	}
	endsWithItsBytes := c.Len() == 0 || int(c.Offsets[c.Len()]) == len(c.Bytes)
	isOutOfRange := func(code int32) bool { return code < missingCode || int(code) >= c.Len() }
	if !slices.IsSorted(c.Offsets) || !endsWithItsBytes || slices.ContainsFunc(c.Codes, isOutOfRange) {
		return fmt.Errorf("the dictionary of %+v", c)
	}
	return nil
}

func checkValues(c *Column, rows int) error {
	missing := 0
	distinct := map[string]bool{}
	for row := range rows {
		text, present := c.Cell(row)
		if !present {
			missing++
			continue
		}
		distinct[text] = true
		_, dateErr := time.Parse(time.DateOnly, text[:min(len(text), len(time.DateOnly))])
		isBadDate := (c.Type == Date || c.Type == Datetime) && dateErr != nil
		if !utf8.ValidString(text) || isBadDate {
			return fmt.Errorf("the %s %q", c.Type, text)
		}
	}
	if missing != c.Missing || c.Summarize().Distinct != len(distinct) {
		return fmt.Errorf("the counts of %+v: %+v", c, c.Summarize())
	}
	return nil
}

// Any file gives the same table however it is cut into chunks.
func FuzzRead(f *testing.F) {
	f.Add("a,b\n1,\"x\n\"\"y\"\r\n2.5,z", uint8(3))
	f.Add("t\n\nd;n\n1.2.2024;1,5\n", uint8(3))
	f.Add("\xff\xfea\x00", uint8(3))
	f.Add("'a'|b\n\"\\\"|\"q\n", uint8(3))
	f.Add("a\n1 Jan 24 1:00 PM +01", uint8(3))

	f.Fuzz(func(t *testing.T, text string, chunkSize uint8) {
		table, err := readText(text, "", defaultChunkSize)
		whole := showResult(table, err)
		inChunks := showResult(readText(text, "", int64(chunkSize)+1))
		if inChunks != whole || !utf8.ValidString(inChunks) {
			t.Fatalf("whole: %s\nin chunks: %s", whole, inChunks)
		}
		if err != nil {
			return
		}
		for _, c := range table.Columns {
			if len(c.Numbers)+len(c.Codes) != table.Rows || c.Summarize().Distinct > table.Rows-c.Missing {
				t.Fatalf("%+v", c)
			}
		}
	})
}

// Both the file and the options are the guest's to choose.
func FuzzOptions(f *testing.F) {
	const messy = "title\n\na;b;a\n1.234,5;31.01.2024;' x '\n;1.2.24 13:00;NA\n2;;true;more\n"
	for _, options := range []string{
		``,
		`"delimiter":";","quote":"'","escape":"\\","trim":false`,
		`"skip_rows":2,"header":false,"names":["x","y"],"bad_rows":"skip"`,
		`"encoding":"utf-16","missing":["2"]`,
		`"decimal":",","thousands":".","dayfirst":true,"types":{"a":"float","*":"text"}`,
		`"types":{"*":"datetime"}`,
	} {
		f.Add(messy, options, uint8(7))
	}
	f.Add(zipped(messy), `"encoding":"gbk"`, uint8(0))

	f.Fuzz(func(t *testing.T, text, options string, chunkSize uint8) {
		var table *Table
		budget := &Budget{Limit: 256 << 20}
		parsed, err := ParseOptions([]byte("{" + options + "}"))
		if err == nil {
			table, err = Read(t.Context(), strings.NewReader(text), int64(len(text)), parsed, budget)
		}
		_, fileIsToBlame := errors.AsType[Error](err)
		if err != nil && !fileIsToBlame && !errors.Is(err, ErrMemory) {
			t.Fatalf("an error that blames the host: %v", err)
		}

		whole := showResult(table, err)
		inChunks := showResult(readText(text, options, int64(chunkSize)+1))
		if inChunks != whole {
			t.Fatalf("whole: %s\nin chunks: %s", whole, inChunks)
		}
		if err != nil {
			return
		}
		if err := checkSound(table); err != nil {
			t.Fatal(err)
		}
		if budget.Used() != table.Size() {
			t.Fatalf("%d of %d bytes are charged", budget.Used(), table.Size())
		}

		// A model is shown these, so no cell may hide in them, or start a line of its own.
		for _, shown := range append(table.Notes, table.PandasCall("a.csv", "{}")) {
			if strings.ContainsFunc(shown, isInvisible) {
				t.Fatalf("it shows %q", shown)
			}
		}
	})
}

// Whatever type a column gets, a value that is written plainly is read as itself.
func FuzzCells(f *testing.F) {
	const options = `"delimiter":",","quote":"\"","escape":"","header":true,"skip_rows":0,"trim":false,` +
		`"encoding":"utf-8"`
	f.Add("1", "-9223372036854775808")
	f.Add("9007199254740993", "0.5")
	f.Add("1e308", "-.1e-320")
	f.Add("007", "1,234")
	f.Add("2024-02-29", "2024-12-31")
	f.Add("2024-02-29T23:59:59Z", "2024-01-01T00:00:00.5+01:00")
	f.Add("true", "x\n\"y")

	f.Fuzz(func(t *testing.T, first, second string) {
		text := writeCSV([][]string{{"row", "cell"}, {"1", first}, {"2", second}})
		table, err := readText(text, options, defaultChunkSize)
		if err != nil || strings.Contains(first+second, "\r") { // The writer drops a CR.
			return
		}
		if table.Rows != 2 || checkSound(table) != nil {
			t.Fatalf("%s: %v", showResult(table, nil), checkSound(table))
		}
		c := table.Columns[1]
		for row, written := range []string{first, second} {
			if !isReadAsWritten(c, row, written) {
				got, _ := c.Cell(row)
				t.Fatalf("%q became the %s %q", written, c.Type, got)
			}
		}
	})
}

// isReadAsWritten holds a cell against the standard library's reading, where that has one.
func isReadAsWritten(c *Column, row int, written string) bool {
	got, present := c.Cell(row)
	integer, integerErr := strconv.ParseInt(written, 10, 64)
	float, floatErr := strconv.ParseFloat(written, 64)
	when, timeErr := time.Parse(time.RFC3339Nano, written)
	_, dateErr := time.Parse(time.DateOnly, written)
	switch {
	case !present:
		return integerErr != nil && dateErr != nil
	case c.Type == Text, c.Type == Date && dateErr == nil:
		return got == written
	case c.Type == Integer && integerErr == nil:
		return int64(c.Numbers[row]) == integer
	case c.Type == Float && floatErr == nil && c.spelling.thousands != ".":
		return math.Float64frombits(c.Numbers[row]) == float
	case c.Type == Datetime && timeErr == nil:
		return strings.HasPrefix(strings.Replace(got, "T", " ", 1), when.UTC().Format(time.DateTime))
	default:
		return true
	}
}
