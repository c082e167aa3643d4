"""The native side of tables.go: frames.py FOLDER. Each job reads its files afresh."""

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


def answer(peer: str, job: str, query: str = "") -> Any:
    if peer == "pandas":
        return by_pandas(job)
    if peer == "duckdb":
        views = "WITH sales AS (FROM 'sales.csv'), products AS (FROM 'products.csv') "
        return duckdb.sql(views + query).fetchall()[0][0]
    scans = {name: polars.scan_csv(name + ".csv") for name in ("sales", "products")}
    return polars.SQLContext(scans).execute(query).collect().item()


os.chdir(sys.argv[1])
for line in sys.stdin:
    print(round(answer(*line.rstrip("\n").split("\t"))), flush=True)
