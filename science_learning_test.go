//go:build science

package mayfly_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func TestScienceLearningWithoutDocker(t *testing.T) {
	routeCasesIn(t, testenv.Runtime(), "learning_alone.py", testenv.NoDocker)
}

func TestScienceUnseededModelsDiffer(t *testing.T) {
	const setup = `from sklearn import cluster, datasets, ensemble, linear_model, model_selection, svm
x, y = datasets.load_iris(return_X_y=True)
`
	checkDrawsDiffer(t, setup,
		"model_selection.train_test_split(range(99))",
		"ensemble.RandomForestClassifier(5).fit(x, y).feature_importances_",
		"cluster.kmeans_plusplus(x, 9)[1]",
		"linear_model.SGDRegressor().fit(x, y).coef_",
		"svm.LinearSVC(dual=True, max_iter=2).fit(x, y).coef_",
	)
}

func TestScienceModelsHaveASnapshot(t *testing.T) {
	const ask = "import sys\nready = ['sklearn.svm' in sys.modules, 'matplotlib.pyplot' in sys.modules]\n"
	sandbox := startWithScience(t, testenv.NoDocker)
	for _, c := range []struct {
		code   string
		memory int64
		want   string
	}{
		{code: "import scipy.stats", want: "[False, False]"},
		{code: "import scipy.stats, seaborn", want: "[False, True]"},
		{code: "import sklearn", want: "[True, True]"},
		{code: "import joblib", want: "[True, True]"},
		{code: "import seaborn\nfrom sklearn.svm import SVC", want: "[True, True]"},
		{code: "import sklearn.linear_model", memory: 128 << 20, want: "[False, False]"},
	} {
		request := mayfly.Request{Code: ask + c.code + "\nready", Memory: c.memory}
		if got := run(t, sandbox, request, mayfly.StatusSuccess).Value.Text; got != c.want {
			t.Errorf("for %q, scikit-learn and pyplot had been imported: %s", c.code, got)
		}
	}
}

func TestScienceASavedModelLoadsOnTheOtherEngine(t *testing.T) {
	const setup = `import joblib
from sklearn import datasets, ensemble, neighbors, svm
x, y = datasets.load_iris(return_X_y=True)
def fit():
    return [ensemble.RandomForestClassifier(3, random_state=1).fit(x, y), svm.SVC().fit(x, y),
        neighbors.KNeighborsClassifier().fit(x, y)]
def check_saved():
    for saved, fresh in zip(joblib.load("models"), fit(), strict=True):
        assert (saved.predict(x + 0.3) == fresh.predict(x + 0.3)).all()
`
	const save = "joblib.dump(fit(), 'saved')\n"
	sandbox := startWithScience(t, testenv.Docker(t))
	var files []mayfly.File
	for _, step := range []struct{ engine, code string }{
		{mayfly.EngineWasm, save},
		{mayfly.EngineGVisor, save + "check_saved()"},
		{mayfly.EngineWasm, save + "check_saved()"},
	} {
		request := mayfly.Request{Code: setup + step.code, Engine: step.engine, Files: files}
		result := run(t, sandbox, request, mayfly.StatusSuccess)
		files = []mayfly.File{{Name: "models", Data: result.Files[0].Data}}
	}
}

func TestScienceFetchingADatasetFailsClearly(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("the code reached the server")
	}))
	defer server.Close()

	const code = `from sklearn.datasets import _california_housing as housing
housing.ARCHIVE = housing.ARCHIVE._replace(url=%q)
housing.fetch_california_housing()`
	request := mayfly.Request{Code: fmt.Sprintf(code, server.URL)}
	result := run(t, startWithScience(t, testenv.NoDocker), request, mayfly.StatusFailed)
	contains(t, result.Error.Message, "the sandbox has no network: pass the data in as a file")
}

// k-means takes 6 MB for its distances here, with no check. In wasm it could write them at a null pointer, and go on.
func TestScienceLearningRunsOutOfMemory(t *testing.T) {
	const code = `import numpy as np
from sklearn.cluster import KMeans
x = np.arange(3000.0)[:, None]
blocks = []
try:
    while True:
        blocks.append(bytearray(1 << 20))
except MemoryError:
    del blocks[-3:]
print("nearly full", flush=True)
try:
    KMeans(len(x), init=x, max_iter=1).fit(x)
except MemoryError:
    pass`
	request := mayfly.Request{Code: code, Memory: 256 << 20}
	result := run(t, startWithScience(t, testenv.NoDocker), request, mayfly.StatusOutOfMemory)
	contains(t, result.Stdout, "nearly full")
}
