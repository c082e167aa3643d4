"""Finds the file that a query means by a table's name."""

import os
import re
import sqlite3
import unicodedata
from collections.abc import Iterable

from mayfly._paths import DATA, walk
from mayfly._tables.table import LISTED_NAMES

OTHER_FORMATS = "xlsx|xlsm|parquet|pq|json|jsonl|ndjson"
EXTENSION = re.compile(rf"(\.(csv|tsv|tab|psv|txt|dat|{OTHER_FORMATS}))?(\.gz)?$", re.IGNORECASE)
NOT_CSV = re.compile(rf"\.({OTHER_FORMATS})(\.gz)?$", re.IGNORECASE)
NOT_IN_A_NAME = re.compile(r"\W")


def stem_of(name: str) -> str:
    """Returns a name without its extension, if that is one that tables have."""
    return EXTENSION.sub("", name, count=1)


def folded(name: str) -> str:
    """Returns a name in lower case and composed, since a Mac writes its accents apart."""
    return unicodedata.normalize("NFC", name).lower()


def paths_by_stem() -> dict[str, list[str]]:
    """Returns each file that may be a table, by its folded stem."""
    found: dict[str, list[str]] = {}
    for entry in walk(DATA):
        stem = stem_of(entry.name)
        if stem != entry.name and entry.is_file():
            found.setdefault(folded(stem), []).append(entry.path.removeprefix(DATA + "/"))
    return found


def matching_paths(name: str, files: dict[str, list[str]]) -> list[str]:
    if folded(name) in files:
        return files[folded(name)]
    # The name sales_2024 also finds "sales 2024.csv".
    similar = []
    for stem, paths in files.items():
        if NOT_IN_A_NAME.sub("_", stem) == name:
            similar += paths
    if not similar and os.path.isfile(name):
        return [name]
    return similar


def path_of_table(name: str, other_tables: Iterable[str]) -> str:
    """Returns the one file that a name means, or raises an error that lists the tables."""
    if stem_of(name) != name and os.path.isfile(name):
        return name
    files = paths_by_stem()
    paths = matching_paths(name, files)
    # So sales is still sales.csv once the code has written sales.xlsx beside it.
    paths = [path for path in paths if not NOT_CSV.search(path)] or paths
    if len(paths) == 1:
        return paths[0]

    known = list(other_tables)
    for stem, alike in files.items():
        if stem.isidentifier() and len(alike) == 1:
            known.append(stem)
        else:
            known.append(" and ".join(map(repr, alike)))
    listed = ", ".join(sorted(known)[:LISTED_NAMES]) or "none"
    problem = f"more than one file is named {name}" if paths else f"no such table: {name}"
    raise sqlite3.OperationalError(f"{problem}; the tables are: {listed}")
