"""Scores mayfly's readings, which are on stdin, beside pandas' and DuckDB's own guesses.

A file's score is 1 for loading, and the precision, recall and F1 of its header, its
records and its cells. Every reader is asked for text, and is told nothing of the file.
"""

import csv
import json
import sys
import warnings
from collections import Counter

import duckdb
import pandas


def by_pandas(name):
    frame = pandas.read_csv(name, sep=None, engine="python", dtype=str, keep_default_na=False, on_bad_lines="skip")
    return [list(frame.columns), *frame.fillna("").values.tolist()]


def by_duckdb(name):
    table = duckdb.read_csv(name, all_varchar=True, ignore_errors=True, null_padding=True)
    return [table.columns, *([cell or "" for cell in row] for row in table.fetchall())]


def agreement(got, want):
    if not got and not want:
        return 3
    both = sum((Counter(got) & Counter(want)).values())
    return both and both / len(got) + both / len(want) + 2 * both / (len(got) + len(want))


def parts(rows):
    rows = [tuple(cell.strip() for cell in row) for row in rows if row]
    return rows[0] if rows else (), rows[1:], [cell for row in rows for cell in row]


def score(read, name):
    want = list(csv.reader(open(name.replace("/csv/", "/clean/"), newline="")))
    try:
        got = read(name)
    except Exception:
        return 0
    return 1 + sum(map(agreement, parts(got), parts(want)))


warnings.simplefilter("ignore")
ours = json.load(sys.stdin)
readers = {"mayfly": lambda name: [row for row in ours[name] if row], "pandas": by_pandas, "DuckDB": by_duckdb}
print(json.dumps({who: round(sum(score(read, name) for name in ours) / len(ours), 2) for who, read in readers.items()}))
