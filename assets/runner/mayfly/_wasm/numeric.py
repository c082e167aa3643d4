"""Readies numpy and pandas for the data runtime's snapshot."""

import importlib
import io
import os
import sys
from typing import Any

from mayfly._run import values as _values

# What the libraries import only when it is first used.
PRELOADED = """
    numpy.fft numpy.linalg numpy.ma numpy.polynomial numpy.random numpy.rec numpy.strings
    pandas.io.formats.csvs pandas.io.formats.string pandas.io.formats.html
    pandas.core.methods.to_dict pandas.core.reshape.reshape pandas.core.reshape.pivot
    pandas.tseries.holiday
""".split()

SAMPLE = "day,region,units,price,paid\n" + "".join(
    f"2024-01-{1 + i % 28:02},{'NSEW'[i % 4]},{i % 7},{i * 1.25 if i % 9 else ''},{i % 2 == 0}\n"
    for i in range(60)
)


def rehearse(pandas: Any) -> list[object]:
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


def rehearse_more(pandas: Any) -> list[object]:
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
    importlib.import_module("mayfly._tables.pandas_read_csv").install()
    for turn in range(12):
        for value in rehearse(pandas) + (rehearse_more(pandas) if turn < 2 else []):
            _values.report(value, 1 << 20)
            str(value)


def reseed() -> None:
    numpy = sys.modules["numpy"]
    numpy.random.seed(numpy.frombuffer(os.urandom(32), numpy.uint32))
