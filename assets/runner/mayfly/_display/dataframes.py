"""The text and JSON of numpy's and pandas' values. It imports neither."""

import sys
from typing import Any

MAX_ROWS = 100

# What pandas sets display.max_columns to, in a terminal and elsewhere.
DEFAULT_MAX_COLUMNS = (0, 20)


def is_frame(value: object) -> bool:
    """Is true of a DataFrame or a Series."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, (pandas.DataFrame, pandas.Series))


def text_of(frame: Any) -> str:
    """Returns the repr. Unless the code has chosen a width, it shows more columns than usual."""
    pandas = sys.modules["pandas"]
    if pandas.get_option("display.max_columns") not in DEFAULT_MAX_COLUMNS:
        return repr(frame)
    with pandas.option_context("display.max_columns", 40, "display.width", 240):
        return repr(frame)


def label(name: object) -> object:
    """Returns a column's name as text. The levels of a MultiIndex are joined by spaces."""
    if not isinstance(name, tuple):
        return str(name)
    levels = [str(level) for level in name]
    return " ".join(level for level in levels if level)


def as_table(frame: Any) -> tuple[list[object], list[list[object]], int]:
    """Returns the columns, the first rows and the number of rows.

    The index makes columns too, unless it is unnamed whole numbers from 0.
    """
    pandas = sys.modules["pandas"]
    head = frame.iloc[:MAX_ROWS]
    if head.ndim == 1:
        head = head.to_frame("value" if head.name is None else label(head.name))
    names = [label(name) for name in head.columns]
    columns = [head.iloc[:, i].tolist() for i in range(len(names))]

    index = head.index
    if index.names != [None] or not index.equals(pandas.RangeIndex(len(index))):
        index_names = [label("index" if name is None else name) for name in index.names]
        index_columns = [index.get_level_values(i).tolist() for i in range(index.nlevels)]
        names = index_names + names
        columns = index_columns + columns
    rows = [list(row) for row in zip(*columns, strict=True)]
    return names, rows, len(frame)


def simpler(value: Any, max_items: int) -> object:
    """Takes a value one step nearer to JSON, or returns NotImplemented.

    An array of more than max_items becomes a range of its length. That costs nothing to make,
    and the caller refuses it as too big.
    """
    pandas = sys.modules.get("pandas")
    if pandas:
        if value is pandas.NA or value is pandas.NaT:
            return None
        if isinstance(value, (pandas.Period, pandas.Interval)):
            return str(value)

    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, numpy.generic):
        return python_scalar(numpy, value)
    if numpy and isinstance(value, numpy.ndarray):
        if value.size > max_items:
            return range(value.size)
        if value.ndim and value.dtype.kind in "Mm":  # tolist would turn some times into integers.
            return list(value)
        return value.tolist()

    if pandas and isinstance(value, (pandas.Index, pandas.api.extensions.ExtensionArray)):
        if len(value) > max_items:
            return range(len(value))
        return value.tolist()
    return NotImplemented


def python_scalar(numpy: Any, value: Any) -> object:
    if isinstance(value, numpy.floating):  # The item of a longdouble is a longdouble again.
        return float(value)
    item = value.item()
    # numpy gives an integer for a time whose unit Python's types cannot hold.
    if isinstance(value, numpy.datetime64) and isinstance(item, int):
        return value.astype("M8[us]").item()
    if isinstance(value, numpy.timedelta64) and isinstance(item, int):
        return value.astype("m8[us]").item()
    return item
