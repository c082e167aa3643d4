package table

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/csv"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
)

// readText reads a file. The options are the inside of a JSON object.
func readText(text, options string, chunkSize int64) (*Table, error) {
	parsed, err := ParseOptions([]byte("{" + options + "}"))
	if err != nil {
		return nil, err
	}
	return read(context.Background(), inMemory([]byte(text)), parsed, nil, &Budget{Limit: 256 << 20}, chunkSize)
}

// A reading is a file, and what must come of reading it.
type reading struct {
	text    string
	options string // as readText takes them
	want    string // a part of what showResult gives for the columns or the error
	note    string // a part of the notes
}

func checkReadings(t *testing.T, readings []reading) {
	t.Helper()
	for _, r := range readings {
		got := showResult(readText(r.text, r.options, 16<<10))
		columns, notes, _ := strings.Cut(got, " notes: ")
		if !strings.Contains(columns, r.want) || !strings.Contains(notes, r.note) {
			t.Errorf("%.80q {%s}\n got %.300s\nwant %s, and a note with %q", r.text, r.options, got, r.want, r.note)
		}
	}
}

func showResult(t *Table, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	return showColumns(t) + " notes: " + strings.Join(t.Notes, "; ")
}

// showColumns gives "name:type[value|value]" for each column, with ∅ for a missing value.
func showColumns(t *Table) string {
	var columns []string
	for _, c := range t.Columns {
		var values []string
		for row := range t.Rows {
			text, present := c.Cell(row)
			if !present {
				text = "∅"
			}
			values = append(values, text)
		}
		columns = append(columns, fmt.Sprintf("%s:%s[%s]", c.Name, c.Type, strings.Join(values, "|")))
	}
	return strings.Join(columns, " ")
}

func cellsOf(t *Table) [][]string {
	rows := make([][]string, t.Rows)
	for row := range rows {
		for _, c := range t.Columns {
			text, _ := c.Cell(row)
			rows[row] = append(rows[row], text)
		}
	}
	return rows
}

// The helpers below write to memory, so only a mistake in a test can make them fail.

func mustSucceed(err error) {
	if err != nil {
		panic(err)
	}
}

func writeCSV(records [][]string) string {
	var text strings.Builder
	mustSucceed(csv.NewWriter(&text).WriteAll(records))
	return text.String()
}

func encoded(e encoding.Encoding, text string) string {
	out, err := e.NewEncoder().String(text)
	mustSucceed(err)
	return out
}

func zipped(text string) string {
	var out bytes.Buffer
	writer, err := gzip.NewWriterLevel(&out, gzip.BestCompression)
	mustSucceed(err)
	_, err = writer.Write([]byte(text))
	mustSucceed(err)
	mustSucceed(writer.Close())
	return out.String()
}
