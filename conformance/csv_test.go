//go:build conformance

package conformance

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/table"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

var asText = table.Options{Types: map[string]table.Type{"*": table.Text}}

func readTable(t *testing.T, content string, options table.Options) *table.Table {
	budget := &table.Budget{Limit: 1 << 30}
	return must(table.Read(t.Context(), strings.NewReader(content), int64(len(content)), options, budget))
}

// rowsOf returns the header and then the rows.
func rowsOf(read *table.Table) [][]string {
	rows := make([][]string, 1+read.Rows)
	for _, column := range read.Columns {
		rows[0] = append(rows[0], column.Name)
		for row := range read.Rows {
			text, _ := column.Cell(row)
			rows[1+row] = append(rows[1+row], text)
		}
	}
	return rows
}

func TestCSVSpectrum(t *testing.T) {
	paths := corpus(t, "csv-spectrum/csvs/*.csv")
	toAnswerPath := strings.NewReplacer("csvs/", "json/", ".csv", ".json")
	for _, path := range paths {
		var want []map[string]string
		check(json.Unmarshal([]byte(readFile(toAnswerPath.Replace(path))), &want))

		rows := rowsOf(readTable(t, readFile(path), asText))
		var got []map[string]string
		for _, row := range rows[1:] {
			record := map[string]string{}
			for i, cell := range row {
				record[rows[0][i]] = cell
			}
			got = append(got, record)
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q", path, got)
		}
	}
	t.Logf("%d files", len(paths))
}

func TestPollock(t *testing.T) {
	ours := map[string][][]string{}
	for _, path := range corpus(t, "pollock/csv/*.csv") {
		read := readTable(t, readFile(path), asText)
		rows := rowsOf(read)
		if !read.Dialect.Header {
			rows = rows[1:] // The reader made those names up.
		}
		ours[path] = rows
	}

	scorer := exec.CommandContext(t.Context(), filepath.Join(*pythonDir, "bin", "python3.13"), "testdata/pollock.py")
	scorer.Stdin = strings.NewReader(toJSON(ours))
	scorer.Stderr = os.Stderr
	var score map[string]float64
	check(json.Unmarshal(must(scorer.Output()), &score))

	t.Logf("of 10, on %d files: %v", len(ours), score)
	if score["mayfly"] < max(score["pandas"], score["DuckDB"]) {
		t.Error("a peer scores higher")
	}
}

func realTables(t *testing.T) []string {
	return slices.Concat(corpus(t, "real/*/*.[ct]sv"), corpus(t, "dseval/inputs/*/*.[ct]sv"))
}

// Each table has the shape that encoding/csv finds, and reads the same when it is written with another delimiter.
func TestRealTables(t *testing.T) {
	toNewlines := strings.NewReplacer("\r\n", "\n", "\r", "\n")
	var found, tried int
	for _, path := range realTables(t) {
		read := readTable(t, readFile(path), table.Options{})
		content := toNewlines.Replace(readFile(path)) // encoding/csv knows no lone carriage return.
		want := rowsOf(readTable(t, content, table.Options{}))
		records := readRecords(content, rune(read.Dialect.Delimiter[0]))

		width := len(want[0])
		sameShape := 1+read.Rows == len(records) && width == widthOf(records[0])
		if width < 2 || !sameShape || read.Alarms > 0 {
			t.Errorf("%s: %d by %d, where encoding/csv has %d by %d: %q",
				path, len(want), width, len(records), len(records[0]), read.Notes)
		}

		for _, delimiter := range ",;\t|" {
			again := readTable(t, writeRecords(records, delimiter), table.Options{})
			tried++
			if again.Dialect.Delimiter == string(delimiter) {
				found++
			}
			if !slices.Equal(slices.Concat(rowsOf(again)...), trimmed(slices.Concat(want...))) {
				t.Errorf("%s with %q: %+v", path, delimiter, again.Dialect)
			}
		}
	}
	t.Logf("the delimiter was found in %d of %d files", found, tried)
}

func readRecords(content string, delimiter rune) [][]string {
	reader := csv.NewReader(strings.NewReader(content))
	reader.Comma = delimiter
	reader.LazyQuotes = true
	reader.FieldsPerRecord = -1
	return must(reader.ReadAll())
}

// writeRecords trims the cells. The writer would otherwise quote their padding, which makes it data.
func writeRecords(records [][]string, delimiter rune) string {
	var content bytes.Buffer
	writer := csv.NewWriter(&content)
	writer.Comma = delimiter
	for _, record := range records {
		check(writer.Write(trimmed(record)))
	}
	writer.Flush()
	return content.String()
}

func trimmed(cells []string) []string {
	var all []string
	for _, cell := range cells {
		all = append(all, strings.TrimSpace(cell))
	}
	return all
}

// widthOf counts a header's cells, without the empty ones at its end.
func widthOf(header []string) int {
	width := len(header)
	for width > 1 && header[width-1] == "" {
		width--
	}
	return width
}

// The pandas call that Describe suggests gives the table that it described.
func TestPandasCalls(t *testing.T) {
	config := mayfly.DefaultConfig()
	config.GVisor.Host = testenv.Docker(t)
	config.GVisor.Pool = 0
	config.Limits.Timeout = 10 * time.Minute
	config.Limits.Memory = 2 << 30
	sandbox := newSandbox(t, config)

	var files []mayfly.File
	calls := map[string]string{}
	for _, path := range realTables(t) {
		file := mayfly.File{Name: filepath.Base(filepath.Dir(path)) + "/" + filepath.Base(path), Path: path}
		description := must(sandbox.Describe(t.Context(), mayfly.DescribeRequest{File: file}))
		if description.TotalFlagged > 0 || !strings.HasPrefix(description.Pandas, "pandas.") {
			t.Logf("%s: %d cells are flagged; %.40s", path, description.TotalFlagged, description.Pandas)
		}
		files = append(files, file)
		calls[file.Name] = description.Pandas
	}
	files = append(files, mayfly.File{Name: "calls.json", Data: []byte(toJSON(calls))})

	request := mayfly.Request{Code: readFile("../testdata/same_frame.py"), Files: files, Engine: mayfly.EngineGVisor}
	if result := must(sandbox.Run(t.Context(), request)); result.Error != nil {
		t.Errorf("%+v", result.Error)
	}
	t.Logf("%d files", len(calls))
}
