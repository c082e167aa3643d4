"""The native side of workbooks.go: workbook.py CSV WORKBOOK.

It writes the table as a workbook. Then for each line of input it reads that afresh, and answers
with the group-by's number.
"""

import sys

import pandas

source, workbook = sys.argv[1:]
table = pandas.read_csv(source, parse_dates=["day"])
table.to_excel(workbook, index=False, engine="openpyxl")

for line in sys.stdin:
    sales = pandas.read_excel(workbook, engine="openpyxl") if line.strip() == "read" else table
    print(round((sales.units * sales.price).groupby(sales.region).sum().max()), flush=True)
