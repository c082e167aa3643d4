"""SQLite over CSV files. assets/runtime/columns.c is the virtual table."""

import datetime
import decimal
import os
import re
import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any

from mayfly._paths import DATA, walk
from mayfly._tables.columns import Column
from mayfly._tables.table import TYPE_NAMES, Table, read_csv

ENDING = re.compile(r"(\.(csv|tsv|tab|psv|txt|dat))?(\.gz)?$", re.IGNORECASE)
AFFINITIES = {"integer": "INTEGER", "boolean": "INTEGER", "float": "REAL", "blob": "", "any": ""}
MAX_COLUMNS = 2000  # SQLite's own limit

Parameters = Sequence[Any] | Mapping[str, Any]


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def plain(value: object) -> object:
    if isinstance(value, datetime.date):
        return str(value)
    if isinstance(value, decimal.Decimal):
        return float(value)
    return value.item() if hasattr(value, "dtype") and hasattr(value, "item") else value


def files_by_table() -> dict[str, list[str]]:
    """Each file that may be a table, by its stem."""
    found: dict[str, list[str]] = {}
    for entry in walk(DATA):
        if (stem := ENDING.sub("", entry.name, count=1)) != entry.name and entry.is_file():
            found.setdefault(stem.lower(), []).append(entry.path.removeprefix(DATA + "/"))
    return found


class Database:
    """One query's connection. It learns which tables it needs from SQLite's errors."""

    def __init__(self, given: dict[str, Table]) -> None:
        import _mayfly_sql

        self.connection = sqlite3.connect(":memory:")
        # Otherwise a misspelt "column" would be taken for a string.
        self.connection.setconfig(sqlite3.SQLITE_DBCONFIG_DQS_DML, False)
        _mayfly_sql.add_statistics(self.connection)
        self.given = {name.lower(): table for name, table in given.items()}
        self.tables: dict[str, Table] = {}

    def find(self, name: str) -> Table:
        if name.lower() in self.given:
            return self.given[name.lower()]
        if os.path.isfile(name) and ENDING.sub("", name, count=1) != name:
            return read_csv(name)
        files = files_by_table()
        alike = [
            p for stem, paths in files.items() if re.sub(r"\W", "_", stem) == name for p in paths
        ]
        paths = files.get(name.lower(), alike) or [name] * os.path.isfile(name)
        if len(paths) == 1:
            return read_csv(paths[0])
        problem = f"more than one file is named {name}" if paths else f"no such table: {name}"
        known = [
            stem if stem.isidentifier() and len(p) == 1 else " and ".join(map(repr, p))
            for stem, p in files.items()
        ]
        listed = ", ".join(sorted([*known, *self.given])[:100]) or "none"
        raise sqlite3.OperationalError(f"{problem}; the tables are: {listed}")

    def add(self, name: str) -> None:
        import _mayfly_sql

        table = self.tables[name] = self.find(name)
        if not 0 < len(table.columns) <= MAX_COLUMNS:
            raise sqlite3.OperationalError(
                f"{name} has {len(table.columns)} columns, and SQL takes 1 to {MAX_COLUMNS}"
            )
        declared = [f"{quoted(c)} {AFFINITIES.get(table.types[c], 'TEXT')}" for c in table.columns]
        declaration = f"CREATE TABLE {quoted(name)} ({', '.join(declared)})"
        columns = [c for c in table._data.values() if isinstance(c, Column)]
        if len(columns) == len(declared):
            rows = len(table)
            kinds = tuple(
                (c._format, c._entries if c._format == "i" else rows // 10) for c in columns
            )
            _mayfly_sql.attach(
                self.connection, name, declaration, rows, kinds, lambda i: columns[i]._fetch()
            )
        else:
            self.connection.execute(declaration)
            insert = f"INSERT INTO {quoted(name)} VALUES ({', '.join('?' * len(declared))})"
            self.connection.executemany(insert, ([*map(plain, row)] for row in table._rows()))

    def execute(self, query: str, parameters: Parameters) -> sqlite3.Cursor:
        while True:
            try:
                return self.connection.execute(query, parameters)
            except sqlite3.OperationalError as error:
                problem = str(error)
            name = problem.removeprefix("no such table: ")
            if name in self.tables:
                raise sqlite3.OperationalError(
                    f"{problem}: put a file's name in quotes, as in '{name}'"
                )
            if name == problem:
                raise sqlite3.OperationalError(problem + self.hint(problem))
            self.add(name)

    def hint(self, problem: str) -> str:
        if not problem.startswith(("no such column", "cannot join using column")):
            return ""
        return "".join(
            f"; {name} has {', '.join(map(quoted, t.columns[:100]))}"
            for name, t in self.tables.items()
        )


def type_of(values: Sequence[object]) -> str:
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {int, float}:
        return "float"
    return "any" if len(kinds) > 1 else TYPE_NAMES[kinds.pop() if kinds else str]


def notes_for(query: str, tables: dict[str, Table]) -> list[str]:
    """Keeps the notes that are about a whole table, or about a column that the query may use."""
    notes = []
    for name, table in tables.items():
        for note in table.notes:
            column = re.match(r'column "(.*?)" ', note)
            if (
                not column
                or column[1].lower() in query.lower()
                or re.search(r"[\s.,]\*\s*(,|from)", query, re.I)
            ):
                notes.append(f"{name}: {note}")
    return notes


def sql(query: str, params: Parameters = (), **tables: Table) -> Table:
    """Runs a SQLite query, in which each CSV file is a table: sales, or 'sales 2024.csv'.

    Keyword arguments are more tables. Dates are ISO text, and booleans 0 and 1. Besides
    SQLite's own there are median, quantile(x, share), stddev, variance and corr.
    """
    for name, table in tables.items():
        if not isinstance(table, Table):
            raise TypeError(f"{name} is not a Table: parameters go in params")
    if isinstance(params, Mapping):
        params = {name: plain(value) for name, value in params.items()}
    else:
        params = [*map(plain, [params] if isinstance(params, str) else params)]
    database = Database(tables)
    try:
        cursor = database.execute(query, params)
        rows = cursor.fetchall()
    finally:
        database.connection.close()
    data: dict[str, Sequence[Any]] = {}
    for i, (name, *_) in enumerate(cursor.description or ()):
        unique, count = name, 1
        while unique in data:
            unique, count = f"{name}_{count + 1}", count + 1
        data[unique] = [row[i] for row in rows]
    types = {name: type_of(values) for name, values in data.items()}
    return Table(data, types, notes_for(query, database.tables))
