"""The native side of sql.go: sql.py FILE...

Each line of input is a JSON list of a library, what is wanted of it, and a query. Each query reads
its files afresh. The answer is a line, which is empty if Polars cannot run the query.
"""

import json
import sys
from pathlib import Path
from typing import Any

import duckdb
import polars

FILES = {Path(path).stem: path for path in sys.argv[1:]}


def total(column: tuple[Any, ...]) -> Any:
    is_text = not isinstance(column[0], (int, float))
    return sum(map(len, map(str, column)) if is_text else column)


def by_duckdb(wanted: str, query: str) -> object:
    if wanted == "table":  # This is how db-benchmark runs it, and makes no Python objects.
        made = duckdb.execute(f"CREATE OR REPLACE TEMP TABLE answer AS {query}")
        return made.fetchall()[0][0]
    rows = duckdb.sql(query).fetchall()
    if wanted == "values":
        return len(rows)
    return f"{len(rows)} {sum(map(total, zip(*rows, strict=True))):.8g}"


def by_polars(query: str) -> object:
    scans = {name: polars.scan_csv(path) for name, path in FILES.items()}
    try:
        return len(polars.SQLContext(scans).execute(query).collect())
    except polars.exceptions.PolarsError:
        return ""


for table, file in FILES.items():
    duckdb.execute(f"CREATE VIEW {table} AS FROM '{file}'")
for line in sys.stdin:
    library, what, sql = json.loads(line)
    print(by_duckdb(what, sql) if library == "duckdb" else by_polars(sql), flush=True)
