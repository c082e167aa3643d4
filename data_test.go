//go:build data

// These need the data runtime. Run them with "make test-data".

package mayfly_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

func TestDataRoutesWithoutDocker(t *testing.T) { routeCases(t, "data_alone.py", testenv.NoDocker) }
func TestDataRoutesWithDocker(t *testing.T)    { routeCases(t, "data_docker.py", testenv.Docker(t)) }

func TestDataFramesAsTablesInWasm(t *testing.T) {
	runTableCases(t, mayfly.EngineWasm, testenv.NoDocker, "pandas/*.py")
}

func TestDataNotebooks(t *testing.T) {
	runNotebookCasesIn(t, testenv.Runtime(), "data.py", mayfly.EngineWasm, testenv.NoDocker)
}

func TestDataRunsShareNothing(t *testing.T) {
	const code = `import numpy as np, pandas as pd
assert not hasattr(pd, "planted") and pd.get_option("display.max_rows") == 60
pd.planted = pd.options.display.max_rows = 1
`
	for _, draw := range []string{
		"np.random.rand()",
		"np.random.default_rng().random()",
		"pd.Series(range(9999)).sample(5).tolist()",
	} {
		request := mayfly.Request{Code: code + draw}
		first := run(t, shared, request, mayfly.StatusSuccess)
		second := run(t, shared, request, mayfly.StatusSuccess)
		if first.Value.Text == second.Value.Text {
			t.Errorf("two runs of %s gave %s", draw, first.Value.Text)
		}
	}
}

func TestDataReadsTheFileAsItIsNow(t *testing.T) {
	const code = `import pandas as pd
first = pd.read_csv("a.csv")
first.iloc[0, 0] = 10
again = pd.read_csv("a.csv").n.tolist()
first.to_csv("a.csv", index=False)
again, pd.read_csv("a.csv").n.tolist()`
	request := mayfly.Request{Code: code, Files: []mayfly.File{{Name: "a.csv", Data: []byte("n\n1\n2\n")}}}
	for range 2 { // the second is from the cache
		contains(t, run(t, shared, request, mayfly.StatusSuccess).Value.Text, "([1, 2], [10, 2])")
	}
}

func TestDataWithinLittleMemory(t *testing.T) {
	const small = "import pandas as pd; pd.DataFrame({'a': range(9999)}).describe()"
	run(t, shared, mayfly.Request{Code: small, Memory: 128 << 20}, mayfly.StatusSuccess)
	const big = "import numpy as np; np.ones(10**8)"
	run(t, shared, mayfly.Request{Code: big, Memory: 128 << 20}, mayfly.StatusOutOfMemory)
}

func TestDataOutgrowsTheAddressSpace(t *testing.T) {
	sandbox := start(t, func(c *mayfly.Config) {
		c.GVisor.Host = testenv.Docker(t)
		c.Limits.Memory = 4 << 30
	})
	const code = "import numpy as np; np.zeros(2**31 + 5, 'u1').size"
	if result := run(t, sandbox, mayfly.Request{Code: code}, mayfly.StatusSuccess); !result.Route.Escalated {
		t.Errorf("%+v", result.Route)
	}
}

func TestDataAbsentOrDamaged(t *testing.T) {
	dir := t.TempDir()
	if err := cpython.Base.Install(dir, cpython.Base.Path(testenv.Runtime())); err != nil {
		t.Fatal(err)
	}
	sandbox := start(t, func(c *mayfly.Config) { c.Runtime.Dir = dir })
	request := mayfly.Request{Code: "import pandas"}
	contains(t, run(t, sandbox, request, mayfly.StatusUnavailable).Error.Message, "mayfly setup --data")
	if err := os.WriteFile(cpython.Data.Path(dir), []byte("not an archive"), 0o600); err != nil {
		t.Fatal(err)
	}
	run(t, sandbox, request, mayfly.StatusUnavailable)
	if _, err := os.Stat(filepath.Join(dir, "data-cache")); err == nil {
		t.Error("the data runtime was started")
	}
}

// Each remedy that the error names must work under the same limit.
func TestDataSaysHowToReadABigFile(t *testing.T) {
	text := "a,b,c,d,e,f,g,h,i,j,k,l\n" + strings.Repeat("1,2,3,4,5,6,7,8,9,1,2,3\n", 1_500_000)
	request := mayfly.Request{
		Code:   "import pandas as pd; pd.read_csv('big.csv').b.sum()",
		Files:  []mayfly.File{{Name: "big.csv", Data: []byte(text)}},
		Memory: 160 << 20,
	}
	message := run(t, shared, request, mayfly.StatusOutOfMemory).Error.Message
	contains(t, message, "The request may ask for up to 1 GiB")
	for remedy, code := range map[string]string{
		"usecols":    "pd.read_csv('big.csv', usecols=['b']).b.sum()",
		"chunksize":  "sum(part.b.sum() for part in pd.read_csv('big.csv', chunksize=100_000))",
		"mayfly.sql": "mayfly.sql('select sum(b) from big')",
	} {
		contains(t, message, remedy)
		request.Code = "import mayfly, pandas as pd; " + code
		contains(t, run(t, shared, request, mayfly.StatusSuccess).Value.Text, "3000000")
	}

	request.Code = "import pandas as pd; bytes(1 << 30)"
	request.Files[0].Data = []byte("a\n1\n")
	request.Memory = 0
	message = run(t, shared, request, mayfly.StatusOutOfMemory).Error.Message
	contains(t, message, "limits.memory")
	if strings.Contains(message, "usecols") {
		t.Errorf("a small file is blamed: %s", message)
	}
}

func TestDataPandasShortcuts(t *testing.T) {
	runTableCases(t, mayfly.EngineWasm, testenv.NoDocker, "pandas_in_wasm/*.py")
}
