"""Converts between Python's values and SQLite's."""

import datetime
import decimal
from collections.abc import Sequence
from typing import Any

from mayfly._tables.columns import Column
from mayfly._tables.options import TYPE_NAMES
from mayfly._tables.table import Table

SQL_CLASSES = {type(None), bool, int, float, str, bytes}  # SQLite takes these as they are.


def sql_value(value: object) -> object:
    """Returns a value as one of the types that SQLite takes."""
    if isinstance(value, datetime.date):
        return str(value)
    if isinstance(value, decimal.Decimal):
        return float(value)
    if hasattr(value, "dtype") and hasattr(value, "item"):  # a scalar of numpy's
        return value.item()
    return value


def sql_values(column: Sequence[object]) -> Sequence[object]:
    if set(map(type, column)) <= SQL_CLASSES:
        return column
    return [sql_value(value) for value in column]


def table_of(names: list[str], columns: list[Sequence[Any]], *, fold_case: bool = False) -> Table:
    """Makes a table of SQLite's values. A name that comes again gets a suffix such as _2."""
    key_of = str.lower if fold_case else str
    taken = set()
    data = {}
    for name, column in zip(names, columns, strict=True):
        unique = name
        suffix = 2
        while key_of(unique) in taken:
            unique = f"{name}_{suffix}"
            suffix += 1
        taken.add(key_of(unique))
        data[unique] = column
    return Table(data, {name: type_of(column) for name, column in data.items()})


def type_of(values: Sequence[object]) -> str:
    if isinstance(values, Column):
        return values.type
    kinds = set(map(type, values)) - {type(None)}
    if not kinds:
        return "text"
    if kinds == {int, float}:
        return "float"
    if len(kinds) > 1:
        return "any"
    return TYPE_NAMES[kinds.pop()]
