"""Reports the code's last expression, as text and as JSON."""

import dataclasses
import datetime
import decimal
import enum
import fractions
import itertools
import json
import math
import pathlib
import sys
import uuid
from collections import deque
from collections.abc import KeysView, Mapping, ValuesView
from typing import Any

from mayfly import _host
from mayfly._display import dataframes as _frames

Json = None | bool | int | float | str | list["Json"] | dict[str, "Json"]

EXACT_INTEGERS = 2**53  # what a reader that has only doubles gets right
MAX_DEPTH = 100
ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


class NoJsonFormError(Exception):
    pass


class TooBigError(Exception):
    pass


class any_digits:
    """Lifts the guard on the digits of an integer, whose job the time limit does."""

    def __enter__(self) -> None:
        self.digits = sys.get_int_max_str_digits()
        sys.set_int_max_str_digits(0)

    def __exit__(self, *_: object) -> None:
        sys.set_int_max_str_digits(self.digits)


def report(value: object, limit: int) -> None:
    with any_digits():
        _host.send(_host.VALUE, text_of(value, limit), *json_of(value, limit))


def json_of(value: object, limit: int) -> tuple[bytes, bool]:
    """Returns the JSON form if there is one, and whether it was left out for its size."""
    try:
        plain = Converter(limit).convert(value, 0)
    except TooBigError:
        return b"", True
    except Exception:  # there is none, or the code's own methods failed to give one
        return b"", False
    return ENCODER.encode(plain).encode(errors="replace"), False


def text_of(value: Any, limit: int) -> str:
    """Returns at most limit + 1 characters of the repr, without making much more of it."""
    if _frames.is_frame(value):
        return _frames.text_of(value)[: limit + 1]
    kind = type(value)
    if kind in (str, bytes, list, tuple) and len(value) > limit:
        value = value[: limit + 1]
    elif kind is dict and len(value) > limit:
        value = dict(itertools.islice(value.items(), limit))
    return repr(value)[: limit + 1]


class Converter:
    """Turns a value into what json can write, giving up once it cannot fit."""

    def __init__(self, limit: int) -> None:
        self.room = limit

    def spend(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            raise TooBigError

    def convert(self, value: Any, depth: int) -> Json:
        self.spend(1)
        if depth > MAX_DEPTH:  # or it contains itself
            raise NoJsonFormError
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, enum.Enum):
            return self.convert(value.value, depth + 1)
        if isinstance(value, int):
            return int(value) if abs(value) <= EXACT_INTEGERS else self.text(str(int(value)))
        if isinstance(value, float):
            return float(value) if math.isfinite(value) else None
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, (list, tuple, deque, range, KeysView, ValuesView)):
            if len(value) > self.room:
                raise TooBigError
            return [self.convert(item, depth + 1) for item in value]
        if isinstance(value, Mapping):
            return self.mapping(value, depth + 1)
        if tables := sys.modules.get("mayfly._tables.table"):
            if isinstance(value, tables.Table):
                rows = [*map(list, value[: _frames.MAX_ROWS]._rows())]
                return self.table(value.columns, rows, len(value), depth + 1)
            if isinstance(value, tables.Column):
                return self.convert(value[: self.room + 1], depth)
        if _frames.is_frame(value):
            return self.table(*_frames.as_table(value), depth + 1)
        plain = _frames.simpler(value, self.room)
        return self.convert(simpler(value) if plain is NotImplemented else plain, depth + 1)

    def table(self, names: list[object], rows: list[list[object]], total: int, depth: int) -> Json:
        """Has as many of the rows as fit."""
        columns = self.convert(names, depth)
        shown: list[Json] = []
        room = self.room - len(ENCODER.encode(columns)) - 64
        for row in rows:
            cells = [self.cell(cell, room, depth + 1) for cell in row]
            size = len(ENCODER.encode(cells).encode(errors="replace")) + 1
            if (room := room - size) < 0:
                break
            self.spend(size)
            shown.append(cells)
        return {"columns": columns, "rows": shown, "total_rows": total}

    def cell(self, value: object, room: int, depth: int) -> Json:
        try:
            return Converter(room).convert(value, depth)
        except (NoJsonFormError, TooBigError):
            return str(value)[: room + 1]

    def text(self, value: str) -> str:
        self.spend(len(value))
        return value

    def mapping(self, value: Mapping[object, object], depth: int) -> Json:
        members = {}
        for key, item in value.items():
            name = self.convert(key, depth)
            if isinstance(name, (list, dict)):
                raise NoJsonFormError
            members[name if isinstance(name, str) else json.dumps(name)] = self.convert(item, depth)
        if len(members) < len(value):  # 1 and "1" would be one key
            raise NoJsonFormError
        return members


def simpler(value: Any) -> object:
    """Takes a value one step nearer to JSON."""
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return duration(value)
    if isinstance(value, decimal.Decimal):
        return str(value) if value.is_finite() else None
    if isinstance(value, (fractions.Fraction, pathlib.PurePath, uuid.UUID)):
        return str(value)
    if isinstance(value, (set, frozenset)):  # in an order that does not depend on the engine
        try:
            return sorted(value)
        except TypeError:
            return sorted(value, key=repr)
    if isinstance(value, type({}.items())):
        return list(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    raise NoJsonFormError


def duration(span: datetime.timedelta) -> str:
    """Writes a duration as ISO 8601 does."""
    sign, span = "-" * (span.days < 0), abs(span)
    fraction = f".{span.microseconds:06}".rstrip("0").rstrip(".")
    minutes, seconds = divmod(span.seconds, 60)
    return f"{sign}P{span.days}DT{minutes // 60}H{minutes % 60}M{seconds}{fraction}S"
