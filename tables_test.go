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

func runTableCases(t *testing.T, engine, dockerHost, pattern string) {
	wheels := wheelFolder(t, fstest.MapFS{
		"inhouse/__init__.py": {Data: []byte("NAME = 'ours'")},
		"inhouse/data.txt":    {Data: []byte("data")},
	})
	sandbox := start(t, func(c *mayfly.Config) {
		c.GVisor.Host = dockerHost
		c.Limits.Timeout = 5 * time.Minute
		c.Runtime.Wheels = []string{wheels}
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
	const limit = 40 << 20
	text := "a,b,c,d,e,f\n" + strings.Repeat("1,2,3,4,5,6\n", 500_000)
	request := mayfly.Request{
		Code:   "import mayfly; mayfly.read_csv('a.csv').columns",
		Files:  []mayfly.File{{Name: "a.csv", Data: []byte(text)}},
		Memory: limit,
	}
	run(t, shared, request, mayfly.StatusOutOfMemory)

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
