"""Readies scipy."""

import importlib
import warnings
from typing import Any

import numpy

from mayfly._run import values

# Importing scipy.stats imports most of the other sub-packages too.
PRELOADED = """
    scipy.stats scipy.cluster.hierarchy scipy.signal mayfly._notebook.codec_models
""".split()

# CPython specializes code only after it has run several times.
ROUNDS = 3


def common_statistics(stats: Any) -> list[object]:
    """Does what many analyses do, also for the modules and tables that it loads on first use."""
    x = numpy.linspace(1, 2, 30)
    y = numpy.sin(7 * x) + x
    return [
        stats.ttest_ind(x, y).confidence_interval(),
        stats.ttest_1samp(y, 1),
        stats.f_oneway(x, y),
        stats.mannwhitneyu(x, y),
        stats.chi2_contingency([[10, 20], [30, 25]]),
        stats.pearsonr(x, y),
        stats.spearmanr(x, y),
        stats.linregress(x, y),
        stats.shapiro(y),
        stats.normaltest(y),
        stats.zscore(y),
        stats.norm.ppf(0.975),
    ]


def prepare() -> None:
    """Imports the library and uses it, so that each run finds its code specialized."""
    for name in PRELOADED:
        importlib.import_module(name)
    stats = importlib.import_module("scipy.stats")
    # Python shows a warning once for each place, but one that is ignored does not count.
    with warnings.catch_warnings(action="ignore"):
        for _ in range(ROUNDS):
            for value in common_statistics(stats):
                values.report(value, 1 << 20)
