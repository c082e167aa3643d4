"""Typed columns that the host has parsed. They are fetched when they are first used.

tables.go is the other end.
"""

import datetime
import json
import os
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any, overload

from mayfly import _host
from mayfly._paths import DATA, INPUTS

PIECE = 1 << 20
FORMATS = {"integer": "q", "boolean": "q", "float": "d"}  # the rest have "i", in a dictionary
PARSERS: dict[str, Callable[[str], Any]] = {
    "date": datetime.date.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
}

Source = str | os.PathLike[str] | IO[Any]


def ask(name: str, request: bytes) -> bytes:
    try:
        return _host.ask(name, request)
    except _host.HostError as error:
        if error.code == "out_of_memory":
            raise _host.ExhaustedError from None
        raise


def input_name(path: str) -> str:
    """Returns the name by which the host knows a file, if it is an input as it was given."""
    real = os.path.realpath(path)
    if real.startswith(INPUTS + "/"):
        return real.removeprefix(INPUTS + "/")
    shared = os.stat(real).st_nlink == 2 and not os.path.isdir(INPUTS)  # as package wasi has it
    return real.removeprefix(DATA + "/") if shared else ""


def upload(file: IO[Any]) -> None:
    while piece := file.read(PIECE):
        ask("upload", piece.encode() if isinstance(piece, str) else piece)


def read(source: Source, options: dict[str, object]) -> dict[str, Any]:
    """Has the host parse a file, and returns what it says of the table."""
    settings, name = json.dumps(options), ""
    if not isinstance(source, (str, os.PathLike)):
        upload(source)
    elif not (name := input_name(os.fspath(source))):
        with open(source, "rb") as file:
            upload(file)
    answer: dict[str, Any] = json.loads(ask("table", _host.pack(name, settings)))
    return answer


class Column(Sequence[Any]):
    """The values of one column, with None for those that are missing."""

    def __init__(self, handle: int, number: int, rows: int, facts: list[Any]) -> None:
        self._address, self._rows = f"{handle} {number}", rows
        self.name, self.type, self._entries, *self._sizes = facts
        self._format = FORMATS.get(self.type, "i")
        self._parts: tuple[bytearray, ...] = ()
        self._dictionary: list[Any] = []

    def _fetch(self) -> tuple[bytearray, ...]:
        """Returns values, flags for the missing, and a dictionary's offsets and text."""
        if not self._parts:
            parts = tuple(map(bytearray, self._sizes))
            for number, part in enumerate(parts):
                for offset in range(0, len(part), PIECE):
                    request = f"{self._address} {number} {offset}".encode()
                    memoryview(part)[offset : offset + PIECE] = ask("column", request)
            self._parts = parts
        return self._parts

    def _decode(self, codes: Sequence[int]) -> Iterator[Any]:
        _, _, offsets, text = self._fetch()
        starts, parse = memoryview(offsets).cast("I"), PARSERS.get(self.type, str)
        return (parse(text[starts[c] : starts[c + 1]].decode()) if c >= 0 else None for c in codes)

    def _decoded(self) -> list[Any]:
        """Returns the dictionary, and then None, which the code -1 finds."""
        if not self._dictionary:
            self._dictionary = [*self._decode(range(self._entries)), None]
        return self._dictionary

    def _values(self, rows: slice) -> Iterator[Any]:
        data, missing, _, _ = self._fetch()
        values: Any = memoryview(data).cast(self._format)[rows]  # type: ignore[call-overload]
        if self._format == "i" and len(values) < self._entries and not self._dictionary:
            return self._decode(values)
        if self._format == "i":
            return map(self._decoded().__getitem__, values)
        if self.type == "boolean":
            values = map(bool, values)
        if missing:
            return (None if gone else v for v, gone in zip(values, missing[rows], strict=True))
        plain: Iterator[Any] = iter(values)
        return plain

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
        row = range(self._rows)[index]
        return next(self._values(slice(row, row + 1)))

    def __contains__(self, value: object) -> bool:
        return value in iter(self)

    def __eq__(self, other: object) -> bool:
        return list(self) == list(other) if isinstance(other, (Column, list)) else NotImplemented

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def __repr__(self) -> str:
        if len(self) <= 100:
            return repr(list(self))
        first = ", ".join(map(repr, self[:20]))
        return f"[{first}, ... {len(self)} values in all]"
