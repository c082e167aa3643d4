# case: a fit
# engine: wasm
# reason: the science runtime has sklearn
# escalated: false
# value: [2.0]
from sklearn.linear_model import LinearRegression

LinearRegression().fit([[1], [2], [4]], [3, 5, 9]).coef_.round(9).tolist()

# case: an import that the code does not show
# engine: wasm
# reason: the code reached for sklearn, which the science runtime has
# stdin: "sklearn.metrics\n"
# value: 0.5
import pickle

pickle.loads(f"c{input()}\naccuracy_score\n.".encode())([0, 1], [1, 1])

# case: any number of jobs gives one answer, with no warning
# escalated: false
import warnings

import joblib
import threadpoolctl
from sklearn import datasets, ensemble, metrics, model_selection, neighbors

warnings.simplefilter("error")
x, y = datasets.load_iris(return_X_y=True)


def answers(jobs):
    forest = ensemble.RandomForestClassifier(5, random_state=1, n_jobs=jobs)
    search = model_selection.GridSearchCV(forest, {"max_depth": [1, 3]}, cv=2, n_jobs=jobs)
    return [
        search.fit(x, y).predict_proba(x).tolist(),
        neighbors.KNeighborsClassifier(n_jobs=jobs).fit(x, y).predict(x).tolist(),
        metrics.pairwise_distances(x, n_jobs=jobs).tolist(),
    ]


assert answers(1) == answers(2) == answers(-1)
for backend in ["loky", "multiprocessing", "threading"]:
    parallel = joblib.Parallel(4, backend)
    assert parallel(joblib.delayed(abs)(-i) for i in range(3)) == [0, 1, 2]
with joblib.parallel_config("loky", inner_max_num_threads=1), threadpoolctl.threadpool_limits(1):
    assert answers(2) == answers(1)

# case: a model in a file
# escalated: false
# files: forest.joblib
import joblib
from sklearn import datasets, ensemble

x, y = datasets.load_iris(return_X_y=True)
forest = ensemble.RandomForestClassifier(3).fit(x, y)
for compression in [0, 3, "xz", "bz2"]:
    joblib.dump(forest, "forest.joblib", compression)
    assert (joblib.load("forest.joblib").predict_proba(x) == forest.predict_proba(x)).all()
assert joblib.Memory("/tmp/memory", verbose=0).cache(datasets.load_iris)().data.shape == x.shape

# case: the bundled datasets
# escalated: false
# value: [150, 178, 569, 442, 1797, 20, 427]
from sklearn import datasets

names = "iris wine breast_cancer diabetes digits linnerud".split()
sizes = [len(getattr(datasets, f"load_{name}")(as_frame=True).frame) for name in names]
[*sizes, len(datasets.load_sample_image("china.jpg"))]

# case: an estimator as HTML, with no trace of the warm-up
# escalated: false
from sklearn import linear_model, pipeline, preprocessing

model = pipeline.make_pipeline(preprocessing.StandardScaler(), linear_model.Ridge())
page = model.fit([[1], [2]], [1, 2])._repr_html_()
assert 'id="sk-container-id-1"' in page and "--sklearn-color" in page and "StandardScaler" in page

# case: what is experimental must still be asked for
# status: failed
# message: enable_halving_search_cv
from sklearn.model_selection import HalvingGridSearchCV

# case: a chart of a model
# escalated: false
# displays: image/png
from sklearn.metrics import ConfusionMatrixDisplay

chart = ConfusionMatrixDisplay.from_predictions([0, 1, 1], [0, 1, 0])

# case: a callback that needs a socket
# status: failed
# message: needs mayfly's gvisor engine
from sklearn.callback import ScoringMonitor

ScoringMonitor(scoring_train="accuracy")
