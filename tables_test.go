package mayfly_test

import (
	"archive/zip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/cases"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// wheelFolder returns a folder that holds one wheel of the given files.
func wheelFolder(t *testing.T, files fstest.MapFS) string {
	t.Helper()
	folder := t.TempDir()
	file, err := os.Create(filepath.Join(folder, "inhouse-1-py3-none-any.whl"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()

	archive := zip.NewWriter(file)
	if err := archive.AddFS(files); err != nil {
		t.Fatal(err)
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return folder
}

func TestTablesInWasm(t *testing.T) {
	runTableCases(t, mayfly.EngineWasm, testenv.NoDocker, "*.py")
}

func TestTablesInAContainer(t *testing.T) {
	runTableCases(t, mayfly.EngineGVisor, testenv.Docker(t), "*.py")
}

func TestFramesAsTablesInAContainer(t *testing.T) {
	runTableCases(t, mayfly.EngineGVisor, testenv.Docker(t), "pandas/*.py")
}

func runTableCases(t *testing.T, engine, dockerHost, pattern string, adjust ...func(*mayfly.Config)) {
	wheels := wheelFolder(t, fstest.MapFS{
		"inhouse/__init__.py": {Data: []byte("NAME = 'ours'")},
		"inhouse/data.txt":    {Data: []byte("data")},
	})
	sandbox := start(t, func(c *mayfly.Config) {
		c.GVisor.Host = dockerHost
		c.Limits.Timeout = 5 * time.Minute
		c.Runtime.Wheels = []string{wheels}
		for _, change := range adjust {
			change(c)
		}
	})
	keys := []string{"input", "value", "json", "error", "stderr"}
	cases.Run(t, os.DirFS("testdata/tables"), pattern, keys, func(t *testing.T, c cases.Case) {
		t.Parallel()
		checkTableCase(t, sandbox, engine, c)
	})
}

func checkTableCase(t *testing.T, sandbox *mayfly.Sandbox, engine string, c cases.Case) {
	request := mayfly.Request{Code: c.Code, Engine: engine}
	for name, content := range c.Files() {
		request.Files = append(request.Files, mayfly.File{Name: name, Data: []byte(content)})
	}
	if c.All("error") != nil {
		failure := run(t, sandbox, request, mayfly.StatusFailed).Error
		c.Contains(t, "error", failure.Type+": "+failure.Message)
		return
	}

	result := run(t, sandbox, request, mayfly.StatusSuccess)
	c.Contains(t, "stderr", result.Stderr)
	if c.All("value") != nil {
		c.Equal(t, "value", result.Value.Text)
		c.Equal(t, "json", string(result.Value.JSON))
	}
}

func TestANativeWheelIsRefused(t *testing.T) {
	config := testConfig()
	config.Runtime.Wheels = []string{wheelFolder(t, fstest.MapFS{"fast.so": {}})}
	_, err := mayfly.New(t.Context(), config)
	if err == nil || !strings.Contains(err.Error(), "native code") {
		t.Errorf("the error is %v", err)
	}
}

func TestATableCountsAgainstTheRunsMemory(t *testing.T) {
	const limit = 56 << 20
	text := "a,b,c,d,e,f\n" + strings.Repeat("1,2,3,4,5,6\n", 1_000_000)
	request := mayfly.Request{
		Code:   "import mayfly; mayfly.read_csv('a.csv').columns",
		Files:  []mayfly.File{{Name: "a.csv", Data: []byte(text)}},
		Memory: limit,
	}
	run(t, shared, request, mayfly.StatusOutOfMemory)

	query := request
	query.Code = "import mayfly; mayfly.sql('select sum(B) from a')"
	contains(t, run(t, shared, query, mayfly.StatusSuccess).Value.Text, "2000000")

	request.Memory = 0
	result := run(t, shared, request, mayfly.StatusSuccess)
	if result.Usage.PeakMemoryBytes < limit {
		t.Errorf("it used %d bytes", result.Usage.PeakMemoryBytes)
	}
}

func TestAChangedFileIsReadAgain(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.csv")
	request := mayfly.Request{
		Code:  "import mayfly; mayfly.read_csv('a.csv')['n'][0]",
		Files: []mayfly.File{{Path: path}},
	}
	for _, want := range []string{"1", "2"} {
		if err := os.WriteFile(path, []byte("n\n"+want), 0o600); err != nil {
			t.Fatal(err)
		}
		result := run(t, shared, request, mayfly.StatusSuccess)
		if result.Value.Text != want {
			t.Errorf("got %s, want %s", result.Value.Text, want)
		}
	}
}

// writtenFiles are those that internal/table/testdata/write_files.py has written, each under a new name.
func writtenFiles(names map[string]string) (files []mayfly.File) {
	for name, written := range names {
		files = append(files, mayfly.File{Name: name, Path: "internal/table/testdata/files/" + written})
	}
	return files
}

func TestWorkbooksAndParquetInWasm(t *testing.T) {
	checkWorkbooksAndParquet(t, mayfly.EngineWasm, testenv.NoDocker)
}

func TestWorkbooksAndParquetInAContainer(t *testing.T) {
	checkWorkbooksAndParquet(t, mayfly.EngineGVisor, testenv.Docker(t))
}

func checkWorkbooksAndParquet(t *testing.T, engine, dockerHost string) {
	const code = `import io, mayfly
book = mayfly.read_table("book.xlsx", sheet_name="two rows")
assert book.sheets[:2] == ["empty", "lookup"] and book["2024 H2"] == [4, 8]
assert mayfly.read_table(io.BytesIO(open("book.xlsx", "rb").read())) == mayfly.read_table("sales.parquet")
assert mayfly.sql("SELECT sum(paid) AS paid FROM book", sheet="merged")["paid"] == [15]
str(mayfly.read_table("types.parquet")["zoned"][0]), mayfly.sql(
    "SELECT sum(book.units * sales.price) AS n FROM book JOIN sales USING (region)")["n"]`
	sandbox := start(t, func(c *mayfly.Config) { c.GVisor.Host = dockerHost })
	files := writtenFiles(map[string]string{
		"book.xlsx":     "layouts.xlsx",
		"sales.parquet": "sales.snappy.parquet",
		"types.parquet": "types.parquet",
	})
	result := run(t, sandbox, mayfly.Request{Code: code, Files: files, Engine: engine}, mayfly.StatusSuccess)
	contains(t, result.Value.Text, "('2024-02-29 12:30:00+00:00', [28.5])")
	contains(t, result.Stderr, `book.xlsx: this is the sheet "title"`)
}

func TestDescribeASheet(t *testing.T) {
	request := mayfly.DescribeRequest{
		File:    writtenFiles(map[string]string{"book.xlsx": "layouts.xlsx"})[0],
		Sheet:   "totals",
		Options: map[string]any{"skip_footer": 1, "types": map[string]string{"units": "float"}},
	}
	d, err := shared.Describe(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	if d.Format != "xlsx" || d.Sheet != "totals" || d.Sheets[1] != "lookup" || d.Rows != 3 {
		t.Errorf("%+v", d)
	}
	contains(t, d.Pandas, `mayfly.read_table("book.xlsx", sheet="totals", skip_footer=1, types={"units": "float"})`)
}
