//go:build data

package mayfly_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func TestDataReadParquetGivesPyarrowsFrame(t *testing.T) {
	script := func(name string) string {
		code, err := os.ReadFile("testdata/parquet/" + name)
		if err != nil {
			t.Fatal(err)
		}
		return string(code)
	}
	sandbox := start(t, func(c *mayfly.Config) {
		c.GVisor.Host = testenv.Docker(t)
		c.Limits.Timeout = 5 * time.Minute
	})
	write := mayfly.Request{Code: script("write.py"), Engine: mayfly.EngineGVisor}
	cases := run(t, sandbox, write, mayfly.StatusSuccess).Files[0]

	compare := mayfly.Request{
		Code:   script("compare.py"),
		Files:  []mayfly.File{{Name: cases.Name, Data: cases.Data}},
		Engine: mayfly.EngineWasm,
	}
	if got := run(t, sandbox, compare, mayfly.StatusSuccess).Stdout; got != "41 served, 9 declined\n" {
		t.Error(got)
	}
}

func TestDataReadParquetNeedsDockerOnlyForWhatIsNotFlat(t *testing.T) {
	files := writtenFiles(map[string]string{"a.parquet": "types.parquet"})
	flat := mayfly.Request{Code: `import pandas; pandas.read_parquet("a.parquet", columns=["last"])["last"].tolist()`}
	flat.Files = files
	contains(t, run(t, shared, flat, mayfly.StatusSuccess).Value.Text, "[7, 8]")

	sandbox := start(t, func(c *mayfly.Config) { c.GVisor.Host = testenv.Docker(t) })
	nested := mayfly.Request{Code: `import pandas; pandas.read_parquet("a.parquet")["point"][0]`, Files: files}
	result := run(t, sandbox, nested, mayfly.StatusSuccess)
	if !result.Route.Escalated || result.Value.Text != "{'x': 1.0, 'y': 2.0}" {
		t.Errorf("%s by %+v", result.Value.Text, result.Route)
	}
}

func TestDataTheSuggestedCallLoadsEachFormat(t *testing.T) {
	for _, name := range []string{"layouts.xlsx", "values.xlsx", "types.parquet", "int96.parquet"} {
		files := writtenFiles(map[string]string{name: name})
		d, err := shared.Describe(t.Context(), mayfly.DescribeRequest{File: files[0]})
		if err != nil {
			t.Fatal(err)
		}
		code := "import mayfly, pandas\nframe = " + d.Pandas + "\n*frame.shape, int(frame.isna().sum().sum())"
		missing := 0
		for _, column := range d.Columns {
			missing += column.Missing
		}
		result := run(t, shared, mayfly.Request{Code: code, Files: files}, mayfly.StatusSuccess)
		contains(t, result.Value.Text, fmt.Sprintf("(%d, %d, %d)", d.Rows, d.TotalColumns, missing))
	}
}
