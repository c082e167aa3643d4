"""Turns a Table into a DataFrame. Importing this imports pandas."""

from collections.abc import Sequence
from typing import Any

import numpy
import pandas

from mayfly._tables.columns import Column

NULLABLE = {"integer": "Int64", "boolean": "boolean"}


def times(values: Sequence[Any]) -> Any:
    try:
        return pandas.to_datetime(values)
    except ValueError:  # nanoseconds reach only from 1677 to 2262
        return pandas.Index(values, dtype=object)


def from_list(values: Sequence[Any], kind: str) -> Any:
    if kind in ("date", "datetime"):
        return times(values)
    if kind in NULLABLE and None in values:
        return pandas.array(values, dtype=NULLABLE[kind])
    plain = {"integer": "int64", "boolean": "bool", "float": "float64"}
    return numpy.array(values, dtype=plain.get(kind, object))


def from_buffers(column: Column) -> Any:
    data, missing, _, _ = column._fetch()
    values, gaps = numpy.frombuffer(data, column._format), numpy.frombuffer(missing, bool)
    if column._format == "i":
        return from_list(column._decoded(), column.type).take(values)
    values = values.astype(bool if column.type == "boolean" else values.dtype)
    if not missing:
        return values
    if column.type == "float":
        return numpy.where(gaps, numpy.nan, values)
    kind = pandas.arrays.BooleanArray if column.type == "boolean" else pandas.arrays.IntegerArray
    return kind(values, gaps.copy())


def frame_of(data: dict[str, Sequence[Any]], types: dict[str, str]) -> Any:
    arrays = {
        name: from_buffers(column) if isinstance(column, Column) else from_list(column, types[name])
        for name, column in data.items()
    }
    return pandas.DataFrame(arrays, copy=False)
