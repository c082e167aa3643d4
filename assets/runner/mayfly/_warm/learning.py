"""Readies scikit-learn."""

import importlib
import io
from typing import Any

import pandas

from mayfly._warm import fitting, numeric

# sklearn.experimental is left out, since importing its modules adds names to the others.
PRELOADED = """
    calibration cluster compose covariance cross_decomposition datasets decomposition
    discriminant_analysis dummy ensemble feature_extraction feature_selection gaussian_process
    impute inspection isotonic kernel_ridge linear_model manifold metrics mixture model_selection
    multiclass multioutput naive_bayes neighbors neural_network pipeline preprocessing svm tree
""".split()

# CPython specializes code only after it has run several times.
COMMON_ROUNDS = 4


def fit_common_models(sklearn: Any, frame: Any) -> list[object]:
    """Does what most analyses do."""
    numbers = frame[["units", "price"]]
    split = sklearn.model_selection.train_test_split
    train, test, paid, truth = split(numbers, frame["paid"], random_state=0)
    scaled = sklearn.preprocessing.StandardScaler().fit_transform(train)
    line = sklearn.linear_model.LinearRegression().fit(frame[["units"]], frame["price"])
    logistic = sklearn.linear_model.LogisticRegression().fit(scaled, paid.to_numpy())
    forest = sklearn.ensemble.RandomForestClassifier(2).fit(train, paid)
    return [
        line.score(frame[["units"]], frame["price"]),
        sklearn.metrics.mean_squared_error(frame["price"], line.predict(frame[["units"]])),
        sklearn.metrics.roc_auc_score(paid, logistic.predict_proba(scaled)[:, 1]),
        sklearn.metrics.accuracy_score(truth, forest.predict(test)),
        sklearn.cluster.KMeans(2).fit_predict(scaled),
        sklearn.decomposition.PCA().fit_transform(scaled),
    ]


def fit_rarer_models(sklearn: Any, frame: Any) -> list[object]:
    """Does what many do, mostly for the modules and patterns that it loads on first use."""
    columns = sklearn.compose.make_column_transformer(
        (sklearn.preprocessing.OneHotEncoder(), ["region"]),
        (sklearn.impute.SimpleImputer(), ["price"]),
    )
    pipeline = sklearn.pipeline.make_pipeline(columns, sklearn.linear_model.Ridge())
    iris = sklearn.datasets.load_iris(as_frame=True)
    nearest = sklearn.neighbors.KNeighborsClassifier().fit(iris.data, iris.target)
    guesses = nearest.predict(iris.data)
    return [
        pipeline,
        sklearn.model_selection.cross_val_score(pipeline, frame, frame["units"], cv=2),
        sklearn.metrics.classification_report(iris.target, guesses),
        sklearn.metrics.confusion_matrix(iris.target, guesses),
        sklearn.metrics.silhouette_score(iris.data, guesses),
        sklearn.svm.SVC().fit(iris.data, iris.target).support_,
        sklearn.ensemble.GradientBoostingRegressor(n_estimators=2).fit(iris.data, iris.target),
        sklearn.preprocessing.LabelEncoder().fit_transform(frame["region"]),
    ]


def prepare() -> None:
    """Imports the library and uses it, so that each run finds its code specialized."""
    sklearn = importlib.import_module("sklearn")
    for name in PRELOADED:
        importlib.import_module(f"sklearn.{name}")

    frame = pandas.read_csv(io.StringIO(numeric.SAMPLE)).dropna()
    fitting.warm_up(sklearn, frame, fit_rarer_models, fit_common_models, COMMON_ROUNDS)
