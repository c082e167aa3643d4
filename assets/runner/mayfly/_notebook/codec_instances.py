"""Named tuples, and the instances of the code's own classes."""

import collections
import contextlib
import enum
import sys
import types
from collections.abc import Iterable
from typing import Any

from mayfly._notebook.codec import (
    Node,
    NotDataError,
    Reader,
    Writer,
    describe,
    once_per_class,
    register,
    register_fields,
)
from mayfly._notebook.codec_containers import fill, write_items

MUTABLE_BASES = (collections.OrderedDict, collections.defaultdict, dict, list, set)
IMMUTABLE_BASES = (tuple, frozenset, str, int, float)

# These are CPython's flags of a type.
IMMUTABLE_TYPE = 1 << 8
HEAP_TYPE = 1 << 9


def is_bare_namedtuple(kind: object) -> bool:
    """Is true of a class that namedtuple() returned, which has no source."""
    return (
        isinstance(kind, type)
        and kind.__bases__ == (tuple,)
        and "_field_defaults" in vars(kind)
        and "__orig_bases__" not in vars(kind)
        and (kind.__module__ == "__main__" or not is_importable(kind))
    )


def is_importable(kind: type) -> bool:
    return getattr(sys.modules.get(kind.__module__), kind.__qualname__, None) is kind


def namedtuple_fields(kind: Any) -> list[Any]:
    return [kind.__name__, kind._fields, tuple(kind._field_defaults.values())]


def make_namedtuple(name: str, fields: Any, defaults: Any) -> type:
    return collections.namedtuple(name, fields, defaults=defaults)


def write_row(writer: Writer, row: Any) -> list[Node]:
    return [writer.write(type(row)), writer.many(row)]


def read_row(reader: Reader, class_node: Node, items: list[Node]) -> Any:
    kind = reader.read(class_node)
    if not is_bare_namedtuple(kind):
        raise NotDataError("it is not a namedtuple")
    return kind._make(reader.many(items))


def is_written_in_c(kind: type) -> bool:
    return bool(kind.__flags__ & IMMUTABLE_TYPE) or not kind.__flags__ & HEAP_TYPE


@once_per_class
def base_of(kind: type) -> Any:
    """Returns the built-in that holds an instance's contents, or object."""
    known_bases = (*MUTABLE_BASES, *IMMUTABLE_BASES, object)
    base = next(known for known in known_bases if issubclass(kind, known))
    native = next(filter(is_written_in_c, kind.__mro__))
    if native is not base:  # Its contents are where only C can see them.
        raise NotDataError(f"a {describe(kind)} is built on {describe(native)}, which is not data")
    return base


@once_per_class
def slots_of(kind: type) -> dict[str, Any]:
    slots = {}
    for base in reversed(kind.__mro__):
        for name, member in vars(base).items():
            if isinstance(member, types.MemberDescriptorType) and name != "__dict__":
                slots[name] = member
    return slots


def own_fields(instance: object) -> dict[str, Any]:
    """Returns a copy of the instance's __dict__, whatever its class does about attributes."""
    if not type(instance).__dictoffset__:
        return {}
    return dict(object.__getattribute__(instance, "__dict__"))


def write_fields(writer: Writer, instance: Any, fields: dict[str, Any]) -> list[Node]:
    """Writes the contents of the instance's built-in base, the given fields, and its slots."""
    base = base_of(type(instance))
    if base is frozenset:
        contents = [writer.write(frozenset(instance))]
    elif base in IMMUTABLE_BASES:
        (plain,) = base.__getnewargs__(instance)
        contents = [writer.write(plain)]
    elif base in MUTABLE_BASES:
        contents = write_items(writer, instance)
    else:
        contents = []
    writer.made(instance)

    for name, slot in slots_of(type(instance)).items():
        with contextlib.suppress(AttributeError):  # The slot is empty.
            fields[name] = slot.__get__(instance)
    names = list(fields)
    return [contents, names, writer.many(fields.values(), lambda index: f".{names[index]}")]


def read_fields(
    reader: Reader, kind: type, contents: list[Node], names: list[str], values: list[Node]
) -> Any:
    return set_fields(read_contents(reader, kind, contents), names, reader.many(values))


def read_contents(reader: Reader, kind: type, contents: list[Node]) -> Any:
    """Makes an instance without calling anything that its class defines."""
    base = base_of(kind)
    arguments = reader.many(contents) if base in IMMUTABLE_BASES else []
    instance = reader.made(base.__new__(kind, *arguments))
    if base in MUTABLE_BASES:
        fill(reader, instance, *contents)
    return instance


def set_fields(instance: Any, names: Iterable[str], values: list[Any]) -> Any:
    slots = slots_of(type(instance))
    for name, value in zip(names, values, strict=True):
        if name in slots:
            slots[name].__set__(instance, value)
        else:
            object.__getattribute__(instance, "__dict__")[str(name)] = value
    return instance


def is_own(value: object) -> bool:
    """Is true of an instance of a class that the notebook's code defines."""
    return type(value).__module__ == "__main__"


def is_own_member(value: object) -> bool:
    return is_own(value) and isinstance(value, enum.Enum)


def write_member(writer: Writer, member: enum.Enum) -> list[Node]:
    return [writer.use(type(member)), writer.write(member.value)]


def read_member(reader: Reader, class_name: str, value: Node) -> Any:
    return enum.EnumType.__call__(reader.definition(class_name), reader.read(value))


def write_instance(writer: Writer, instance: object) -> list[Node]:
    return [writer.use(type(instance)), *write_fields(writer, instance, own_fields(instance))]


def read_instance(reader: Reader, class_name: str, *nodes: Node) -> Any:
    return read_fields(reader, reader.definition(class_name), *nodes)


register_fields("namedtuple", is_bare_namedtuple, namedtuple_fields, make_namedtuple, mutable=True)
register("row", lambda v: is_bare_namedtuple(type(v)), write_row, read_row, mutable=False)
register("member", is_own_member, write_member, read_member, mutable=False)
register("instance", is_own, write_instance, read_instance)
