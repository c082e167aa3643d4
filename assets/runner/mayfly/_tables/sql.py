"""mayfly.sql, which is SQLite over CSV files."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from mayfly._tables.database import Database, Parameters, sql_value
from mayfly._tables.options import TYPE_NAMES
from mayfly._tables.table import Table


def sql(query: str, params: Parameters = (), **tables: Table) -> Table:
    """Runs a SQLite query, in which each CSV file is a table: sales, or 'sales 2024.csv'.

    Keyword arguments are more tables. Dates are ISO text, and booleans 0 and 1. Besides
    SQLite's own there are median, quantile(x, share), stddev, variance and corr.
    """
    for name, table in tables.items():
        if not isinstance(table, Table):
            raise TypeError(f"{name} is not a Table: parameters go in params")

    parameters = sql_parameters(params)
    database = Database(tables)
    try:
        cursor = database.execute(query, parameters)
        rows = cursor.fetchall()
    finally:
        database.connection.close()

    names = [description[0] for description in cursor.description or ()]
    data = columns_of(names, rows)
    types = {name: type_of(values) for name, values in data.items()}
    return Table(data, types, notes_for(query, database.tables))


def sql_parameters(params: Parameters) -> Parameters:
    if isinstance(params, Mapping):
        return {name: sql_value(value) for name, value in params.items()}
    if isinstance(params, str):  # ("north") is often meant as ("north",).
        return [params]
    return [sql_value(value) for value in params]


def columns_of(names: list[str], rows: list[Any]) -> dict[str, Sequence[Any]]:
    """Turns rows into columns. A name that comes again gets a suffix such as _2."""
    data: dict[str, Sequence[Any]] = {}
    for position, name in enumerate(names):
        unique = name
        suffix = 2
        while unique in data:
            unique = f"{name}_{suffix}"
            suffix += 1
        data[unique] = [row[position] for row in rows]
    return data


def type_of(values: Sequence[object]) -> str:
    kinds = set(map(type, values)) - {type(None)}
    if not kinds:
        return "text"
    if kinds == {int, float}:
        return "float"
    if len(kinds) > 1:
        return "any"
    return TYPE_NAMES[kinds.pop()]


def notes_for(query: str, tables: dict[str, Table]) -> list[str]:
    """Returns the notes that are about a whole table, or about a column that the query may use."""
    notes = []
    for name, table in tables.items():
        notes += [f"{name}: {note}" for note in table.notes if may_matter(note, query)]
    return notes


def may_matter(note: str, query: str) -> bool:
    about_column = re.match(r'column "(.*?)" ', note)
    if not about_column or about_column[1].lower() in query.lower():
        return True
    selects_all_columns = re.search(r"[\s.,]\*\s*(,|from)", query, re.IGNORECASE)
    return bool(selects_all_columns)
