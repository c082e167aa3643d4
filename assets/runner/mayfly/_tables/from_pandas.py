"""Turns a DataFrame into a Table for SQL. It needs no import of pandas."""

import sys
from collections.abc import Sequence
from typing import Any

from mayfly._tables.table import Table
from mayfly._tables.values import SQL_CLASSES, sql_value, table_of


def is_pandas(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, (pandas.DataFrame, pandas.Series))


def table_from_pandas(data: Any) -> Table:
    frame = data.to_frame() if data.ndim == 1 else data
    labelled = [*index_columns(frame), *frame.items()]
    names = [name_of(label) for label, _ in labelled]
    return table_of(names, [values_of(series) for _, series in labelled], fold_case=True)


def index_columns(frame: Any) -> list[tuple[object, Any]]:
    """Returns the levels of the index that say something, as the keys of a groupby do."""
    columns = []
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        is_row_numbers = name is None and values.dtype.kind in "iu"
        is_also_a_column = name is not None and name in frame.columns
        if not is_row_numbers and not is_also_a_column:
            columns.append(("index" if name is None else name, values.to_series()))
    return columns


def name_of(label: object) -> str:
    if isinstance(label, tuple):  # as ("units", "sum") from an aggregation
        return "_".join(str(part) for part in label if part != "")
    return str(label)


def values_of(series: Any) -> Sequence[Any]:
    if series.dtype.kind == "M":
        series = as_the_reader_has_times(series)
    elif series.dtype.kind == "m":
        series = series.dt.total_seconds()
    values = series.tolist()
    if series.hasnans:
        flagged = zip(values, series.isna().tolist(), strict=True)
        values = [None if is_missing else value for value, is_missing in flagged]
    if set(map(type, values)) <= SQL_CLASSES:
        return list(values)
    return [cell_of(value) for value in values]


def as_the_reader_has_times(series: Any) -> Any:
    """Makes times compare and join with those of a CSV file: in UTC, or as dates if they are."""
    if series.dt.tz is not None:
        return series.dt.tz_convert("UTC")
    present = series.dropna()
    if (present == present.dt.normalize()).all():
        return series.dt.date
    return series


def cell_of(value: object) -> object:
    """What SQLite has no type for, such as a Period or an Interval, becomes its text."""
    value = sql_value(value)
    return value if type(value) in SQL_CLASSES else str(value)
