"""The text and JSON of numpy's and pandas' values. It imports neither."""

import sys
from typing import Any

MAX_ROWS = 100


def is_frame(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, (pandas.DataFrame, pandas.Series))


def text_of(frame: Any) -> str:
    """Is wider than pandas' default, which drops the middle columns, unless the code chose."""
    pandas = sys.modules["pandas"]
    if pandas.get_option("display.max_columns") not in (0, 20):
        return repr(frame)
    with pandas.option_context("display.max_columns", 40, "display.width", 240):
        return repr(frame)


def label(name: object) -> object:
    return " ".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name)


def as_table(frame: Any) -> tuple[list[object], list[list[object]], int]:
    """Returns the columns, the first rows and the number of rows.

    The index makes columns too, unless it is unnamed whole numbers from 0.
    """
    pandas, head = sys.modules["pandas"], frame.iloc[:MAX_ROWS]
    if head.ndim == 1:
        head = head.to_frame("value" if head.name is None else label(head.name))
    names = list(map(label, head.columns))
    columns = [head.iloc[:, i].tolist() for i in range(len(names))]
    index = head.index
    if index.names != [None] or not index.equals(pandas.RangeIndex(len(index))):
        names[:0] = [label("index" if name is None else name) for name in index.names]
        columns[:0] = [index.get_level_values(i).tolist() for i in range(index.nlevels)]
    return names, [list(row) for row in zip(*columns, strict=True)], len(frame)


def simpler(value: Any, room: int) -> object:
    """Takes a value one step nearer to JSON, or returns NotImplemented."""
    numpy, pandas = sys.modules.get("numpy"), sys.modules.get("pandas")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if pandas and isinstance(value, (pandas.Period, pandas.Interval)):
        return str(value)
    if numpy and isinstance(value, (numpy.datetime64, numpy.timedelta64)):
        unit = "M8[us]" if isinstance(value, numpy.datetime64) else "m8[us]"
        return (value.astype(unit) if isinstance(value.item(), int) else value).item()
    if numpy and isinstance(value, numpy.generic):
        return float(value) if isinstance(value, numpy.floating) else value.item()
    if numpy and isinstance(value, numpy.ndarray):
        if value.size > room:
            return range(value.size)  # which is refused as too big, at no cost
        return list(value) if value.ndim and value.dtype.kind in "Mm" else value.tolist()
    if pandas and isinstance(value, (pandas.Index, pandas.api.extensions.ExtensionArray)):
        return range(len(value)) if len(value) > room else value.tolist()
    return NotImplemented
