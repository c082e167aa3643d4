"""Readies matplotlib and seaborn."""

import contextlib
import gc
import importlib
import io
import os
import sys
import warnings
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy
import pandas

from mayfly._display import figures
from mayfly._warm import hidden, numeric

# The libraries import these only on first use, which would be in every run.
PRELOADED = """
    matplotlib.backends.backend_pdf matplotlib.backends.backend_svg matplotlib.patheffects
    matplotlib.pylab pandas.plotting._matplotlib
""".split()

# CPython specializes code only after it has run several times.
COMMON_ROUNDS = 2


def draw_common_charts(frame: Any) -> None:
    _, (left, right) = plt.subplots(1, 2, figsize=(4, 2))
    left.bar(["North", "South"], [1, 2], label="Units")
    left.set(title="Sales", xlabel="Region", ylabel="Units")
    left.legend()
    right.plot(frame["day"], frame["price"], "o-")
    right.scatter(frame["day"], frame["units"])
    right.grid(alpha=0.3)
    plt.tight_layout()
    figures.show()


def draw_rarer_charts(frame: Any, seaborn: Any) -> None:
    """Does what many charts do, mostly for the parsers and tables that it makes on first use."""
    figure, axes = plt.subplots(2, 3, figsize=(6, 4))
    frame.groupby("region")["units"].sum().plot.bar(ax=axes[0, 0], title=r"$\sqrt{x^2}$")
    frame.set_index("day")["price"].plot(ax=axes[0, 1], logy=True)
    seaborn.histplot(frame, x="price", kde=True, bins=3, ax=axes[0, 2])
    seaborn.barplot(frame, x="region", y="units", hue="paid", n_boot=20, ax=axes[1, 0])
    seaborn.scatterplot(frame, x="units", y="price", ax=axes[1, 1])
    seaborn.heatmap(numpy.eye(2), annot=True, ax=axes[1, 2])
    figures.show()

    figure = plt.figure(figsize=(1, 1))
    figure.text(0, 0, "Sales")
    for kind in ("svg", "pdf", "jpeg"):
        figure.savefig(io.BytesIO(), format=kind)
    plt.close(figure)


def forget_warm_up() -> None:
    mpl.dates._reset_epoch_test_example()  # Once the epoch has been read, it cannot be set.

    # A font keeps its file open, and a snapshot has only the memory.
    mpl.mathtext.MathTextParser._parse_cached.cache_clear()
    mpl.font_manager._get_font.cache_clear()
    gc.collect()


def hide_seaborn(colormap_names: set[str]) -> None:
    """Keeps seaborn out of sight until the code imports it, since that adds to matplotlib."""
    colormaps = [mpl.colormaps[name] for name in mpl.colormaps if name in colormap_names]
    for name in colormap_names:
        mpl.colormaps.unregister(name)

    def on_import() -> None:
        vars(sys.modules["seaborn"])["_orig_rc_params"] = mpl.rcParams.copy()
        for colormap in colormaps:
            if colormap.name not in mpl.colormaps:
                mpl.colormaps.register(colormap)

    hidden.hide("seaborn", on_import)


def prepare() -> None:
    """Imports the libraries and uses them, so that each run finds their code specialized."""
    for name in PRELOADED:
        importlib.import_module(name)
    own_colormaps = set(mpl.colormaps)
    seaborn = importlib.import_module("seaborn")

    frame = pandas.read_csv(io.StringIO(numeric.SAMPLE), parse_dates=["day"])
    # Python shows a warning once for each place, but one that is ignored does not count.
    with warnings.catch_warnings(action="ignore"):
        draw_rarer_charts(frame, seaborn)
        for _ in range(COMMON_ROUNDS):
            draw_common_charts(frame)
    forget_warm_up()
    hide_seaborn(set(mpl.colormaps) - own_colormaps)


def renew() -> None:
    """Does what importing matplotlib does with files, which a snapshot cannot hold."""
    with contextlib.suppress(OSError):  # The run may be allowed no files.
        os.mkdir(mpl.get_cachedir())
    if os.path.isfile("matplotlibrc"):
        read_settings()


def read_settings() -> None:
    settings = dict(dict.items(mpl.rc_params_from_file("matplotlibrc", use_default_template=False)))
    settings.pop("backend", None)  # MPLBACKEND has the last word on that.
    mpl.rcParams.update(settings)
    mpl.rcParamsOrig.update(settings)
