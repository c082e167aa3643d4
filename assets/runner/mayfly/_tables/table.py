"""Table and read_csv."""

import csv
import datetime
import io
import os
import sys
from collections.abc import Iterator, Sequence
from typing import IO, Any, overload

from mayfly._tables import columns as _columns
from mayfly._tables.columns import Column

SHOWN_ROWS, SHOWN_WIDTH = 30, 60

# What pandas calls the same thing.
SYNONYMS = {"sep": "delimiter", "quotechar": "quote", "escapechar": "escape", "dtype": "types"}
SYNONYMS |= {"skiprows": "skip_rows", "na_values": "missing", "on_bad_lines": "bad_rows"}
TYPE_NAMES: dict[object, str] = {int: "integer", float: "float", bool: "boolean", str: "text"}
TYPE_NAMES |= {datetime.date: "date", datetime.datetime: "datetime", bytes: "blob"}
TYPE_NAMES |= {"int": "integer", "str": "text", "bool": "boolean"}


class Table:
    """Named columns of equal length. Ask questions of one with mayfly.sql.

    table["price"] is a column, table[0] a row and table[:5] a table. Iterating gives
    rows, as dicts. A missing value is None.
    """

    def __init__(
        self, data: dict[str, Sequence[Any]], types: dict[str, str], notes: Sequence[str] = ()
    ) -> None:
        self._data, self.types, self.notes = data, types, list(notes)

    @property
    def columns(self) -> list[str]:
        return list(self._data)

    def __len__(self) -> int:
        return len(next(iter(self._data.values()), ()))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        names = self.columns
        return (dict(zip(names, row, strict=True)) for row in self._rows())

    def _rows(self) -> Iterator[tuple[Any, ...]]:
        return zip(*self._data.values(), strict=True)

    def __contains__(self, name: object) -> bool:
        return name in self._data

    @overload
    def __getitem__(self, key: str) -> Sequence[Any]: ...
    @overload
    def __getitem__(self, key: int) -> dict[str, Any]: ...
    @overload
    def __getitem__(self, key: slice) -> "Table": ...
    def __getitem__(self, key: str | int | slice) -> object:
        if isinstance(key, slice):
            return Table({name: c[key] for name, c in self._data.items()}, self.types, self.notes)
        if isinstance(key, int):
            row = range(len(self))[key]
            return {name: column[row] for name, column in self._data.items()}
        if not isinstance(key, str):
            raise TypeError("a table takes a column's name, a row's number or a slice")
        if key not in self._data:
            raise KeyError(f"no column {key!r}: the columns are {self.columns[:100]}")
        return self._data[key]

    def __eq__(self, other: object) -> bool:
        return self._data == other._data if isinstance(other, Table) else NotImplemented

    def __repr__(self) -> str:
        head = self[:SHOWN_ROWS]
        columns = []
        for name in self.columns:
            cells = [shown(name), *map(shown, head[name])]
            justify = str.rjust if self.types[name] in ("integer", "float") else str.ljust
            width = max(map(len, cells))
            columns.append([justify(cell, width) for cell in cells])
        lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
        if len(head) < len(self) or not head:
            lines.append(
                f"({len(self)} rows" + f", of which {len(head)} are shown" * bool(head) + ")"
            )
        return "\n".join([*lines, *(f"note: {note}" for note in self.notes)])

    def to_csv(self, path: str | os.PathLike[str] | IO[str] | None = None) -> str | None:
        """Writes the table to a path or a file, or with neither returns it as text."""
        if isinstance(path, (str, os.PathLike)):
            with open(path, "w", newline="") as file:
                return self.to_csv(file)
        text = io.StringIO()
        writer = csv.writer(text if path is None else path, lineterminator="\n")
        writer.writerow(self.columns)
        writer.writerows(self._rows())
        return text.getvalue() if path is None else None

    def to_pandas(self) -> Any:
        """Returns a DataFrame. Integers and booleans that have gaps get pandas' nullable types."""
        from mayfly._tables.to_pandas import frame_of

        return frame_of(self._data, self.types)


def shown(value: object) -> str:
    text = f"{value:.12g}" if isinstance(value, float) else str(value)
    text = text if text.isprintable() else repr(text)[1:-1]
    return text if len(text) <= SHOWN_WIDTH else text[: SHOWN_WIDTH - 1] + "…"


def normalized(options: dict[str, Any]) -> dict[str, object]:
    if options.get("header", True) in (None, 0, 1) and "header" in options:
        header = options["header"]
        if header is not True and header == 1:
            raise ValueError("header is True or False: use skip_rows for rows above it")
        options["header"] = header is not None and header is not False  # pandas' 0 is a header
    options = {SYNONYMS.get(name, name): v for name, v in options.items() if v is not None}
    if "types" in options:
        types = options["types"] if isinstance(options["types"], dict) else {"*": options["types"]}
        options["types"] = {name: TYPE_NAMES.get(kind, str(kind)) for name, kind in types.items()}
    for name in {"missing", "names"} & {*options}:
        options[name] = (
            [options[name]] if isinstance(options[name], str) else [*map(str, options[name])]
        )
    return options


def read_csv(name: _columns.Source, **options: Any) -> Table:
    """Reads a CSV file, working out its dialect and its columns' types. See .notes.

    Options override the guesses: delimiter, quote, escape, encoding, skip_rows, header,
    names, trim, bad_rows, decimal, thousands, dayfirst, missing and types.
    """
    label = os.path.basename(name) if isinstance(name, (str, os.PathLike)) else "the file"
    found = _columns.read(name, normalized(options))
    if "error" in found:
        raise ValueError(f"{label}: {found['error']}")
    for alarm in found["notes"][: found["alarms"]]:
        print(f"{label}: {alarm}", file=sys.stderr)
    columns = [Column(found["handle"], i, found["rows"], c) for i, c in enumerate(found["columns"])]
    return Table({c.name: c for c in columns}, {c.name: c.type for c in columns}, found["notes"])
