# case: fitted estimators cross between the engines
import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from scipy import spatial, stats
from sklearn import compose, ensemble, linear_model, model_selection, neighbors, neural_network, pipeline, preprocessing, svm

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.random((60, 3)), columns=list("abc")).assign(kind=[0, 1, 2] * 20)
y = (X.a + X.kind > 1.2).astype(int)


def fit_all():
    columns = compose.make_column_transformer(
        (preprocessing.OneHotEncoder(), ["kind"]),
        (preprocessing.FunctionTransformer(np.log1p), ["a"]),
        (preprocessing.FunctionTransformer(lambda part: part * 2), compose.make_column_selector("b|c")),
    )
    estimators = [
        pipeline.make_pipeline(columns, linear_model.LogisticRegression()),
        model_selection.RandomizedSearchCV(svm.SVC(), {"C": stats.uniform(1, 2)}, n_iter=2, cv=2, scoring="f1"),
        ensemble.RandomForestClassifier(3), ensemble.GradientBoostingClassifier(n_estimators=3), ensemble.IsolationForest(n_estimators=3),
        ensemble.HistGradientBoostingRegressor(max_iter=3, min_samples_leaf=3, categorical_features=["kind"]),
        neighbors.KNeighborsRegressor(), neighbors.KNeighborsRegressor(algorithm="ball_tree"), linear_model.SGDClassifier(),
        neural_network.MLPRegressor(hidden_layer_sizes=3, solver="lbfgs", max_iter=500),
    ]
    formula = smf.ols("a ~ np.log(b) + C(kind)", X).fit()
    models = [formula, *(each.fit(X, y) for each in estimators)], spatial.KDTree(X)
    return models, answers(*models)


def answers(estimators, tree):
    return [each.predict(X + [0.01, 0, 0, 0]) for each in estimators] + [tree.query(X, 2)[1][:, 1]]


def check(models, expected):
    np.testing.assert_allclose(answers(*models), expected, atol=1e-9)


from_wasm = fit_all()
assert __import__("sys").platform == "wasi"
# left:
# step: on gvisor
check(*from_wasm)
from_container = fit_all()
# left:
# step: on wasm
check(*from_container)
check(*from_wasm)
# left:

# case: figures, documents, databases and settings cross between the engines
import random, sqlite3

import docx
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import plotly.express as px
import seaborn as sns

sns.set_theme()
random.seed(1), np.random.seed(1), pd.set_option("display.precision", 2)
figure, ax = plt.subplots()
bars, chart = ax.bar(["a"], [1]), px.bar(x=np.arange(3), y=np.ones(3))
document, database, writer = docx.Document(), sqlite3.connect(":memory:"), pd.ExcelWriter("a.xlsx")
large = pd.DataFrame({"n": range(20_000), "text": "a"})
large.head().to_sql("t", database)
large.head().to_excel(writer, sheet_name="wasm")
plt.close()
# left:
# step: on gvisor
import multiprocessing

assert [random.random(), np.random.rand()] == [random.Random(1).random(), np.random.RandomState(1).rand()]
assert pd.get_option("display.precision") == 2 and plt.rcParams["axes.facecolor"] == "#EAEAF2"
child = multiprocessing.get_context("fork").Process(target=lambda: large.n.sum())
child.start(), child.join()
assert child.exitcode == 0
del child
ax.bar_label(bars), document.add_paragraph("native"), chart.update_layout(title="T")
pd.read_sql("select * from t", database).to_excel(writer, sheet_name="native")
figure.savefig("a.png")
# left:
# step: on wasm
writer.close()
assert list(pd.read_excel("a.xlsx", sheet_name=None)) == ["wasm", "native"] and document.paragraphs[0].text == "native"
assert ax.texts[0].get_text() == "1" and np.random.rand() == np.random.RandomState(1).rand(2)[1]
assert chart.layout.title.text == "T" and chart.data[0].x.tolist() == [0, 1, 2]
figure.savefig("a.png")

# case: long doubles cross between the engines
import numpy as np

reals = np.array([[1, -2.5], [np.inf, np.nan]], np.longdouble).T / 3
number = np.clongdouble(1 + 2j)
# left:
# step: on gvisor
assert abs(reals[0, 0] * 3 - 1) < 1e-18 and reals[0, 1] == np.inf and np.isnan(reals[1, 1]) and number == 1 + 2j
back = np.array([1.5 - 1j, 2], np.clongdouble)
# left:
# step: on wasm
assert back.tolist() == [1.5 - 1j, 2] and back.dtype == np.clongdouble
