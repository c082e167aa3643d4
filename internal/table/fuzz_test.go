package table

import (
	"encoding/csv"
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

// unsound says what in a table could mislead the guest, which indexes it as it is.
func unsound(t *Table) error {
	names := map[string]bool{}
	for _, c := range t.Columns {
		if names[c.Name] || !utf8.ValidString(c.Name) {
			return fmt.Errorf("the name %q", c.Name)
		} else if names[c.Name] = true; len(c.Numbers)+len(c.Codes) != t.Rows || c.Absent != nil && len(c.Absent) != t.Rows {
			return fmt.Errorf("the length of %+v", c)
		} else if !slices.IsSorted(c.Offsets) || c.Len() > 0 && int(c.Offsets[c.Len()]) != len(c.Bytes) ||
			slices.ContainsFunc(c.Codes, func(code int32) bool { return code < -1 || int(code) >= c.Len() }) {
			return fmt.Errorf("the dictionary of %+v", c)
		}
		missing, distinct := 0, map[string]bool{}
		for row := range t.Rows {
			text, ok := c.Cell(row)
			if !ok {
				missing++
				continue
			}
			_, date := time.Parse(time.DateOnly, text[:min(len(text), len(time.DateOnly))])
			if distinct[text] = true; !utf8.ValidString(text) || (c.Type == Date || c.Type == Datetime) && date != nil {
				return fmt.Errorf("the %s %q", c.Type, text)
			}
		}
		if missing != c.Missing || c.Summarize().Distinct != len(distinct) {
			return fmt.Errorf("the counts of %+v: %+v", c, c.Summarize())
		}
	}
	return nil
}

// Both the file and the options are the guest's to choose.
func FuzzOptions(f *testing.F) {
	const messy = "title\n\na;b;a\n1.234,5;31.01.2024;' x '\n;1.2.24 13:00;NA\n2;;true;more\n"
	for _, options := range []string{
		``, `"delimiter":";","quote":"'","escape":"\\","trim":false`, `"skip_rows":2,"header":false,"names":["x","y"],"bad_rows":"skip"`,
		`"encoding":"utf-16","missing":["2"]`, `"decimal":",","thousands":".","dayfirst":true,"types":{"a":"float","*":"text"}`, `"types":{"*":"datetime"}`,
	} {
		f.Add(messy, options, uint8(7))
	}
	f.Add(zipped(messy), `"encoding":"gbk"`, uint8(0))
	f.Fuzz(func(t *testing.T, text, options string, size uint8) {
		o, err := ParseOptions([]byte("{" + options + "}"))
		var table *Table
		budget := &Budget{Limit: 256 << 20}
		if err == nil {
			table, err = Read(t.Context(), strings.NewReader(text), int64(len(text)), o, budget)
		}
		if _, blamed := errors.AsType[Error](err); err != nil && !blamed && !errors.Is(err, ErrMemory) {
			t.Fatalf("an error that blames the host: %v", err)
		} else if want, got := describe(table, err), describe(readText(text, options, int64(size)+1)); got != want {
			t.Fatalf("whole: %s\nin chunks: %s", want, got)
		} else if err != nil {
			return
		} else if err := unsound(table); err != nil || budget.Used() != table.Size() {
			t.Fatalf("%v; %d of %d bytes are charged", err, budget.Used(), table.Size())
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
	for _, cells := range [][2]string{
		{"1", "-9223372036854775808"}, {"9007199254740993", "0.5"}, {"1e308", "-.1e-320"}, {"007", "1,234"}, {"2024-02-29", "2024-12-31"},
		{"2024-02-29T23:59:59Z", "2024-01-01T00:00:00.5+01:00"}, {"true", "x\n\"y"},
	} {
		f.Add(cells[0], cells[1])
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		var text strings.Builder
		_ = csv.NewWriter(&text).WriteAll([][]string{{"row", "cell"}, {"1", first}, {"2", second}})
		table, err := readText(text.String(), `"delimiter":",","quote":"\"","escape":"","header":true,"skip_rows":0,"trim":false,"encoding":"utf-8"`, 1<<20)
		if err != nil || strings.Contains(first+second, "\r") { // which the writer drops
			return
		} else if table.Rows != 2 || unsound(table) != nil {
			t.Fatalf("%s: %v", describe(table, nil), unsound(table))
		}
		c := table.Columns[1]
		for row, written := range []string{first, second} {
			got, there := c.Cell(row)
			integer, notInteger := strconv.ParseInt(written, 10, 64)
			float, notFloat := strconv.ParseFloat(written, 64)
			moment, notMoment := time.Parse(time.RFC3339Nano, written)
			_, notDate := time.Parse(time.DateOnly, written)
			right := true
			switch {
			case !there:
				right = notInteger != nil && notDate != nil
			case c.Type == Text, c.Type == Date && notDate == nil:
				right = got == written
			case c.Type == Integer && notInteger == nil:
				right = int64(c.Numbers[row]) == integer
			case c.Type == Float && notFloat == nil && c.spelling.thousands != ".":
				right = math.Float64frombits(c.Numbers[row]) == float
			case c.Type == Datetime && notMoment == nil:
				right = strings.HasPrefix(strings.Replace(got, "T", " ", 1), moment.UTC().Format(time.DateTime))
			}
			if !right {
				t.Fatalf("%q became the %s %q", written, c.Type, got)
			}
		}
	})
}

// A file that it does not decline is one that encoding/csv reads in the same way.
func FuzzReadAsPandas(f *testing.F) {
	for _, seed := range []string{"a,b\n1,x\n\n-2,NA", "\ufeffa,b\r\n1.5e3,TRUE\r\n,false\r\n", "a\n\"x\"\"\ny\"\n\"1,\"\n007\n"} {
		f.Add(seed, uint8(4))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		read := func(chunkSize int) *Table {
			table, err := readAsPandas(t.Context(), inMemory([]byte(text)), ',', &Budget{Limit: 1 << 40}, chunkSize)
			if err != nil {
				t.Fatal(err)
			}
			return table
		}
		table := read(1 << 20)
		if want, got := showStrict(table), showStrict(read(int(size)+1)); got != want {
			t.Fatalf("whole: %s\nin chunks: %s", want, got)
		} else if len(table.Columns) == 0 {
			return
		}
		records, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(text, byteOrderMark))).ReadAll()
		if err != nil || len(records) != 1+table.Rows || len(records[0]) != len(table.Columns) {
			t.Fatalf("it read %s, and encoding/csv %q, %v", showStrict(table), records, err)
		}
		for i, c := range table.Columns {
			for row, record := range records[1:] {
				written, right := record[i], true
				switch c.Type {
				case Text:
					got, there := c.Cell(row)
					right = there && strings.ReplaceAll(got, "\r\n", "\n") == written+"\x00" || !there && slices.Contains(pandasMissing, written)
				case Integer:
					want, err := strconv.ParseInt(written, 10, 64)
					right = err == nil && int64(c.Numbers[row]) == want
				case Float: // pandas rounds in a way of its own, and drops digits past the seventeenth
					got := math.Float64frombits(c.Numbers[row])
					want, err := strconv.ParseFloat(written, 64)
					right = math.IsNaN(got) == slices.Contains(pandasMissing, written) &&
						(math.IsNaN(got) || err == nil && (got == want || len(written) > 17 || math.Abs(got-want) <= 1e-14*math.Abs(want)+1e-307))
				case Boolean:
					right = strings.EqualFold(written, strconv.FormatBool(c.Numbers[row] != 0))
				}
				if !right {
					t.Fatalf("%q is misread in %s", written, showStrict(table))
				}
			}
		}
	})
}
