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

// readRows returns the header and then the rows.
func readRows(t *testing.T, content []byte, options table.Options) ([][]string, *table.Table) {
	read := must(table.Read(t.Context(), bytes.NewReader(content), int64(len(content)), options, &table.Budget{Limit: 1 << 30}))
	rows := make([][]string, 1+read.Rows)
	for _, c := range read.Columns {
		rows[0] = append(rows[0], c.Name)
		for row := range read.Rows {
			text, _ := c.Cell(row)
			rows[1+row] = append(rows[1+row], text)
		}
	}
	return rows, read
}

func TestCSVSpectrum(t *testing.T) {
	names := corpus(t, "csv-spectrum/csvs/*.csv")
	for _, name := range names {
		var got, want []map[string]string
		must(0, json.Unmarshal(must(os.ReadFile(strings.NewReplacer("csvs/", "json/", ".csv", ".json").Replace(name))), &want))
		rows, _ := readRows(t, must(os.ReadFile(name)), asText)
		for i, row := range rows[1:] {
			got = append(got, map[string]string{})
			for j, cell := range row {
				got[i][rows[0][j]] = cell
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
	t.Logf("%d files", len(names))
}

func TestPollock(t *testing.T) {
	ours := map[string][][]string{}
	for _, name := range corpus(t, "pollock/csv/*.csv") {
		rows, read := readRows(t, must(os.ReadFile(name)), asText)
		if ours[name] = rows; !read.Dialect.Header {
			ours[name] = rows[1:]
		}
	}
	score := exec.CommandContext(t.Context(), *pythonDir+"/bin/python3.13", "testdata/pollock.py")
	score.Stdin, score.Stderr = bytes.NewReader(must(json.Marshal(ours))), os.Stderr
	var scores map[string]float64
	must(0, json.Unmarshal(must(score.Output()), &scores))
	if t.Logf("of 10, on %d files: %v", len(ours), scores); scores["mayfly"] < max(scores["pandas"], scores["DuckDB"]) {
		t.Error("a peer scores higher")
	}
}

func realTables(t *testing.T) []string {
	return slices.Concat(corpus(t, "real/*/*.[ct]sv"), corpus(t, "dseval/inputs/*/*.[ct]sv"))
}

// Each table is also written again with each other delimiter.
func TestRealTables(t *testing.T) {
	found, all := 0, 0
	for _, name := range realTables(t) {
		content := must(os.ReadFile(name))
		_, read := readRows(t, content, table.Options{})
		content = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content))) // encoding/csv knows no other
		want, _ := readRows(t, content, table.Options{})
		reader := csv.NewReader(bytes.NewReader(content))
		reader.Comma, reader.LazyQuotes, reader.FieldsPerRecord = rune(read.Dialect.Delimiter[0]), true, -1
		records := must(reader.ReadAll())
		if len(want[0]) < 2 || 1+read.Rows != len(records) || len(want[0]) != len(strings.Split(strings.TrimRight(strings.Join(records[0], "\x00"), "\x00"), "\x00")) || read.Alarms > 0 {
			t.Errorf("%s: %d by %d, where encoding/csv has %d by %d: %q", name, len(want), len(want[0]), len(records), len(records[0]), read.Notes)
		}
		for _, record := range records { // or the writer would quote the padding, which makes it data
			for i := range record {
				record[i] = strings.TrimSpace(record[i])
			}
		}
		for _, delimiter := range ",;\t|" {
			var again bytes.Buffer
			writer := csv.NewWriter(&again)
			writer.Comma = delimiter
			must(0, writer.WriteAll(records))
			got, read := readRows(t, again.Bytes(), table.Options{})
			if all++; read.Dialect.Delimiter == string(delimiter) {
				found++
			}
			if !slices.EqualFunc(slices.Concat(got...), slices.Concat(want...), func(a, b string) bool { return a == strings.TrimSpace(b) }) {
				t.Errorf("%s with %q: %+v", name, delimiter, read.Dialect)
			}
		}
	}
	t.Logf("the delimiter was found in %d of %d files", found, all)
}

func TestPandasCalls(t *testing.T) {
	config := mayfly.DefaultConfig()
	config.GVisor.Host, config.GVisor.Pool, config.Limits.Timeout, config.Limits.Memory = testenv.Docker(t), 0, 10*time.Minute, 2<<30
	sandbox, calls := start(t, config), map[string]string{}
	request := mayfly.Request{Code: string(must(os.ReadFile("../testdata/same_frame.py"))), Engine: mayfly.EngineGVisor}
	for _, name := range realTables(t) {
		file := mayfly.File{Name: filepath.Base(filepath.Dir(name)) + "/" + filepath.Base(name), Path: name}
		d := must(sandbox.Describe(t.Context(), mayfly.DescribeRequest{File: file}))
		if calls[file.Name], request.Files = d.Pandas, append(request.Files, file); d.TotalFlagged > 0 || !strings.HasPrefix(d.Pandas, "pandas.") {
			t.Logf("%s: %d cells are flagged; %.40s", name, d.TotalFlagged, d.Pandas)
		}
	}
	request.Files = append(request.Files, mayfly.File{Name: "calls.json", Data: must(json.Marshal(calls))})
	if result := must(sandbox.Run(t.Context(), request)); result.Error != nil {
		t.Errorf("%+v", result.Error)
	}
	t.Logf("%d files", len(calls))
}
