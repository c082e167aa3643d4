# case: regressions by formula
import re

import numpy as np
import statsmodels.api as sm
import statsmodels.formula.api as smf
from statsmodels.formula import options
from statsmodels.stats.multicomp import pairwise_tukeyhsd


def show(text):
    print(re.sub(r"\w{3}, \d\d \w{3} \d{4}|\d\d:\d\d:\d\d", "", str(text)))


firms = sm.datasets.grunfeld.load_pandas().data
line = smf.ols("np.log(invest) ~ standardize(value) + bs(capital, df=3) + C(firm)", firms).fit()
assert np.allclose(line.params, np.linalg.lstsq(line.model.exog, line.model.endog)[0])
show(line.summary())
show(line.summary()._repr_html_())
show(sm.stats.anova_lm(line, typ=2).round(6))
show(pairwise_tukeyhsd(firms["invest"][:60], firms["firm"][:60]))
show(smf.mixedlm("invest ~ value", firms, groups="firm").fit().fe_params.round(3))
show(smf.quantreg("invest ~ value", firms).fit(0.5).params.round(3))
show(smf.rlm("invest ~ value", firms).fit().params.round(6))

grades = sm.datasets.spector.load_pandas().data
show(smf.logit("GRADE ~ GPA + TUCE + PSI", grades).fit().summary())
show(smf.glm("TUCE ~ GPA", grades, family=sm.families.Poisson()).fit().summary())

# Both libraries of formulas give one answer.
options.formula_engine = "formulaic"
again = smf.ols(line.model.formula, firms).fit()
assert type(again.model.data.model_spec).__module__.startswith("formulaic")
assert np.allclose(again.fittedvalues, line.fittedvalues)

# case: every data set that comes with statsmodels
import importlib
import pkgutil

import pandas as pd
from statsmodels import datasets

for module in pkgutil.iter_modules(datasets.__path__):
    if module.ispkg and module.name != "tests":
        data = importlib.import_module(f"statsmodels.datasets.{module.name}").load_pandas().data
        print(module.name, data.shape, pd.util.hash_pandas_object(data).sum())

# case: time series
import numpy as np
import statsmodels.api as sm
from statsmodels.datasets import elec_equip

orders = elec_equip.load_pandas().data.iloc[:96, 0].asfreq("MS")
arima = sm.tsa.ARIMA(orders, order=(1, 1, 1))
print(arima.fit().forecast(2).round(1), arima.fit(method="innovations_mle").params.round(1))
seasonal = sm.tsa.SARIMAX(orders, order=(1, 0, 0), seasonal_order=(0, 1, 1, 12)).smooth([0.8, -0.5, 4])
print(seasonal.get_forecast(2).summary_frame().round(6), seasonal.bse.round(6))
simple = sm.tsa.ARIMA(orders, order=(1, 0, 0)).smooth([90, 0.8, 4])
print(simple.simulate(2, anchor="end", rng=np.random.default_rng(1)).round(6))

ets = sm.tsa.ETSModel(orders, trend="add", seasonal="mul", initialization_method="heuristic")
print(ets.smooth([0.5, 0.1, 0.2]).forecast(2).round(6))
holt = sm.tsa.ExponentialSmoothing(orders, seasonal="add", initialization_method="heuristic")
print(holt.fit().forecast(2).round(1))

parts = sm.tsa.STL(orders, robust=True).fit()
assert np.allclose(parts.trend + parts.seasonal + parts.resid, orders)
print(parts.trend.tail(2).round(6), np.round(sm.tsa.adfuller(orders, result_object=False)[:2], 8))
regimes = sm.tsa.MarkovRegression(orders, 2).smooth([0.9, 0.1, 70, 95, 60])
print(round(regimes.llf, 6), regimes.smoothed_marginal_probabilities[0].sum().round(6))

# case: smoothers and robust scales
import numpy as np
import statsmodels.api as sm
from statsmodels.nonparametric.linbin import fast_linbin

x = np.linspace(0, 5, 300)
y = np.sin(x) + np.random.default_rng(2).standard_t(3, 300) / 5
assert np.allclose(sm.nonparametric.lowess(2 * x, x)[:, 1], 2 * x)
print(sm.nonparametric.lowess(y, x, frac=0.2)[::100].round(8), round(sm.robust.scale.qn_scale(y), 8))
print(sm.nonparametric.KDEUnivariate(y).fit().density[::100].round(8))

# The number of this value's bin is 5, but for its 33rd bit.
assert not fast_linbin(np.array([2.0**32 + 5]), 0, 9, 10).any()

# case: the fits in charts
import matplotlib.pyplot as plt
import numpy as np
import plotly.express as px
import seaborn as sns
import statsmodels.api as sm
from statsmodels.graphics.functional import hdrboxplot

grades = sm.datasets.spector.load_pandas().data
for option in ["lowess", "logistic", "robust"]:
    axes = sns.regplot(grades, x="GPA", y="GRADE", n_boot=5, seed=1, **{option: True})
    print(axes.lines[-1].get_ydata()[::20].round(5) + 0)
for kind in ["ols", "lowess"]:
    trend = px.scatter(grades, x="GPA", y="TUCE", trendline=kind).data[1]
    print(trend.hovertemplate, np.round(trend.y[::10], 8))

line = sm.formula.ols("TUCE ~ GPA", grades).fit()
for figure in [
    sm.qqplot(line.resid, line="s"),
    sm.graphics.tsa.plot_pacf(line.resid),
    sm.graphics.influence_plot(line),
]:
    figure.canvas.draw()
    print(np.round(figure.axes[0].axis(), 6))

curves = sm.datasets.elnino.load().raw_data.iloc[:12, 1:4].to_numpy()
random = np.random.default_rng(1)
print(hdrboxplot(curves, bw=[0.3, 0.3], rng=random, kernel_rng=random)[1].outliers_idx)
plt.close("all")

# case: statsmodels' warnings overrule a filter that was set before it was imported
import os
import warnings

warnings.simplefilter("ignore")
warnings.showwarning = lambda message, category, *_: print(category.__name__)
os.environ["SM_FORMULA_ENGINE"] = "formulaic"

import statsmodels.api as sm
from statsmodels.formula import options

model = sm.Logit([0, 1, 0, 1], [1, 2, 3, 4])
model.fit(maxiter=1, disp=False)
warnings.simplefilter("ignore")
model.fit(maxiter=1, disp=False)
print(options.formula_engine)
