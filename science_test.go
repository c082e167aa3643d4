//go:build science

// These need the science runtime. Run them with "make test-science".

package mayfly_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/cases"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

func startWithScience(t *testing.T, dockerHost string) *mayfly.Sandbox {
	return start(t, func(c *mayfly.Config) {
		c.Runtime.Dir = testenv.Runtime()
		c.GVisor.Host = dockerHost
		c.Limits.Output = 1 << 20
		c.Limits.Timeout = 5 * time.Minute
	})
}

func TestScienceRoutesWithoutDocker(t *testing.T) {
	routeCasesIn(t, testenv.Runtime(), "science_alone.py", testenv.NoDocker)
}

func TestScienceRoutesWithDocker(t *testing.T) {
	routeCasesIn(t, testenv.Runtime(), "science_docker.py", testenv.Docker(t))
}

func TestScienceNotebooks(t *testing.T) {
	runNotebookCasesIn(t, testenv.Runtime(), "science.py", mayfly.EngineAuto, testenv.NoDocker)
}

// Both engines could be wrong alike, so the cases also assert what can be known without scipy.
func TestScienceNotebooksCrossEngines(t *testing.T) {
	runNotebookCasesIn(t, testenv.Runtime(), "science_docker.py", mayfly.EngineAuto, testenv.Docker(t))
}

func TestScienceResultsAreThoseOfAContainer(t *testing.T) {
	sandbox := startWithScience(t, testenv.Docker(t))
	cases.Run(t, os.DirFS("testdata/science"), "*.py", nil, func(t *testing.T, c cases.Case) {
		t.Parallel()
		inWasm := run(t, sandbox, mayfly.Request{Code: c.Code, Engine: mayfly.EngineWasm}, mayfly.StatusSuccess)
		native := run(t, sandbox, mayfly.Request{Code: c.Code, Engine: mayfly.EngineGVisor}, mayfly.StatusSuccess)
		if inWasm.Stdout != native.Stdout || inWasm.Stdout == "" {
			t.Errorf("wasm prints\n%s\nand a container prints\n%s", inWasm.Stdout, native.Stdout)
		}
		if inWasm.Stderr != native.Stderr {
			t.Errorf("wasm warns\n%s\nand a container warns\n%s", inWasm.Stderr, native.Stderr)
		}
	})
}

func TestScienceUnseededResultsDiffer(t *testing.T) {
	checkDrawsDiffer(t, "from scipy import optimize, sparse, stats\n",
		"stats.norm.rvs()",
		"stats.poisson(1e9).rvs(3)",
		"stats.Normal().sample()",
		"stats.multivariate_normal([0, 0]).rvs()",
		"stats.qmc.Sobol(2).random(2)",
		"stats.gaussian_kde([1, 2, 4]).resample(2)",
		"stats.bootstrap([range(99)], stats.sem, n_resamples=9, method='basic').standard_error",
		"sparse.random_array((9, 9), density=0.1).data",
		"optimize.differential_evolution(sum, [(0, 1)], maxiter=1, polish=False).x",
	)
}

// checkDrawsDiffer runs each expression twice, after the setup, and expects two values.
func checkDrawsDiffer(t *testing.T, setup string, draws ...string) {
	sandbox := startWithScience(t, testenv.NoDocker)
	for _, draw := range draws {
		request := mayfly.Request{Code: setup + draw}
		first := run(t, sandbox, request, mayfly.StatusSuccess)
		second := run(t, sandbox, request, mayfly.StatusSuccess)
		if first.Value.Text == second.Value.Text {
			t.Errorf("two runs of %s gave %s", draw, first.Value.Text)
		}
	}
}

func TestScienceWithinLittleMemory(t *testing.T) {
	const code = "from scipy import stats; stats.ttest_1samp(range(9999), 5)"
	run(t, startWithScience(t, testenv.NoDocker), mayfly.Request{Code: code, Memory: 256 << 20}, mayfly.StatusSuccess)
}

func TestScienceIsLoadedOnlyForCodeThatNeedsIt(t *testing.T) {
	dir := t.TempDir()
	if err := testenv.WithoutScience(dir); err != nil {
		t.Fatal(err)
	}
	sandbox := start(t, func(c *mayfly.Config) { c.Runtime.Dir = dir })
	withScipy := mayfly.Request{Code: "import scipy"}
	contains(t, run(t, sandbox, withScipy, mayfly.StatusUnavailable).Error.Message, "mayfly setup --science")

	if err := os.Symlink(cpython.Science.Path(testenv.Runtime()), cpython.Science.Path(dir)); err != nil {
		t.Fatal(err)
	}
	contains(t, run(t, sandbox, mayfly.Request{Code: "import pandas"}, mayfly.StatusSuccess).Route.Reason, "data")
	explained, err := sandbox.Explain(t.Context(), withScipy)
	if err != nil {
		t.Fatal(err)
	}
	contains(t, explained.Route.Reason, "the science runtime has scipy")
	if _, err := os.Stat(filepath.Join(dir, "science-cache")); err == nil {
		t.Error("the science runtime was started")
	}
}
