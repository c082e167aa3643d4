"""Readies numpy and pandas."""

import importlib
import io
import os
import sys
from typing import Any

from mayfly._display import bundles
from mayfly._run import values

# The libraries import these only on first use, which would be in every run.
PRELOADED = """
    numpy.fft numpy.linalg numpy.ma numpy.polynomial numpy.random numpy.rec numpy.strings
    pandas.io.formats.csvs pandas.io.formats.string pandas.io.formats.html
    pandas.core.methods.to_dict pandas.core.reshape.reshape pandas.core.reshape.pivot
    pandas.tseries.holiday
""".split()

# CPython specializes code only after it has run several times. The rarer operations are slow,
# and are there for what they cache, so they get fewer rounds.
COMMON_ROUNDS = 12
RARER_ROUNDS = 2

SAMPLE = "day,region,units,price,paid\n" + "".join(
    f"2024-01-{1 + i % 28:02},{'NSEW'[i % 4]},{i % 7},{i * 1.25 if i % 9 else ''},{i % 2 == 0}\n"
    for i in range(60)
)


def common_operations(pandas: Any) -> list[object]:
    """Does what most analyses do."""
    frame = pandas.read_csv(io.StringIO(SAMPLE))
    frame["total"] = frame["units"] * frame["price"]
    groups = frame.groupby("region")
    return [
        groups["total"].sum().sort_values(ascending=False),
        groups[["units", "price"]].mean().round(2).reset_index(),
        groups.agg({"units": "sum", "price": "mean"}),
        frame[frame["units"] > 2].dropna().head(),
        frame["region"].value_counts().to_dict(),
        frame["price"].mean(),
    ]


def rarer_operations(pandas: Any) -> list[object]:
    """Does what many do, mostly for the tables and patterns that it makes on first use."""
    frame = pandas.read_csv(io.StringIO(SAMPLE), parse_dates=["day"])
    return [
        frame.describe(),
        frame.merge(frame, on="day").select_dtypes("number").corr(),
        frame.pivot_table("price", "region", "paid"),
        frame.set_index("day")["units"].resample("W").sum().rolling(2).mean(),
        frame["region"].str.lower().to_csv(),
    ]


def prepare() -> None:
    """Imports the libraries and uses them, so that each run finds their code specialized."""
    pandas = importlib.import_module("pandas")
    for name in PRELOADED:
        importlib.import_module(name)
    for turn in range(COMMON_ROUNDS):
        results = common_operations(pandas)
        if turn < RARER_ROUNDS:
            results += rarer_operations(pandas)
        for value in results:
            values.report(value, 1 << 20)
            bundles.forms_of(value)


def reseed() -> None:
    numpy = sys.modules["numpy"]
    seed = numpy.frombuffer(os.urandom(32), numpy.uint32)
    numpy.random.seed(seed)
