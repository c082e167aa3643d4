"""The standard library's data, mayfly's tables, and instances of the code's own classes."""

import array
import builtins
import collections
import datetime
import decimal
import enum
import fractions
import pathlib
import random
import re
import types
import uuid
import zoneinfo
from typing import Any

from mayfly._notebook.codec import Node, NotDataError, Reader, Writer, describe, register, simple
from mayfly._tables.columns import Column
from mayfly._tables.table import Table

TYPES = "bool bytes complex dict float frozenset int list object set str tuple".split()
PLAIN_TYPES: dict[str, Any] = {name: getattr(builtins, name) for name in TYPES}
PLAIN_TYPES |= {
    kind.__name__: kind for kind in (collections.Counter, collections.deque, decimal.Decimal)
}


def write_items(w: Writer, value: Any) -> list[Node]:
    w.made(value)
    if isinstance(value, dict):
        return [w.many(value), w.many(value.values())]
    return [w.many(value)]


def fill(r: Reader, value: Any, first: list[Node], second: list[Node] | None = None) -> Any:
    """Uses the built-in's own methods, whatever a subclass has made of them."""
    items = r.many(first)
    if isinstance(value, dict):
        base = collections.OrderedDict if isinstance(value, collections.OrderedDict) else dict
        for key, item in zip(items, r.many(second or []), strict=True):
            base.__setitem__(value, key, item)
    elif isinstance(value, set):
        set.update(value, items)
    else:
        (list if isinstance(value, list) else collections.deque).extend(value, items)
    return value


def container(kind: type) -> None:
    register(kind.__name__, kind, write_items, lambda r, *nodes: fill(r, r.made(kind()), *nodes))


def frozen(kind: type, fixed: bool = True) -> None:
    register(
        kind.__name__, kind, lambda w, v: [w.many(v)], lambda r, nodes: kind(r.many(nodes)), fixed
    )


for each in (list, set, dict, collections.OrderedDict, collections.Counter):
    container(each)
frozen(tuple)
frozen(frozenset)
register("bytes", bytes, lambda w, v: [w.buffer(v)], lambda r, n: bytes(r.buffer(n)), fixed=True)
register("bytearray", bytearray, lambda w, v: [w.buffer(memoryview(v))], Reader.buffer)
register(
    "deque",
    collections.deque,
    lambda w, v: [v.maxlen, *write_items(w, v)],
    lambda r, longest, nodes: fill(r, r.made(collections.deque(maxlen=longest)), nodes),
)


def read_defaultdict(r: Reader, factory: Node, *nodes: list[Node]) -> Any:
    value: collections.defaultdict[Any, Any] = r.made(collections.defaultdict())
    value.default_factory = r.read(factory)
    return fill(r, value, *nodes)


register(
    "defaultdict",
    collections.defaultdict,
    lambda w, v: [w.write(v.default_factory), *write_items(w, v)],
    read_defaultdict,
)
simple("ChainMap", collections.ChainMap, lambda v: v.maps, collections.ChainMap, fixed=False)
simple("namespace", types.SimpleNamespace, lambda v: [vars(v)], types.SimpleNamespace, fixed=False)
simple("array", array.array, lambda v: [v.typecode, v.tolist()], array.array, fixed=False)
simple(
    "type",
    lambda v: any(v is t for t in PLAIN_TYPES.values()),
    lambda v: [v.__name__],
    PLAIN_TYPES.__getitem__,
)
simple("complex", complex, lambda v: [v.real, v.imag], complex)
simple("range", range, lambda v: [v.start, v.stop, v.step], range)
simple("slice", slice, lambda v: [v.start, v.stop, v.step], slice)
simple("Ellipsis", type(...), lambda v: [], lambda: ...)
simple("Decimal", decimal.Decimal, lambda v: [str(v)], decimal.Decimal)
simple("Fraction", fractions.Fraction, lambda v: v.as_integer_ratio(), fractions.Fraction)
simple("UUID", uuid.UUID, lambda v: [v.hex], uuid.UUID)
simple("pattern", re.Pattern, lambda v: [v.pattern, int(v.flags)], re.compile)
for path in (pathlib.PosixPath, pathlib.PurePosixPath, pathlib.PureWindowsPath):
    simple(path.__name__, path, lambda v: [str(v)], path)

simple("date", datetime.date, lambda v: [v.toordinal()], datetime.date.fromordinal)
simple(
    "timedelta",
    datetime.timedelta,
    lambda v: [v.days, v.seconds, v.microseconds],
    datetime.timedelta,
)
simple("timezone", datetime.timezone, lambda v: v.__getinitargs__(), datetime.timezone)
simple("ZoneInfo", zoneinfo.ZoneInfo, lambda v: [v.key], zoneinfo.ZoneInfo)
simple(
    "time",
    datetime.time,
    lambda v: [v.fold, v.hour, v.minute, v.second, v.microsecond, v.tzinfo],
    lambda fold, *fields: datetime.time(*fields, fold=fold),
)
simple(
    "datetime",
    datetime.datetime,
    lambda v: [v.fold, *v.timetuple()[:6], v.microsecond, v.tzinfo],
    lambda fold, *fields: datetime.datetime(*fields, fold=fold),
)
simple(  # dateutil's fixed zones, as its parser makes them
    "offset",
    lambda v: type(v).__name__ in ("tzutc", "tzoffset") and isinstance(v, datetime.tzinfo),
    lambda v: [v.utcoffset(None)],
    datetime.timezone,
)


def generator(state: Any) -> random.Random:
    made = random.Random(0)
    made.setstate(state)
    return made


simple("Random", random.Random, lambda v: [v.getstate()], generator, fixed=False)
simple("Column", Column, lambda v: [list(v)], list)
simple(
    "Table",
    Table,
    lambda v: [{name: list(v[name]) for name in v.columns}, v.types, v.notes],
    lambda data, kinds, notes: Table(dict(data), dict(kinds), notes),
    fixed=False,
)


def is_bare_namedtuple(kind: object) -> bool:
    """Is true of what namedtuple() returned, which has no source."""
    return (
        isinstance(kind, type)
        and kind.__bases__ == (tuple,)
        and kind.__module__ in ("__main__", __name__)
        and "_field_defaults" in vars(kind)
        and "__orig_bases__" not in vars(kind)
    )


simple(
    "namedtuple",
    is_bare_namedtuple,
    lambda v: [v.__name__, v._fields, tuple(v._field_defaults.values())],
    lambda name, fields, defaults: collections.namedtuple(name, fields, defaults=defaults),
    fixed=False,
)


def read_row(r: Reader, kind: Node, items: list[Node]) -> Any:
    if not is_bare_namedtuple(made := r.read(kind)):
        raise NotDataError("it is not a namedtuple")
    return made._make(r.many(items))


register(
    "row",
    lambda v: is_bare_namedtuple(type(v)),
    lambda w, v: [w.write(type(v)), w.many(v)],
    read_row,
    fixed=True,
)

MUTABLE_BASES = (collections.OrderedDict, dict, list, set)
FIXED_BASES = (tuple, frozenset, str, int, float)


def base_of(kind: type) -> Any:
    """Returns the built-in that holds an instance's contents, or object."""
    base = next((b for b in (*MUTABLE_BASES, *FIXED_BASES) if issubclass(kind, b)), object)
    native = next(c for c in kind.__mro__ if c.__flags__ & (1 << 8) or not c.__flags__ & (1 << 9))
    if native is not base:  # its contents are where only C can see them
        raise NotDataError(f"a {describe(kind)} is built on {describe(native)}, which is not data")
    return base


def slots_of(kind: type) -> dict[str, Any]:
    members = (item for c in reversed(kind.__mro__) for item in vars(c).items())
    return {name: slot for name, slot in members if isinstance(slot, types.MemberDescriptorType)}


def write_fields(w: Writer, value: Any, fields: dict[str, Any]) -> list[Node]:
    base = base_of(type(value))
    if base in FIXED_BASES:
        plain = base.__getnewargs__(value)[0] if base is not frozenset else frozenset(value)
        contents = [w.write(plain)]
    else:
        w.made(value)
        contents = [] if base is object else write_items(w, value)
    fields |= {name: getattr(value, name) for name in slots_of(type(value)) if hasattr(value, name)}
    return [contents, list(fields), w.many(fields.values())]


def read_fields(
    r: Reader, kind: type, contents: list[Node], names: list[str], values: list[Node]
) -> Any:
    """Makes an instance without calling anything that its class defines."""
    base = base_of(kind)
    value = r.made(base.__new__(kind, *map(r.read, contents * (base in FIXED_BASES))))
    if base in MUTABLE_BASES:
        fill(r, value, *contents)
    slots = slots_of(kind)
    for name, field in zip(names, r.many(values), strict=True):
        if name in slots:
            slots[name].__set__(value, field)
        else:
            object.__getattribute__(value, "__dict__")[str(name)] = field
    return value


def own_fields(value: object) -> dict[str, Any]:
    return dict(object.__getattribute__(value, "__dict__")) if type(value).__dictoffset__ else {}


def is_own(value: object) -> bool:
    return type(value).__module__ == "__main__"


register(
    "member",
    lambda v: is_own(v) and isinstance(v, enum.Enum),
    lambda w, v: [w.use(type(v)), w.write(v.value)],
    lambda r, name, value: enum.EnumType.__call__(r.definition(name), r.read(value)),
    fixed=True,
)
register(
    "instance",
    is_own,
    lambda w, v: [w.use(type(v)), *write_fields(w, v, own_fields(v))],
    lambda r, name, *nodes: read_fields(r, r.definition(name), *nodes),
)
