# case: arrays and frames cross between the engines
import numpy as np
import pandas as pd
from numpy import sqrt

when = pd.date_range("2024-10-27", periods=4, freq="h", tz="Europe/Oslo", name="when")
frame = pd.DataFrame({
    "i": np.arange(4, dtype="int16"), "n": pd.array([1, None, 3, 4]), "text": ["a", None, np.nan, "d"], "s": pd.array(["a", None, "c", "d"], "string"),
    "c": pd.Categorical(list("abab"), ["b", "a", "z"], ordered=True), "bins": pd.cut([1, 2, 3, 4], 2), "month": pd.period_range("2024-01", periods=4, freq="M"),
    "day": pd.to_datetime(["2024-01-01", None, "2024-01-03", "2024-01-04"]), "span": pd.to_timedelta([1, 2, 3, 4], "s"), "zoned": when,
}, index=when)
big = pd.DataFrame({"k": ["x", "y", None, np.nan] * 10_000, "v": np.arange(40_000.0)})
pivot, grouped = frame.groupby(["c", "i"], observed=True).n.agg(["sum", "max"]).unstack(), big.groupby("k")["v"]
others = [np.float32(1.5), np.eye(2).T, np.array(["a"]), np.zeros(1, "i4,f8"), pd.NA, pd.NaT, when[2], when[2].to_pydatetime(), frame.dtypes, pd.Timedelta(1)]
rng, threshold = np.random.default_rng(1), 39_998
expected = repr([frame.to_dict(), frame.dtypes, frame.index, pivot, others, big, grouped.sum(), np.random.default_rng(1).random()])
# step: engine gvisor
import scipy

assert expected == repr([frame.to_dict(), frame.dtypes, frame.index, pivot, others, big, grouped.sum(), rng.random()])
big.loc[0, "k"], others[1][0, 1] = "changed", 5
# step:
assert big.k[0] == "changed" and big.k[2] is None and others[1][0, 1] == 5 and sqrt(4) == 2 and len(big.query("v > @threshold")) == 1
# step: engine wasm
threshold

# case: fitted models
import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from scipy import stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

X, y = np.arange(20.0).reshape(10, 2) ** 2, np.arange(10) // 5
models = [make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y), RandomForestClassifier(3).fit(X, y)]
machine, test, line = SVC().fit(X, y), stats.ttest_ind(*X.T), stats.linregress(*X.T)
fit = smf.ols("b ~ a", pd.DataFrame(X, columns=["a", "b"])).fit()
expected = repr([[m.predict_proba(X) for m in models], test, test.confidence_interval(), line.slope, fit.params, fit.pvalues])
# left:
# step: engine gvisor
assert expected == repr([[m.predict_proba(X) for m in models], test, test.confidence_interval(), line.slope, fit.params, fit.pvalues])
assert len(fit.predict(pd.DataFrame({"a": [1]}))) == 1 and machine.score(X, y) > 0.5

# case: an open figure and its style
import matplotlib.pyplot as plt

plt.plot([1, 2])
plt.show()
# left:
# step:
plt.style.use("ggplot")
plt.plot([1, 2])
None
# left:
# step:
plt.title("Sales")
assert len(plt.gcf().axes[0].lines) == 1 and plt.rcParams["axes.facecolor"] == "#E5E5E5"

# case: a container's folders, links and temporary files
# input: data/a.txt = "x"
import os, scipy

os.mkdir("empty")
os.symlink("data/a.txt", "link")
open("/tmp/a", "w").close()
# left: /tmp/a link
# step: engine gvisor
assert scipy and sorted(os.listdir()) == ["data", "empty"]
# left:

# case: a definition's data crosses between the engines
import dataclasses

import numpy as np
import pandas as pd


@dataclasses.dataclass
class Model:
    name: str = "a"
    weights = np.random.random(5000)


def summarise(frame=pd.DataFrame({"a": np.random.random(3)}), how=np.mean, root=np.sqrt):
    return root(how(frame.a))


@np.vectorize
def clipped(x):
    return min(x, 1)


expected = Model.weights.sum(), summarise(), clipped([0, 2]).tolist()
# left:
# step: engine gvisor
import scipy

assert np.allclose([Model().weights.sum(), summarise()], expected[:2]) and clipped([0, 2]).tolist() == expected[2]
Model.weights[:] = 1
# left:
# step:
assert Model.weights.sum() == 5000
