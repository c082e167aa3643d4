"""The standard library's data, and mayfly's tables.

Importing this registers all that can be carried without a codec for its library.
"""

import array
import collections
import datetime
import decimal
import fractions
import pathlib
import random
import re
import types
import uuid
import zoneinfo
from typing import Any

from mayfly._notebook import (  # noqa: F401
    codec_cells,
    codec_containers,
    codec_files,
    codec_functions,
    codec_instances,
    codec_objects,
    gaps,
)
from mayfly._notebook.codec import Node, Reader, Writer, register, register_fields
from mayfly._tables.columns import Column
from mayfly._tables.table import Table

# These classes are themselves data, for example as the factory of a defaultdict.
PLAIN_TYPES: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        *(bool, bytes, complex, dict, float, frozenset, int, list, object, set, str, tuple),
        *(collections.Counter, collections.deque, decimal.Decimal),
    )
}


def is_plain_type(value: object) -> bool:
    return any(value is kind for kind in PLAIN_TYPES.values())


def write_bytes(writer: Writer, data: bytes | bytearray) -> list[Node]:
    return [writer.buffer(memoryview(data))]


def read_bytes(reader: Reader, node: Node) -> bytes:
    return bytes(reader.buffer(node))


def make_random(state: Any) -> random.Random:
    generator = random.Random(0)
    generator.setstate(state)
    return generator


def is_dateutil_offset(value: object) -> bool:
    """Is true of the fixed zones that dateutil's parser makes."""
    return type(value).__name__ in ("tzutc", "tzoffset") and isinstance(value, datetime.tzinfo)


def time_fields(time: datetime.time | datetime.datetime) -> list[Any]:
    return [time.hour, time.minute, time.second, time.microsecond, time.tzinfo]


register("bytes", bytes, write_bytes, read_bytes, mutable=False)
register("bytearray", bytearray, write_bytes, Reader.buffer)
register_fields("array", array.array, lambda v: [v.typecode, v.tolist()], array.array, mutable=True)
register_fields(
    "namespace", types.SimpleNamespace, lambda v: [vars(v)], types.SimpleNamespace, mutable=True
)
register_fields("Random", random.Random, lambda v: [v.getstate()], make_random, mutable=True)

register_fields("type", is_plain_type, lambda v: [v.__name__], PLAIN_TYPES.__getitem__)
register_fields("complex", complex, lambda v: [v.real, v.imag], complex)
register_fields("range", range, lambda v: [v.start, v.stop, v.step], range)
register_fields("slice", slice, lambda v: [v.start, v.stop, v.step], slice)
register_fields("Ellipsis", type(...), lambda v: [], lambda: ...)
register_fields("Decimal", decimal.Decimal, lambda v: [str(v)], decimal.Decimal)
register_fields("Fraction", fractions.Fraction, lambda v: v.as_integer_ratio(), fractions.Fraction)
register_fields("UUID", uuid.UUID, lambda v: [v.hex], uuid.UUID)
register_fields("pattern", re.Pattern, lambda v: [v.pattern, int(v.flags)], re.compile)
for path in (pathlib.PosixPath, pathlib.PurePosixPath, pathlib.PureWindowsPath):
    register_fields(path.__name__, path, lambda v: [str(v)], path)

register_fields("date", datetime.date, lambda v: [v.toordinal()], datetime.date.fromordinal)
register_fields(
    "timedelta",
    datetime.timedelta,
    lambda v: [v.days, v.seconds, v.microseconds],
    datetime.timedelta,
)
register_fields("timezone", datetime.timezone, lambda v: v.__getinitargs__(), datetime.timezone)
register_fields("ZoneInfo", zoneinfo.ZoneInfo, lambda v: [v.key], zoneinfo.ZoneInfo)
register_fields(
    "time",
    datetime.time,
    lambda v: [v.fold, *time_fields(v)],
    lambda fold, *fields: datetime.time(*fields, fold=fold),
)
register_fields(
    "datetime",
    datetime.datetime,
    lambda v: [v.fold, v.year, v.month, v.day, *time_fields(v)],
    lambda fold, *fields: datetime.datetime(*fields, fold=fold),
)
register_fields("offset", is_dateutil_offset, lambda v: [v.utcoffset(None)], datetime.timezone)

register_fields("Column", Column, lambda v: [list(v)], list)
register_fields(
    "Table",
    Table,
    lambda v: [{name: list(v[name]) for name in v.columns}, v.types, v.notes, *v.sheets],
    lambda data, kinds, notes, *sheets: Table(dict(data), dict(kinds), notes, sheets),
    mutable=True,
)
