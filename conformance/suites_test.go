//go:build conformance && data

package conformance

import (
	"flag"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/wasm"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

var chosenFiles = flag.String("files", "", `run these of a library's tests in place of its suites, such as `+
	`"stats/tests/test_rank.py signal/tests/test_czt.py::test_errors"`)

// A suite is patterns of test files or folders, which are run in one instance. A file may be followed by "::" and
// the name of a class or a test in it.
type suite []string

var numpySuites = []suite{
	{"_core/tests/test_multiarray.py"},
	{"_core/tests/test_umath.py", "_core/tests/test_ufunc.py", "_core/tests/test_scalarmath.py"},
	{
		"_core/tests/test_numeric.py", "_core/tests/test_nditer.py", "_core/tests/test_indexing.py",
		"_core/tests/test_einsum.py",
	},
	{
		"_core/tests/test_datetime.py", "_core/tests/test_dtype.py", "_core/tests/test_regression.py",
		"_core/tests/test_api.py",
	},
	{
		"_core/tests/test_array[pm]*.py", "_core/tests/test_array_coercion.py", "_core/tests/test_item_selection.py",
		"_core/tests/test_shape_base.py",
	},
	{
		"_core/tests/test_strings.py", "_core/tests/test_function_base.py", "_core/tests/test_errstate.py",
		"_core/tests/test_records.py", "_core/tests/test_nep50_promotions.py",
	},
	{
		"lib/tests/test_function_base.py", "lib/tests/test_nanfunctions.py", "lib/tests/test_histograms.py",
		"lib/tests/test_arraysetops.py",
	},
	{
		"lib/tests/test_index_tricks.py", "lib/tests/test_stride_tricks.py", "lib/tests/test_twodim_base.py",
		"lib/tests/test_loadtxt.py",
	},
	{"linalg/tests", "fft/tests"},
	{"random/tests/test_[dgrs]*.py"},
}

var pandasSuites = []suite{
	{
		"tests/groupby/test_reductions.py", "tests/groupby/test_c[ou]*.py", "tests/groupby/test_libgroupby.py",
		"tests/groupby/test_grouping.py", "tests/groupby/test_apply.py",
	},
	{
		"tests/groupby/aggregate/test_[ac]*.py", "tests/groupby/methods/test_[qrs]*.py",
		"tests/groupby/methods/test_value_counts.py",
	},
	{"tests/reshape/merge", "tests/reshape/concat"},
	{"tests/reshape/test_*.py"},
	{
		"tests/window/test_rolling*.py", "tests/window/test_e*.py", "tests/window/test_groupby.py",
		"tests/window/test_timeseries_window.py",
	},
	{
		"tests/tslibs", "tests/resample/test_datetime_index.py", "tests/resample/test_resample_api.py",
		"tests/indexes/datetimes/test_date_range.py",
	},
	{
		"tests/io/parser/common", "tests/io/parser/dtypes", "tests/io/parser/test_c_parser_only.py",
		"tests/io/parser/test_na_values.py", "tests/io/json/test_ujson.py",
	},
	{
		"tests/test_algos.py", "tests/test_nanops.py", "tests/test_sorting.py", "tests/test_take.py", "tests/libs",
		"tests/frame/methods/test_rank.py", "tests/frame/methods/test_cov_corr.py",
	},
}

func TestDataNumpy(t *testing.T)  { runSuites(t, "numpy", numpySuites) }
func TestDataPandas(t *testing.T) { runSuites(t, "pandas", pandasSuites) }

// testedWheel matches the folders of the wheels that are there only for their tests.
var testedWheel = regexp.MustCompile(`^(numpy|pandas|scipy|sklearn|scikit_learn|statsmodels)`)

// isSuiteInput picks pytest, and from the library's wheel nothing but the tests. The runtime has the rest.
func isSuiteInput(name, library string) bool {
	top, _, _ := strings.Cut(name, "/")
	if !testedWheel.MatchString(top) {
		return true
	}
	base := path.Base(name)
	isTest := strings.Contains(name, "/tests/") || base == "conftest.py" || base == "__init__.py"
	return top == library && isTest
}

func runtimeWith(library string) string {
	if slices.Contains(cpython.Data.Modules(), library) {
		return cpython.Data.Name()
	}
	return cpython.Science.Name()
}

// runSuites runs the tests that a library's wheel has.
func runSuites(t *testing.T, library string, suites []suite) {
	runSuitesFrom(t, os.DirFS(filepath.Join(*pythonDir, "suites")), library, library, suites)
}

// runSuitesFrom runs tests whose patterns start from a folder of the tree. If the library's wheel lacks that
// folder, its files are passed as more inputs.
func runSuitesFrom(t *testing.T, tree fs.FS, folder, library string, suites []suite, more ...engines.Input) {
	engine := must(wasm.New(t.Context(), wasm.Options{Runtime: runtimeWith(library)}))
	total := &scores{expected: readExpectedFailures(library + "_failures.txt")}
	if *chosenFiles != "" {
		suites = []suite{strings.Fields(*chosenFiles)}
		total.expected.makeOptional()
	}
	t.Cleanup(func() {
		total.report(t)
		_ = engine.Close()
	})
	wheels := os.DirFS(filepath.Join(*pythonDir, "suites"))
	job := engines.Job{
		Code:   readFile("testdata/suite.py"),
		Inputs: append(readInputs(wheels, func(name string) bool { return isSuiteInput(name, library) }), more...),
		Limits: suiteLimits,
	}

	for _, patterns := range suites {
		files := patterns.files(t, tree, folder)
		name := strings.ReplaceAll(strings.TrimPrefix(files[0], folder+"/"), "/", ".")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			total.add(t, runFiles(t, engine, job, files).tally)
		})
	}
}

// files returns the paths that the patterns match, starting from a folder of the tree.
func (s suite) files(t *testing.T, tree fs.FS, folder string) []string {
	var files []string
	for _, pattern := range s {
		file, _, _ := strings.Cut(pattern, "::")
		found := must(fs.Glob(tree, folder+"/"+file))
		if len(found) == 0 {
			t.Fatalf("%s has no %s", folder, pattern)
		}
		for _, name := range found {
			files = append(files, name+pattern[len(file):])
		}
	}
	return files
}
