"""Offers a query to the host, which answers the common shapes a column at a time.

The host gives SQLite's own answer, or declines. internal/pipeline/tables_query.go is the other end.
"""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from mayfly import _host
from mayfly._tables import reader
from mayfly._tables.columns import Column
from mayfly._tables.result_column import ResultColumn
from mayfly._tables.table import Table
from mayfly._tables.tokens import Parameters
from mayfly._tables.values import table_of

PARAMETER_CLASSES = {type(None), bool, int, float, str}


def host_columns(table: Table) -> list[Column] | None:
    """Returns a table's columns if the host has them all, as the types that the table gives."""
    columns = []
    for name, column in table._data.items():
        if type(column) is not Column or column.type != table.types[name]:
            return None
        columns.append(column)
    return columns


def answer_on_host(query: str, parameters: Parameters, tables: dict[str, Table]) -> Table | None:
    """Returns None if the query is left to SQLite."""
    described = {}
    for name, table in tables.items():
        columns = host_columns(table)
        if columns is None:
            return None
        described[name] = [
            {"name": column_name, "handle": column._handle, "number": column._number}
            for column_name, column in zip(table.columns, columns, strict=True)
        ]
    by_name = isinstance(parameters, Mapping)
    values = dict(parameters.items() if isinstance(parameters, Mapping) else numbered(parameters))
    if not all(isinstance(name, str) and is_plain(value) for name, value in values.items()):
        return None

    request = {
        "sql": query,
        "tables": described,
        "parameters": {name: tagged(value) for name, value in values.items()},
        "by_name": by_name,
    }
    try:
        answer = _host.ask("query", json.dumps(request).encode())
    except _host.HostError:
        return None
    return fetch_result(reader.TableInfo(json.loads(answer)))


def numbered(values: Sequence[Any]) -> Iterable[tuple[str, Any]]:
    return ((str(number), value) for number, value in enumerate(values, 1))


def is_plain(value: object) -> bool:
    """Is false of a value that sqlite3 may bind as another, or that is too long to send."""
    if isinstance(value, str) and len(value) > reader.PIECE_SIZE:
        return False
    has_adapter = (type(value), sqlite3.PrepareProtocol) in sqlite3.adapters
    return type(value) in PARAMETER_CLASSES and not has_adapter


def tagged(value: object) -> dict[str, object]:
    if isinstance(value, int):
        return {"integer": int(value)}
    if isinstance(value, float):
        return {"real": repr(value)}
    return {"text": value}


def fetch_result(info: reader.TableInfo) -> Table:
    stream = ResultStream()
    columns: list[Sequence[Any]] = []
    for number, described in enumerate(info.columns):
        *parts, whole = map(stream.read, described.part_sizes)
        column = ResultColumn(info, number, tuple(parts))
        columns.append(with_integers(column, whole) if whole else column)
    return table_of([described.name for described in info.columns], columns)


def with_integers(floats: Iterable[float | None], whole: bytearray) -> list[float | None]:
    flagged = zip(floats, whole, strict=True)
    return [int(value) if is_whole and value is not None else value for value, is_whole in flagged]


class ResultStream:
    """The parts of a result's columns, which the host sends end to end."""

    def __init__(self) -> None:
        self.unread = memoryview(b"")

    def read(self, size: int) -> bytearray:
        part = bytearray(size)
        unfilled = memoryview(part)
        while unfilled:
            if not self.unread:
                self.unread = memoryview(_host.ask("result"))
            count = min(len(unfilled), len(self.unread))
            unfilled[:count] = self.unread[:count]
            unfilled = unfilled[count:]
            self.unread = self.unread[count:]
        return part
