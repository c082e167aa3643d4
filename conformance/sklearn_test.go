//go:build conformance && data && science

package conformance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/engines"
)

var sklearnSuites = []suite{
	{"tree/tests"},
	{"cluster/tests", "cluster/_hdbscan/tests"},
	{"decomposition/tests"},
	{"preprocessing/tests"},
	{"metrics/tests", "metrics/cluster/tests"},
	{"metrics/_plot/tests"},
	{"model_selection/tests"},
	{"linear_model/tests", "linear_model/_glm/tests"},
	{"ensemble/tests"},
	{"ensemble/_hist_gradient_boosting/tests"},
	{"neighbors/tests"},
	{"svm/tests", "feature_extraction/tests"},
	{"manifold/tests"},
}

func TestScienceSklearn(t *testing.T) {
	wheels := os.DirFS(filepath.Join(*pythonDir, "suites"))
	plugin := strings.NewReader(readFile("testdata/sklearn_plugin.py"))

	// The wheel has a conftest.py of its own at the top, so ours goes in each sub-package.
	var conftests []engines.Input
	for _, tests := range (suite{"*/tests"}).files(t, wheels, "sklearn") {
		name := strings.TrimSuffix(tests, "tests") + "conftest.py"
		conftests = append(conftests, engines.Input{Name: name, Size: plugin.Size(), Content: plugin})
	}
	runSuitesFrom(t, wheels, "sklearn", "sklearn", sklearnSuites, conftests...)
}

func TestScienceBigModels(t *testing.T) {
	scienceComparison.run(t, "models", cellsOf("testdata/big_models.py"))
}
