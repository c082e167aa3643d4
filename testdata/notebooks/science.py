# case: a test's result and a sparse matrix
from scipy import sparse, stats

result = stats.ttest_ind([1, 2, 3, 4], [3, 4, 5, 9])
interval = result.confidence_interval()
matrix = sparse.eye_array(3, format="csr") * 2
# left:
# step: engine wasm
assert result.df == 6 and result.confidence_interval() == interval
# step: engine wasm
assert (matrix @ matrix).sum() == 12

# case: a step whose import of scikit-learn was carried finds it loaded
import sys

from sklearn.linear_model import LinearRegression
# step: engine wasm
assert "sklearn.svm" in sys.modules
assert LinearRegression().fit([[1], [2]], [2, 4]).predict([[3]]).round(9) == 6

# case: distributions, results and interpolators
import numpy as np
from scipy import interpolate, stats

a, b = np.arange(12.0) ** 2, np.cos(np.arange(12.0))
normal, curve, density = stats.norm(1, 2), interpolate.CubicSpline(a, b), stats.gaussian_kde(b)
tests = [stats.pearsonr(a, b), stats.ks_2samp(a, b), stats.tukey_hsd(a, b), stats.chi2_contingency([[1, 2], [3, 4]]), stats.describe(a)]
show = lambda: repr([normal.cdf(2), curve(5), density(0), list(map(str, tests)), tests[0].confidence_interval()])
expected = show()
np.random.seed(1)
# left:
# step:
assert show() == expected and normal.rvs() == 1 + 2 * np.random.RandomState(1).randn()

# case: a frame is loaded without the model that was fitted to it
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

frame, features = pd.DataFrame({"x": [1.0, 2, 3], "y": [2.0, 4, 6]}), ["x"]
model = make_pipeline(make_column_transformer(("passthrough", features)), LinearRegression()).fit(frame, frame.y)
model.source, line = frame, model[-1]
frame, model
# left:
# step: route the data runtime
assert frame[features].shape == (3, 1)
# step: route the science runtime
assert line is model[-1] and round(model.predict(frame)[2]) == 6

# case: models that are fitted by formula
import numpy as np
import pandas as pd
import statsmodels.formula.api as smf


def squash(v):
    return np.tanh(v)


frame = pd.DataFrame({"x": np.arange(1.0, 13), "k": list("abc") * 4, "y": np.cos(np.arange(12.0))})
new = pd.DataFrame({"x": [2.5], "k": ["c"]})
# step:
import statsmodels.api as sm

fit = smf.ols("y ~ center(x) + squash(x) + np.log(x) + C(k)", frame).fit()
series = sm.tsa.ARIMA(frame.y, order=(1, 0, 0)).fit()
show = lambda: repr([fit.predict(new), sm.stats.anova_lm(fit, typ=2), fit.t_test("squash(x) = 0").pvalue, series.forecast(2)])
expected = show()
# left:
# step: route the data runtime
assert frame.shape == (12, 3)
# step: engine wasm
assert show() == expected
