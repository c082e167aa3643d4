"""The native side of tables.go: frames.py FOLDER.

Each line of input has a library, a job and its SQL, with tabs between. The answer is one number.
Each job reads its files afresh.
"""

import os
import sys
from typing import Any

import duckdb
import pandas
import polars


def by_pandas(job: str) -> Any:
    sales = pandas.read_csv("sales.csv")
    if job == "group-by":
        return (sales.units * sales.price).groupby(sales.region).sum().max()
    if job == "filter":
        return sales[(sales.price > 450) & (sales.region == "north")].units.sum()
    if job == "top-N":
        return sales.nlargest(10, "price").price.sum()
    if job == "join":
        joined = sales.merge(pandas.read_csv("products.csv"))
        return (joined.units * joined.weight).sum()
    return len(sales)


def by_duckdb(query: str) -> Any:
    views = "WITH sales AS (FROM 'sales.csv'), products AS (FROM 'products.csv') "
    return duckdb.sql(views + query).fetchall()[0][0]


def by_polars(query: str) -> Any:
    scans = {name: polars.scan_csv(name + ".csv") for name in ("sales", "products")}
    return polars.SQLContext(scans).execute(query).collect().item()


def answer(library: str, job: str, query: str = "") -> Any:
    if library == "pandas":
        return by_pandas(job)
    if library == "duckdb":
        return by_duckdb(query)
    return by_polars(query)


os.chdir(sys.argv[1])
for line in sys.stdin:
    fields = line.rstrip("\n").split("\t")
    print(round(answer(*fields)), flush=True)
