"""Turns a Table into a DataFrame. Importing this imports pandas."""

from collections.abc import Sequence
from typing import Any

import numpy
import pandas

from mayfly._tables.columns import CODES, Column

DTYPES = {"integer": "int64", "boolean": "bool", "float": "float64"}
NULLABLE_DTYPES = {"integer": "Int64", "boolean": "boolean"}


def frame_of(data: dict[str, Sequence[Any]], types: dict[str, str]) -> Any:
    arrays = {}
    for name, values in data.items():
        if isinstance(values, Column):
            arrays[name] = array_from_buffers(values)
        else:
            arrays[name] = array_from_list(values, types[name])
    return pandas.DataFrame(arrays, copy=False)


def array_from_list(values: Sequence[Any], kind: str) -> Any:
    if kind in ("date", "datetime"):
        return array_of_times(values)
    if kind in NULLABLE_DTYPES and None in values:
        return pandas.array(values, dtype=NULLABLE_DTYPES[kind])
    return numpy.array(values, dtype=DTYPES.get(kind, object))


def array_of_times(values: Sequence[Any]) -> Any:
    try:
        return pandas.to_datetime(values)
    except ValueError:  # pandas counts nanoseconds, which reach only from 1677 to 2262.
        return pandas.Index(values, dtype=object)


def array_from_buffers(column: Column) -> Any:
    """Makes no Python object for each row. The array is a copy, so that it may be changed."""
    data, missing, _, _ = column._fetch()
    stored = numpy.frombuffer(data, column._format)
    if column._format == CODES:
        return array_from_list(column._decoded_dictionary(), column.type).take(stored)

    values = stored.astype(DTYPES[column.type])
    if not missing:
        return values
    is_missing = numpy.frombuffer(missing, bool).copy()
    if column.type == "float":
        return numpy.where(is_missing, numpy.nan, values)
    if column.type == "boolean":
        return pandas.arrays.BooleanArray(values, is_missing)
    return pandas.arrays.IntegerArray(values, is_missing)
