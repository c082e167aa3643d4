"""Table, read_table and read_csv."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any, overload

from mayfly._tables import notes as _notes
from mayfly._tables import reader
from mayfly._tables.columns import Column
from mayfly._tables.options import normalized
from mayfly._tables.result_column import ResultColumn

SHOWN_ROWS = 30
SHOWN_WIDTH = 60  # of a cell
LISTED_NAMES = 100  # in an error

# A spreadsheet takes a cell that starts so for a formula. Some do with the full-width forms too.
FORMULA = re.compile(r"[\t\r]|\s*[-=+@\uff0d\uff1d\uff0b\uff20]")
# These start so, and yet are no formulas: a number with its sign, or a dash for a missing value.
HARMLESS = re.compile(r" *([-+][\d.,]+([eE][-+]?\d+)?%?|-) *")


class Table:
    """Named columns of equal length. Ask questions of one with mayfly.sql.

    table["price"] is a column, table[0] a row and table[:5] a table. Iterating gives
    rows, as dicts. A missing value is None.
    """

    sheets: Sequence[str] = ()  # A table that an earlier release has pickled lacks its own.

    def __init__(
        self,
        data: dict[str, Sequence[Any]],
        types: dict[str, str],
        notes: Sequence[str] = (),
        sheets: Sequence[str] = (),
    ) -> None:
        self._data = data
        self.types = types
        self.notes = list(notes)
        self.sheets = list(sheets)  # all that the file has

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
            return Table(data, self.types, self.notes, self.sheets)
        if isinstance(key, int):
            row = range(len(self))[key]  # This checks the index, and counts from the end too.
            return {name: column[row] for name, column in self._data.items()}
        if not isinstance(key, str):
            raise TypeError("a table takes a column's name, a row's number or a slice")
        if key not in self._data:
            raise KeyError(f"no column {key!r}: the columns are {self.columns[:LISTED_NAMES]}")
        column = self._data[key]
        if isinstance(column, ResultColumn):
            self._data[key] = column.to_list()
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

    def to_csv(
        self, path: str | os.PathLike[str] | IO[str] | None = None, *, escape_formulas: bool = True
    ) -> str | None:
        """Writes the table to a path or a file, or with neither returns it as text.

        Text that a spreadsheet would run as a formula gets an apostrophe in front, which keeps it
        text. With escape_formulas=False every cell is written exactly as it is.
        """
        if path is None:
            text = io.StringIO()
            self._write_csv(text, escape_formulas)
            return text.getvalue()
        if isinstance(path, (str, os.PathLike)):
            with open(path, "w", newline="") as file:
                self._write_csv(file, escape_formulas)
        else:
            self._write_csv(path, escape_formulas)
        return None

    def _write_csv(self, file: IO[str], escape_formulas: bool) -> None:
        names: Iterable[object] = self.columns
        columns: Iterable[Iterable[object]] = self._data.values()
        if escape_formulas:
            names = map(without_formula, names)
            columns = map(without_formulas, columns)
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(names)
        writer.writerows(zip(*columns, strict=True))

    def to_pandas(self) -> Any:
        """Returns a DataFrame. Integers and booleans that have gaps get pandas' nullable types."""
        from mayfly._tables.to_pandas import frame_of

        return frame_of(self._data, self.types)


def without_formulas(column: Iterable[object]) -> Iterable[object]:
    if isinstance(column, Column) and column.type != "text":
        return column
    return map(without_formula, column)


def without_formula(value: object) -> object:
    if isinstance(value, str) and FORMULA.match(value) and not HARMLESS.fullmatch(value):
        return "'" + value
    return value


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


def read_table(name: reader.Source, **options: Any) -> Table:
    """Reads a CSV, .xlsx, Parquet, JSON or JSON Lines file, which it tells by its content.

    What it had to guess or leave out is in .notes, and is written to stderr.

    sheet picks one of .sheets, by name or by position from 0. A workbook also takes skip_rows,
    header_rows, skip_footer and merged, and JSON takes orient. For the rest, see read_csv.
    """
    table = load(name, options)
    _notes.tell(reader.label_of(name), table.notes)
    return table


def read_csv(name: reader.Source, **options: Any) -> Table:
    """Reads a CSV file, working out its dialect and its columns' types.

    What it had to guess or leave as text is in .notes, and is written to stderr.

    Options override the guesses: delimiter, quote, escape, encoding, skip_rows, header,
    names, trim, bad_rows, decimal, thousands, dayfirst, missing and types. With amounts=True,
    cells such as $3.50, 12% and (300) are numbers, as they are in sql.
    """
    return read_table(name, **options)


def load(source: reader.Source, options: dict[str, Any], names: list[str] | None = None) -> Table:
    """Is read_table, but writes no notes. Columns that are not among the names may be unread."""
    # The host does not know the name of a file that the code has written, and takes its extension.
    options = {**normalized(options), "extension": reader.label_of(source)}
    if names is None:
        info = reader.read(source, "table", options)
    else:
        info = reader.read(source, "columns", options, names)
    columns = [Column(info, number) for number in range(len(info.columns))]
    data: dict[str, Sequence[Any]] = {column.name: column for column in columns}
    types = {column.name: column.type for column in columns}
    return Table(data, types, info.notes, info.sheets)
