"""Scores mayfly's readings, which are on stdin, beside pandas' and DuckDB's own guesses.

A file's score is 1 for loading, and the precision, recall and F1 of its header, its
records and its cells. Every reader is asked for text, and is told nothing of the file.
"""

import csv
import json
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Sequence

import duckdb
import pandas

type Rows = list[list[str]]
type Reader = Callable[[str], Rows]


def by_mayfly(path: str) -> Rows:
    return [row for row in ours[path] if row]


def by_pandas(path: str) -> Rows:
    frame = pandas.read_csv(
        path, sep=None, engine="python", dtype=str, keep_default_na=False, on_bad_lines="skip"
    )
    return [list(frame.columns), *frame.fillna("").values.tolist()]


def by_duckdb(path: str) -> Rows:
    table = duckdb.read_csv(path, all_varchar=True, ignore_errors=True, null_padding=True)
    return [table.columns, *([cell or "" for cell in row] for row in table.fetchall())]


def agreement(got: Sequence[Hashable], want: Sequence[Hashable]) -> float:
    """Adds up precision, recall and F1."""
    if not got and not want:
        return 3
    in_both = (Counter(got) & Counter(want)).total()
    if in_both == 0:
        return 0
    precision = in_both / len(got)
    recall = in_both / len(want)
    f1 = 2 * in_both / (len(got) + len(want))
    return precision + recall + f1


def parts(rows: Rows) -> list[Sequence[Hashable]]:
    """Returns the header, the records and the cells."""
    stripped = [tuple(cell.strip() for cell in row) for row in rows if row]
    header = stripped[0] if stripped else ()
    cells = [cell for row in stripped for cell in row]
    return [header, stripped[1:], cells]


def score(read: Reader, path: str) -> float:
    with open(path.replace("/csv/", "/clean/"), newline="") as clean:
        want = list(csv.reader(clean))
    try:
        got = read(path)
    except Exception:
        return 0
    return 1 + sum(map(agreement, parts(got), parts(want)))


def mean_score(read: Reader) -> float:
    return round(sum(score(read, path) for path in ours) / len(ours), 2)


warnings.simplefilter("ignore")
ours: dict[str, Rows] = json.load(sys.stdin)
readers = {"mayfly": by_mayfly, "pandas": by_pandas, "DuckDB": by_duckdb}
print(json.dumps({name: mean_score(read) for name, read in readers.items()}))
