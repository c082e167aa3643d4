"""Turns a list of records, such as a tool's result, into a Table for SQL."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from mayfly._tables.table import Table
from mayfly._tables.values import SQL_CLASSES, sql_value, table_of


def table_from_records(name: str, records: Sequence[Any]) -> Table:
    """The columns are all of the records' keys. One that a record lacks is NULL there."""
    if not records:
        raise ValueError(f"{name} is an empty list, so it has no columns: test for that first")
    if not all(issubclass(kind, Mapping) for kind in set(map(type, records))):
        index = next(i for i, record in enumerate(records) if not isinstance(record, Mapping))
        raise TypeError(
            f"{name}[{index}] is not a dict but of type {type(records[index]).__name__}: "
            "a table is a list of dicts, and parameters go in params"
        )
    keys: dict[Any, Any] = {}
    for record in records:
        keys.update(record)
    if not keys:
        raise ValueError(f"the dicts in {name} are all empty, so it has no columns")
    columns = [cells_of([record.get(key) for record in records]) for key in keys]
    return table_of([str(key) for key in keys], columns, fold_case=True)


def cells_of(values: list[Any]) -> Sequence[Any]:
    if set(map(type, values)) <= SQL_CLASSES:
        return values
    return [cell_of(value) for value in values]


def cell_of(value: object) -> object:
    """A list or a dict becomes JSON, which SQLite can look into."""
    if isinstance(value, (list, tuple, dict)):
        return json.dumps(value, ensure_ascii=False, default=sql_value)
    return sql_value(value)
