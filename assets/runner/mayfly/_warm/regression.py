"""Readies statsmodels."""

import importlib
import io
import os
import sys
import warnings
from typing import Any

import pandas

from mayfly._warm import fitting, hidden, numeric

# statsmodels.api imports most of the library. The others are often named, or loaded on first use.
PRELOADED = """
    api formula.api graphics.mosaicplot iolib.summary2 miscmodels.ordinal_model
    regression.rolling stats.inter_rater stats.outliers_influence tsa.forecasting.theta
""".split()

# CPython specializes code only after it has run several times.
COMMON_ROUNDS = 6


def fit_common_models(sm: Any, frame: Any) -> list[object]:
    """Does what most analyses do."""
    by_formula = sm.formula.ols("price ~ units + C(region)", frame).fit()
    by_columns = sm.OLS(frame["price"], sm.add_constant(frame[["units"]])).fit()
    return [
        by_formula.summary(),
        by_formula.predict(frame.head()),
        by_columns.summary().as_text(),
        by_columns.conf_int(),
    ]


def fit_rarer_models(sm: Any, frame: Any) -> list[object]:
    """Does what many do, mostly for the modules and patterns that it loads on first use."""
    line = sm.formula.ols("price ~ units * region", frame).fit()
    series = frame.set_index("day")["price"].resample("D").mean().ffill()
    return [
        sm.stats.anova_lm(line, typ=2),
        line.get_robustcov_results().summary2(),
        sm.formula.logit("I(paid * 1) ~ price", frame).fit(disp=False).summary(),
        sm.formula.glm("units ~ price", frame, family=sm.families.Poisson()).fit().summary(),
        sm.nonparametric.lowess(frame["price"], frame["units"]),
        sm.tsa.adfuller(series, result_object=False),
        sm.tsa.seasonal_decompose(series).trend,
        sm.tsa.ARIMA(series, order=(1, 0, 0)).fit().get_forecast(2).summary_frame(),
    ]


def prepare() -> None:
    """Imports the library and uses it, so that each run finds its code specialized."""
    for name in PRELOADED:
        importlib.import_module(f"statsmodels.{name}")
    sm = sys.modules["statsmodels.api"]

    frame = pandas.read_csv(io.StringIO(numeric.SAMPLE), parse_dates=["day"]).dropna()
    fitting.warm_up(sm, frame, fit_rarer_models, fit_common_models, COMMON_ROUNDS)


def hide() -> None:
    """Lets its filters of warnings overrule those that the code sets before importing it."""
    own_filters = [
        (action, category)
        for action, _, category, _, _ in warnings.filters
        if category.__module__.startswith("statsmodels.")
    ]

    def on_import() -> None:
        for action, category in reversed(own_filters):
            warnings.simplefilter(action, category)  # type: ignore[arg-type]  # it came from there
        if engine := os.environ.get("SM_FORMULA_ENGINE"):
            sys.modules["statsmodels.formula"].options.formula_engine = engine

    hidden.hide("statsmodels", on_import)
