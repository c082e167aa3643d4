"""mayfly.sql, which is SQLite over the files that are tables."""

from collections.abc import Mapping
from typing import Any

from mayfly._tables.database import Database
from mayfly._tables.from_pandas import is_pandas
from mayfly._tables.from_records import table_from_records
from mayfly._tables.table import Table
from mayfly._tables.tokens import Parameters
from mayfly._tables.values import sql_value


def sql(query: str, params: Parameters = (), **tables: Any) -> Table:
    """Runs a SQLite query, in which each file is a table: sales, or 'sales 2024.xlsx'.

    The files may be CSV, .xlsx, Parquet or JSON, and sheet="name" picks a sheet of each workbook.
    Other keyword arguments are more tables, each a Table, a DataFrame or a list of dicts. Dates are
    ISO text, and booleans 0 and 1. Besides SQLite's own there are median, quantile(x, share),
    stddev, variance and corr. Computing with text that is not plainly a number is an error.
    """
    sheet = tables.pop("sheet") if isinstance(tables.get("sheet"), (str, int)) else None
    for name, table in tables.items():
        if isinstance(table, list):
            tables[name] = table_from_records(name, table)
        elif not isinstance(table, Table) and not is_pandas(table):
            raise TypeError(
                f"{name} is not a Table, a DataFrame or a list of dicts but of type "
                f"{type(table).__name__}: parameters go in params"
            )

    database = Database(query, sql_parameters(params), tables, sheet)
    try:
        return database.answer()
    finally:
        database.connection.close()


def sql_parameters(params: Parameters) -> Parameters:
    if isinstance(params, Mapping):
        return {name: sql_value(value) for name, value in params.items()}
    if isinstance(params, str):  # ("north") is often meant as ("north",).
        return [params]
    return [sql_value(value) for value in params]
