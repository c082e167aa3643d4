//go:build conformance && data

package conformance

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/wasm"
)

var chosenModules = flag.String("matplotlib", "", `the modules of matplotlib's tests to run, such as "agg contour"`)

// matplotlibModules has the modules of tests that are run in each instance. "agg" stands for test_agg.py.
var matplotlibModules = []string{
	"agg path png",
	"ft2font text textpath font_manager afm",
	"contour triangulation simplification transforms bezier",
	"image agg_filter compare_images",
	"backend_svg backend_pdf backend_ps",
	"mathtext",
	"colors dates ticker",
	"legend lines collections patches",
}

func TestDataMatplotlib(t *testing.T) {
	total := &scores{expected: readExpectedFailures("matplotlib_failures.txt")}
	groups := matplotlibModules
	if *chosenModules != "" {
		groups = []string{*chosenModules}
		total.expected.makeOptional()
	}
	plain := must(wasm.New(t.Context(), wasm.Options{Data: true}))
	t.Cleanup(func() {
		total.report(t)
		_ = plain.Close()
	})
	engine := must(plain.Preload(t.Context(), "charts"))
	source := os.DirFS(filepath.Join(*pythonDir, "src", "matplotlib"))
	job := engines.Job{Code: readFile("testdata/suite.py"), Inputs: matplotlibInputs(), Limits: suiteLimits}

	for _, group := range groups {
		modules := strings.Fields(group)
		var patterns suite
		for _, module := range modules {
			patterns = append(patterns, testFileOf(module))
		}
		files := patterns.files(t, source, "lib")
		t.Run(modules[0], func(t *testing.T) {
			t.Parallel()
			total.add(t, compareDrawings(t, runFiles(t, engine, job, files)))
		})
	}
}

func testFileOf(module string) string {
	if strings.HasSuffix(module, "3d") {
		return "mpl_toolkits/mplot3d/tests/test_" + module + ".py"
	}
	return "matplotlib/tests/test_" + module + ".py"
}

// matplotlibInputs returns pytest, the tests with their baselines, and our plugin. The runtime has the rest.
func matplotlibInputs() []engines.Input {
	wheels := os.DirFS(filepath.Join(*pythonDir, "suites"))
	pytest := readInputs(wheels, func(name string) bool { return isSuiteInput(name, "matplotlib") })
	source := os.DirFS(filepath.Join(*pythonDir, "src", "matplotlib"))
	tests := readInputs(source, func(name string) bool {
		isTest := strings.HasPrefix(name, "lib/") && strings.Contains(name, "/tests/")
		return isTest || name == "lib/matplotlib/testing/conftest.py"
	})
	plugin := strings.NewReader(readFile("testdata/matplotlib_plugin.py"))
	conftest := engines.Input{Name: "lib/conftest.py", Size: plugin.Size(), Content: plugin}
	return append(slices.Concat(pytest, tests), conftest)
}

// compareDrawings finishes the tests that drew a vector file, and returns the tally with their failures.
func compareDrawings(t *testing.T, progress suiteProgress) tally {
	comparer := exec.CommandContext(t.Context(), filepath.Join(*pythonDir, "bin", "python3.13"), "testdata/drawings.py")
	comparer.Env = append(os.Environ(), "PYTHONPATH="+filepath.Join(*pythonDir, "drawings"))
	comparer.Stdin = bytes.NewReader(progress.drawings)
	comparer.Stderr = os.Stderr
	output, err := comparer.Output()
	if err != nil {
		t.Fatalf("comparing the vector files: %v", err)
	}
	var failures map[string]string
	check(json.Unmarshal(output, &failures))

	got := progress.tally
	for id, reason := range failures {
		if _, failedInWasm := got.Failures[id]; !failedInWasm {
			got.Passed--
			got.Failures[id] = reason
		}
	}
	drawn := bytes.Count(progress.drawings, []byte("\n"))
	t.Logf("%d tests pass, and %d vector files were compared", got.Passed, drawn)
	return got
}
