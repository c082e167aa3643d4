"""Typed columns that the host has parsed. Each is fetched when it is first used."""

import datetime
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, overload

from mayfly._tables import reader

# How a column's values are laid out, in the letters of the struct module. Text and dates are
# codes: positions in a dictionary of their distinct texts, with -1 for a missing value.
Format = Literal["q", "d", "i"]
CODES: Format = "i"
NUMBER_FORMATS: dict[str, Format] = {"integer": "q", "boolean": "q", "float": "d"}

PARSERS: dict[str, Callable[[str], Any]] = {
    "date": datetime.date.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
}

LONGEST_SHOWN_WHOLE = 100
VALUES_SHOWN_OF_LONGER = 20


class Column(Sequence[Any]):
    """The values of one column, with None for those that are missing."""

    def __init__(self, table: reader.TableInfo, number: int) -> None:
        info = table.columns[number]
        self.name = info.name
        self.type = info.type
        self._handle = table.handle
        self._number = number
        self._rows = table.rows
        self._entries = info.entries
        self._part_sizes = info.part_sizes
        self._format = NUMBER_FORMATS.get(info.type, CODES)
        self._parts: tuple[bytearray, ...] = ()
        self._dictionary: list[Any] = []

    def _fetch(self) -> tuple[bytearray, ...]:
        """Returns the values, flags for the missing ones, and a dictionary's offsets and text."""
        if self.type == reader.UNREAD:
            raise LookupError(f"column {self.name!r} has not been read")
        if not self._parts:
            self._parts = tuple(self._fetch_part(part) for part in range(len(self._part_sizes)))
        return self._parts

    def _fetch_part(self, part: int) -> bytearray:
        content = bytearray(self._part_sizes[part])
        for offset in range(0, len(content), reader.PIECE_SIZE):
            request = b"%d %d %d %d" % (self._handle, self._number, part, offset)
            piece = reader.ask("column", request)
            memoryview(content)[offset : offset + reader.PIECE_SIZE] = piece
        return content

    def _decode(self, codes: Iterable[int]) -> Iterator[Any]:
        """Yields the value that each code stands for. That needs only the dictionary."""
        offsets, text = self._parts[reader.OFFSETS :] or map(
            self._fetch_part, (reader.OFFSETS, reader.TEXT)
        )
        starts = memoryview(offsets).cast("I")
        parse = PARSERS.get(self.type, str)
        for code in codes:
            if code < 0:
                yield None
            else:
                yield parse(text[starts[code] : starts[code + 1]].decode())

    def _decoded_dictionary(self) -> list[Any]:
        """Returns the value of each entry, and then None, which the code -1 finds."""
        if not self._dictionary:
            self._dictionary = [*self._decode(range(self._entries)), None]
        return self._dictionary

    def _values(self, rows: slice) -> Iterator[Any]:
        data, missing, _, _ = self._fetch()
        stored: Sequence[Any] = memoryview(data).cast(self._format)[rows]
        if self._format == CODES:
            # A few rows are not worth decoding the whole dictionary for.
            if len(stored) < self._entries and not self._dictionary:
                return self._decode(stored)
            return map(self._decoded_dictionary().__getitem__, stored)

        values = map(bool, stored) if self.type == "boolean" else iter(stored)
        if not missing:
            return values
        flagged = zip(values, missing[rows], strict=True)
        return (None if is_missing else value for value, is_missing in flagged)

    def __len__(self) -> int:
        return self._rows

    def __iter__(self) -> Iterator[Any]:
        return self._values(slice(None))

    @overload
    def __getitem__(self, index: int) -> Any: ...
    @overload
    def __getitem__(self, index: slice) -> list[Any]: ...
    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return list(self._values(index))
        row = range(self._rows)[index]  # This checks the index, and counts from the end too.
        return next(self._values(slice(row, row + 1)))

    def __contains__(self, value: object) -> bool:
        return value in iter(self)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, (Column, list)):
            return NotImplemented
        return list(self) == list(other)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles as a list, since the handle means nothing outside this run."""
        return list, (list(self),)

    def __repr__(self) -> str:
        if len(self) <= LONGEST_SHOWN_WHOLE:
            return repr(list(self))
        first = ", ".join(map(repr, self[:VALUES_SHOWN_OF_LONGER]))
        return f"[{first}, ... {len(self)} values in all]"
