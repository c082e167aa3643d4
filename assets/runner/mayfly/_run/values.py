"""Reports the code's last expression, as text and as JSON."""

import enum
import itertools
import json
import math
import sys
from collections import deque
from collections.abc import KeysView, Mapping, ValuesView
from typing import Any

from mayfly import _host
from mayfly._display import dataframes, rich

Json = None | bool | int | float | str | list["Json"] | dict[str, "Json"]

# A reader that has only doubles would round a greater integer, so that is sent as text.
MAX_EXACT_INTEGER = 2**53
# The bytes of a table's JSON that are neither its columns nor its rows are fewer than this.
TABLE_OVERHEAD = 64
MAX_DEPTH = 100
ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


class NoJsonFormError(Exception):
    """The value, or something in it, cannot be written as JSON."""


class TooBigError(Exception):
    """The value's JSON would not fit the limit."""


class any_digits:
    """Lifts Python's limit on the digits of an integer. The run's time limit bounds the work."""

    def __enter__(self) -> None:
        self.digits = sys.get_int_max_str_digits()
        sys.set_int_max_str_digits(0)

    def __exit__(self, *_: object) -> None:
        sys.set_int_max_str_digits(self.digits)


def report(value: object, limit: int) -> str | None:
    """Returns the text that it has sent, unless that was cut."""
    with any_digits():
        text = text_of(value, limit)
        encoded, too_big = json_of(value, limit)
        _host.send(_host.VALUE, text, encoded, too_big)
    return text if len(text) <= limit else None


def json_of(value: object, limit: int) -> tuple[bytes, bool]:
    """Returns the JSON form if there is one, and whether it was left out for its size."""
    try:
        plain = Converter(limit).convert(value, 0)
    except TooBigError:
        return b"", True
    except Exception:  # There is none, or the code's own methods failed to give one.
        return b"", False
    encoded = encode(plain)
    if len(encoded) > limit:  # The converter counts only one byte for a number.
        return b"", True
    return encoded, False


def text_of(value: Any, limit: int) -> str:
    """Returns at most limit + 1 characters of the repr, without making much more of it."""
    if dataframes.is_frame(value):
        return dataframes.text_of(value)[: limit + 1]
    kind = type(value)
    if rich.settings and isinstance(value, float):
        return str(rich.settings["float_format"] % value)
    if kind in (str, bytes, list, tuple) and len(value) > limit:
        value = value[: limit + 1]
    elif kind is dict and len(value) > limit:
        value = dict(itertools.islice(value.items(), limit))
    return repr(value)[: limit + 1]


class Converter:
    """Turns a value into what json can write, giving up once it cannot fit."""

    def __init__(self, limit: int) -> None:
        self.bytes_left = limit

    def spend(self, size: int) -> None:
        self.bytes_left -= size
        if self.bytes_left < 0:
            raise TooBigError

    def convert(self, value: Any, depth: int) -> Json:
        self.spend(1)
        if depth > MAX_DEPTH:  # This also stops at a value that contains itself.
            raise NoJsonFormError
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, enum.Enum):
            return self.convert(value.value, depth + 1)
        if isinstance(value, int):
            if abs(value) > MAX_EXACT_INTEGER:
                return self.text(str(int(value)))
            return int(value)
        if isinstance(value, float):
            return float(value) if math.isfinite(value) else None
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, (list, tuple, deque, range, KeysView, ValuesView)):
            if len(value) > self.bytes_left:
                raise TooBigError
            return [self.convert(item, depth + 1) for item in value]
        if isinstance(value, Mapping):
            return self.mapping(value, depth + 1)
        return self.other(value, depth)

    def other(self, value: Any, depth: int) -> Json:
        """Converts a value whose type has no counterpart in JSON."""
        # If the code has not imported the module, the value cannot be of one of its types.
        tables = sys.modules.get("mayfly._tables.table")
        if tables and isinstance(value, tables.Table):
            return self.table_with_notes(value, depth + 1)
        if tables and isinstance(value, tables.Column):
            return self.convert(value[: self.bytes_left + 1], depth)
        if dataframes.is_frame(value):
            names, rows, total = dataframes.as_table(value)
            return self.table(names, rows, total, depth + 1)

        plain = dataframes.simpler(value, self.bytes_left)
        if plain is NotImplemented:
            plain = simpler(value)
        return self.convert(plain, depth + 1)

    def table_with_notes(self, table: Any, depth: int) -> Json:
        """Converts a mayfly.Table. Its notes may take up to half of the bytes left."""
        notes = list(table.notes)
        while notes and len(encode(notes)) > self.bytes_left // 2:
            notes.pop()  # The first matter most, and stderr has them all.
        extra: dict[str, Json] = {"notes": notes} if notes else {}
        if extra:
            self.spend(len(encode(extra)))
        rows = [list(row) for row in table[: dataframes.MAX_ROWS]._rows()]
        return self.table(table.columns, rows, len(table), depth) | extra

    def table(
        self, names: list[object], rows: list[list[object]], total: int, depth: int
    ) -> dict[str, Json]:
        """Converts a table, with as many of its rows as fit."""
        columns = self.convert(names, depth)
        bytes_left = self.bytes_left - len(ENCODER.encode(columns)) - TABLE_OVERHEAD
        shown: list[Json] = []
        for row in rows:
            cells = [self.cell(cell, bytes_left, depth + 1) for cell in row]
            size = len(encode(cells)) + len(",")
            bytes_left -= size
            if bytes_left < 0:
                break
            self.spend(size)
            shown.append(cells)
        return {"columns": columns, "rows": shown, "total_rows": total}

    def cell(self, value: object, limit: int, depth: int) -> Json:
        """Falls back on the cell's text, so that one odd cell does not cost the whole table."""
        try:
            return Converter(limit).convert(value, depth)
        except (NoJsonFormError, TooBigError):
            return str(value)[: limit + 1]

    def text(self, value: str) -> str:
        self.spend(len(value))
        return value

    def mapping(self, value: Mapping[object, object], depth: int) -> Json:
        members = {}
        for key, item in value.items():
            name = self.convert(key, depth)
            if isinstance(name, (list, dict)):
                raise NoJsonFormError
            if not isinstance(name, str):
                name = json.dumps(name)
            members[name] = self.convert(item, depth)
        if len(members) < len(value):  # Keys such as 1 and "1" have become one.
            raise NoJsonFormError
        return members


def encode(plain: Json) -> bytes:
    return ENCODER.encode(plain).encode(errors="replace")


def is_any(value: object, *classes: str) -> bool:
    return any(rich.is_instance(value, *name.split(".")) for name in classes)


def simpler(value: Any) -> object:
    """Takes a value one step nearer to JSON. Importing its type would slow a container's start."""
    if is_any(value, "datetime.date", "datetime.time"):
        return value.isoformat()
    if is_any(value, "datetime.timedelta"):
        return duration(value)
    if is_any(value, "decimal.Decimal"):
        return str(value) if value.is_finite() else None
    if is_any(value, "fractions.Fraction", "pathlib.PurePath", "uuid.UUID"):
        return str(value)
    if isinstance(value, (set, frozenset)):  # Sorting keeps the order the same on every engine.
        try:
            return sorted(value)
        except TypeError:
            return sorted(value, key=repr)
    if isinstance(value, type({}.items())):
        return list(value)
    dataclasses = sys.modules.get("dataclasses")
    if dataclasses and dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    raise NoJsonFormError


def duration(span: Any) -> str:
    """Writes a duration as ISO 8601 does."""
    sign = "-" if span.days < 0 else ""
    span = abs(span)
    fraction = f".{span.microseconds:06}".rstrip("0").rstrip(".")
    minutes, seconds = divmod(span.seconds, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{sign}P{span.days}DT{hours}H{minutes}M{seconds}{fraction}S"
