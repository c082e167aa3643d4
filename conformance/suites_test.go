//go:build conformance && data

package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/wasm"
)

// Each line is run in an instance of its own. A word is a pattern of files or folders.
const (
	numpySuites = `
		_core/tests/test_multiarray.py
		_core/tests/test_umath.py _core/tests/test_ufunc.py _core/tests/test_scalarmath.py
		_core/tests/test_numeric.py _core/tests/test_nditer.py _core/tests/test_indexing.py _core/tests/test_einsum.py
		_core/tests/test_datetime.py _core/tests/test_dtype.py _core/tests/test_regression.py _core/tests/test_api.py
		_core/tests/test_array[pm]*.py _core/tests/test_array_coercion.py _core/tests/test_item_selection.py _core/tests/test_shape_base.py
		_core/tests/test_strings.py _core/tests/test_function_base.py _core/tests/test_errstate.py _core/tests/test_records.py _core/tests/test_nep50_promotions.py
		lib/tests/test_function_base.py lib/tests/test_nanfunctions.py lib/tests/test_histograms.py lib/tests/test_arraysetops.py
		lib/tests/test_index_tricks.py lib/tests/test_stride_tricks.py lib/tests/test_twodim_base.py lib/tests/test_loadtxt.py
		linalg/tests fft/tests
		random/tests/test_[dgrs]*.py`
	pandasSuites = `
		tests/groupby/test_reductions.py tests/groupby/test_c[ou]*.py tests/groupby/test_libgroupby.py tests/groupby/test_grouping.py tests/groupby/test_apply.py
		tests/groupby/aggregate/test_[ac]*.py tests/groupby/methods/test_[qrs]*.py tests/groupby/methods/test_value_counts.py
		tests/reshape/merge tests/reshape/concat
		tests/reshape/test_*.py
		tests/window/test_rolling*.py tests/window/test_e*.py tests/window/test_groupby.py tests/window/test_timeseries_window.py
		tests/tslibs tests/resample/test_datetime_index.py tests/resample/test_resample_api.py tests/indexes/datetimes/test_date_range.py
		tests/io/parser/common tests/io/parser/dtypes tests/io/parser/test_c_parser_only.py tests/io/parser/test_na_values.py tests/io/json/test_ujson.py
		tests/test_algos.py tests/test_nanops.py tests/test_sorting.py tests/test_take.py tests/libs tests/frame/methods/test_rank.py tests/frame/methods/test_cov_corr.py`
)

func TestDataNumpy(t *testing.T)  { runSuites(t, "numpy", numpySuites) }
func TestDataPandas(t *testing.T) { runSuites(t, "pandas", pandasSuites) }

// suiteInputs are pytest, and from the wheels nothing but the tests.
func suiteInputs(files fs.FS, library string) (inputs []engines.Input) {
	must(0, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		top, _, _ := strings.Cut(name, "/")
		ofLibrary := strings.HasPrefix(top, "numpy") || strings.HasPrefix(top, "pandas")
		isTest := strings.Contains(name, "/tests/") || slices.Contains([]string{"conftest.py", "__init__.py"}, path.Base(name))
		if err == nil && entry.Type().IsRegular() && (!ofLibrary || top == library && isTest) {
			content := must(fs.ReadFile(files, name))
			inputs = append(inputs, engines.Input{Name: name, Size: int64(len(content)), Content: bytes.NewReader(content)})
		}
		return err
	}))
	return inputs
}

func runSuites(t *testing.T, library, suites string) {
	engine := must(wasm.New(t.Context(), wasm.Options{Data: true}))
	s := &scores{expected: readExpected(library + "_failures.txt")}
	t.Cleanup(func() {
		s.report(t)
		_ = engine.Close()
	})
	wheels := os.DirFS(*pythonDir + "/suites")
	job := engines.Job{Code: string(must(os.ReadFile("testdata/suite.py"))), Inputs: suiteInputs(wheels, library), Limits: roomy}
	for line := range strings.Lines(strings.TrimSpace(suites)) {
		var files []string
		for pattern := range strings.FieldsSeq(line) {
			found := must(fs.Glob(wheels, library+"/"+pattern))
			if files = append(files, found...); len(found) == 0 {
				t.Fatalf("%s has no %s", library, pattern)
			}
		}
		t.Run(strings.ReplaceAll(strings.TrimPrefix(files[0], library+"/"), "/", "."), func(t *testing.T) {
			t.Parallel()
			got := runFiles(t, engine, job, files)
			s.add(t, engines.Outcome{Value: &engines.Value{JSON: must(json.Marshal(got))}}, nil)
		})
	}
}

// runFiles starts a new instance after each test that ends one, which counts as a failure.
func runFiles(t *testing.T, engine engines.Engine, job engines.Job, files []string) tally {
	got, started := tally{Failures: map[string]string{}}, 0
	for {
		var stdout, stderr bytes.Buffer
		job.Stdin, job.Stdout, job.Stderr = strings.NewReader(fmt.Sprintln(started, strings.Join(files, " "))), &stdout, &stderr
		outcome := must(engine.Run(t.Context(), job))
		running := ""
		for text := range bytes.Lines(stdout.Bytes()) {
			var line struct{ Test, State, Why string }
			if json.Unmarshal(text, &line) != nil {
				continue
			}
			switch running = ""; line.State {
			case "started":
				running, started = line.Test, started+1
			case "passed":
				got.Passed++
			case "skipped":
				got.Skipped++
			case "failed":
				got.Failures[line.Test] = line.Why
			case "finished":
				if got.Passed == 0 {
					t.Fatalf("no test passed: %.2000s %.2000s", &stdout, &stderr)
				}
				return got
			}
		}
		if running == "" {
			t.Fatalf("%s outside a test: %+v %.2000s", outcome.Status, outcome.Exception, &stderr)
		}
		got.Failures[running] = fmt.Sprintf("it ended the guest (%s): %+v", outcome.Status, outcome.Exception)
	}
}
