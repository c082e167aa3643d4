"""Table and read_csv."""

import csv
import io
import os
import sys
from collections.abc import Iterator, Sequence
from typing import IO, Any, overload

from mayfly._tables import reader
from mayfly._tables.columns import Column
from mayfly._tables.options import normalized

SHOWN_ROWS = 30
SHOWN_WIDTH = 60  # of a cell
LISTED_NAMES = 100  # in an error


class Table:
    """Named columns of equal length. Ask questions of one with mayfly.sql.

    table["price"] is a column, table[0] a row and table[:5] a table. Iterating gives
    rows, as dicts. A missing value is None.
    """

    def __init__(
        self, data: dict[str, Sequence[Any]], types: dict[str, str], notes: Sequence[str] = ()
    ) -> None:
        self._data = data
        self.types = types
        self.notes = list(notes)

    @property
    def columns(self) -> list[str]:
        return list(self._data)

    def __len__(self) -> int:
        first_column = next(iter(self._data.values()), ())
        return len(first_column)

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
            data = {name: column[key] for name, column in self._data.items()}
            return Table(data, self.types, self.notes)
        if isinstance(key, int):
            row = range(len(self))[key]  # This checks the index, and counts from the end too.
            return {name: column[row] for name, column in self._data.items()}
        if not isinstance(key, str):
            raise TypeError("a table takes a column's name, a row's number or a slice")
        if key not in self._data:
            raise KeyError(f"no column {key!r}: the columns are {self.columns[:LISTED_NAMES]}")
        return self._data[key]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Table):
            return NotImplemented
        return self._data == other._data

    def __repr__(self) -> str:
        head = self[:SHOWN_ROWS]
        columns = [aligned(name, head[name], self.types[name]) for name in self.columns]
        lines = ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]
        if len(self) == 0:
            lines.append("(0 rows)")
        elif len(self) > len(head):
            lines.append(f"({len(self)} rows, of which {len(head)} are shown)")
        lines += [f"note: {note}" for note in self.notes]
        return "\n".join(lines)

    def to_csv(self, path: str | os.PathLike[str] | IO[str] | None = None) -> str | None:
        """Writes the table to a path or a file, or with neither returns it as text."""
        if path is None:
            text = io.StringIO()
            self._write_csv(text)
            return text.getvalue()
        if isinstance(path, (str, os.PathLike)):
            with open(path, "w", newline="") as file:
                self._write_csv(file)
        else:
            self._write_csv(path)
        return None

    def _write_csv(self, file: IO[str]) -> None:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(self.columns)
        writer.writerows(self._rows())

    def to_pandas(self) -> Any:
        """Returns a DataFrame. Integers and booleans that have gaps get pandas' nullable types."""
        from mayfly._tables.to_pandas import frame_of

        return frame_of(self._data, self.types)


def aligned(name: str, values: Sequence[object], kind: str) -> list[str]:
    """Returns a column's name and values as texts of one width."""
    cells = [shown(name), *map(shown, values)]
    width = max(map(len, cells))
    if kind in ("integer", "float"):
        return [cell.rjust(width) for cell in cells]
    return [cell.ljust(width) for cell in cells]


def shown(value: object) -> str:
    text = f"{value:.12g}" if isinstance(value, float) else str(value)
    if not text.isprintable():
        text = repr(text)[1:-1]
    if len(text) > SHOWN_WIDTH:
        return text[: SHOWN_WIDTH - 1] + "…"
    return text


def read_csv(name: reader.Source, **options: Any) -> Table:
    """Reads a CSV file, working out its dialect and its columns' types. See .notes.

    Options override the guesses: delimiter, quote, escape, encoding, skip_rows, header,
    names, trim, bad_rows, decimal, thousands, dayfirst, missing and types.
    """
    info = reader.read(name, normalized(options))
    for alarm in info.notes[: info.alarms]:
        print(f"{reader.label_of(name)}: {alarm}", file=sys.stderr)
    columns = [Column(info, number) for number in range(len(info.columns))]
    data: dict[str, Sequence[Any]] = {column.name: column for column in columns}
    types = {column.name: column.type for column in columns}
    return Table(data, types, info.notes)
