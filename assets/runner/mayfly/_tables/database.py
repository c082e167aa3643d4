"""A SQLite connection over Tables. The C module _mayfly_sql has the virtual table."""

import datetime
import decimal
import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any

from mayfly._tables.columns import CODES, Column
from mayfly._tables.files import path_of_table
from mayfly._tables.table import LISTED_NAMES, Table, read_csv

# The type that SQLite is told for each of ours. For the rest it is TEXT.
SQL_TYPES = {"integer": "INTEGER", "boolean": "INTEGER", "float": "REAL", "blob": "", "any": ""}
MAX_COLUMNS = 2000  # SQLite's own limit
NO_SUCH_TABLE = "no such table: "

Parameters = Sequence[Any] | Mapping[str, Any]


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def sql_value(value: object) -> object:
    """Returns a value as one of the types that SQLite takes."""
    if isinstance(value, datetime.date):
        return str(value)
    if isinstance(value, decimal.Decimal):
        return float(value)
    if hasattr(value, "dtype") and hasattr(value, "item"):  # a scalar of numpy's
        return value.item()
    return value


def estimate_distinct(column: Column) -> int:
    """Returns how many values a column has, for the query planner. For numbers it is a guess."""
    if column._format == CODES:
        return column._entries
    return len(column) // 10


class Database:
    """One query's connection. It learns which tables the query needs from SQLite's errors."""

    def __init__(self, given: dict[str, Table]) -> None:
        import _mayfly_sql

        self.connection = sqlite3.connect(":memory:")
        # Otherwise a misspelt "column" would be taken for a string.
        self.connection.setconfig(sqlite3.SQLITE_DBCONFIG_DQS_DML, False)
        _mayfly_sql.add_statistics(self.connection)
        self.given = {name.lower(): table for name, table in given.items()}
        self.tables: dict[str, Table] = {}  # those that the query has named

    def execute(self, query: str, parameters: Parameters) -> sqlite3.Cursor:
        while True:
            try:
                return self.connection.execute(query, parameters)
            except sqlite3.OperationalError as error:
                problem = str(error)
            if not problem.startswith(NO_SUCH_TABLE):
                raise sqlite3.OperationalError(problem + self.hint_for(problem))
            name = problem.removeprefix(NO_SUCH_TABLE)
            if name in self.tables:  # SQLite takes sales.csv for the table csv in a database.
                hint = f"put a file's name in quotes, as in '{name}'"
                raise sqlite3.OperationalError(f"{problem}: {hint}")
            self.add(name)

    def hint_for(self, problem: str) -> str:
        """Lists each table's columns, if the problem is a name that is not among them."""
        if not problem.startswith(("no such column", "cannot join using column")):
            return ""
        hint = ""
        for name, table in self.tables.items():
            columns = ", ".join(map(quoted, table.columns[:LISTED_NAMES]))
            hint += f"; {name} has {columns}"
        return hint

    def find(self, name: str) -> Table:
        if name.lower() in self.given:
            return self.given[name.lower()]
        return read_csv(path_of_table(name, self.given))

    def add(self, name: str) -> None:
        table = self.find(name)
        self.tables[name] = table
        width = len(table.columns)
        if not 0 < width <= MAX_COLUMNS:
            raise sqlite3.OperationalError(
                f"{name} has {width} columns, and SQL takes 1 to {MAX_COLUMNS}"
            )

        definitions = [
            f"{quoted(column)} {SQL_TYPES.get(table.types[column], 'TEXT')}"
            for column in table.columns
        ]
        declaration = f"CREATE TABLE {quoted(name)} ({', '.join(definitions)})"
        from_host = [column for column in table._data.values() if isinstance(column, Column)]
        if len(from_host) == width:
            self.attach(name, declaration, from_host)
        else:
            self.copy_rows(name, declaration, table)

    def attach(self, name: str, declaration: str, columns: list[Column]) -> None:
        """Makes a virtual table, which reads the columns' buffers where they are."""
        import _mayfly_sql

        def fetch(number: int) -> tuple[bytearray, ...]:
            return columns[number]._fetch()

        rows = len(columns[0])
        shapes = tuple((column._format, estimate_distinct(column)) for column in columns)
        _mayfly_sql.attach(self.connection, name, declaration, rows, shapes, fetch)

    def copy_rows(self, name: str, declaration: str, table: Table) -> None:
        self.connection.execute(declaration)
        placeholders = ", ".join("?" for _ in table.columns)
        rows = (list(map(sql_value, row)) for row in table._rows())
        self.connection.executemany(f"INSERT INTO {quoted(name)} VALUES ({placeholders})", rows)
