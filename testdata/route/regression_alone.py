# case: a fit by formula
# engine: wasm
# reason: the science runtime has statsmodels
# escalated: false
# value: [1.0, 2.0]
import pandas as pd
import statsmodels.formula.api as smf

points = pd.DataFrame({"x": [1, 2, 4], "y": [3, 5, 9]})
smf.ols("y ~ x", points).fit().params.round(9).tolist()

# case: formulas alone
# reason: the science runtime has patsy
# value: ['Intercept', 'x[T.b]']
import patsy

patsy.dmatrix("x", {"x": ["a", "b"]}).design_info.column_names

# case: seaborn's regressions
# engine: wasm
# reason: the code reached for statsmodels, which the science runtime has
# displays: image/png
import seaborn

seaborn.regplot(x=[1, 2, 3, 4, 5, 6], y=[1, 3, 2, 5, 4, 7], lowess=True)

# case: plotly's trend lines
# engine: wasm
# reason: the code reached for statsmodels, which the science runtime has
# value: [3.0, 5.0, 9.0]
import plotly.express as px

px.scatter(x=[1, 2, 4], y=[3, 5, 9], trendline="ols").data[1].y.round(9).tolist()

# case: any number of jobs gives one answer
# escalated: false
import numpy as np
import statsmodels.api as sm


def bandwidth(jobs):
    settings = sm.nonparametric.EstimatorSettings(efficient=True, n_sub=20, n_jobs=jobs)
    sample = np.sin(np.arange(60))
    random = np.random.default_rng(1)
    return sm.nonparametric.KDEMultivariate(sample, "c", "cv_ml", settings, rng=random).bw


assert bandwidth(1) == bandwidth(2) == bandwidth(-1)

# case: X-13 is a program that no engine has
# status: failed
# message: x12a and x13as not found
import statsmodels.api as sm

sm.tsa.x13_arima_analysis(range(1, 49), start="2020-01", freq="M")
