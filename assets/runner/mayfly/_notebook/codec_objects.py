"""The objects of libraries that have no codec of their own.

An object is asked for its state as the copy module would ask. Each class and function that it takes
to rebuild one is a definition, which the host screens, so the data names none of them itself.
"""

import copyreg
import re
from typing import Any

from mayfly._notebook import codec_functions  # noqa: F401  # Its fallback must come first.
from mayfly._notebook.codec import (
    FALLBACKS,
    Codec,
    Node,
    NotDataError,
    Reader,
    Writer,
    library_of,
    not_data,
    once_per_class,
    register_code,
)
from mayfly._notebook.codec_instances import (
    base_of,
    own_fields,
    read_contents,
    set_fields,
    write_fields,
)
from mayfly._notebook.held_code import HeldCode

PROTOCOL = 4

# The objects of these stand for something in the process, and a copy would only seem to work.
PROCESS_LIBRARIES = set(
    """
    _thread _weakref asyncio concurrent ctypes logging mayfly multiprocessing socket subprocess
    tempfile threading unittest weakref
    """.split()
)

# These refuse to give their state only because its form may change between versions.
FIELDS_ONLY_LIBRARIES = {"patsy"}

REDUCERS = ("__reduce_ex__", "__reduce__")


def overrides(kind: type, *names: str) -> bool:
    """Is true if the class has one of the methods from somewhere other than its built-in base."""
    base = base_of(kind)
    return any(getattr(kind, name, None) is not getattr(base, name, None) for name in names)


@once_per_class
def has_plain_fields(kind: type) -> bool:
    """Is true unless some of an instance is where only C can see it."""
    try:
        base_of(kind)
    except NotDataError:
        return False
    return True


def write_object(writer: Writer, instance: Any) -> list[Node]:
    def write() -> list[Node]:
        contents, names, values = write_fields(writer, instance, own_fields(instance))
        return [contents, values, writer.layout(names)]

    return [writer.refer_to(type(instance)), *writer.within(instance, write)]


def read_object(reader: Reader, name: str, contents: Node, nodes: Node, layout: Node) -> Any:
    instance = read_contents(reader, reader.definition(name), contents)
    values = reader.many(nodes)
    return set_fields(instance, reader.read(layout), values)


def write_reduced(writer: Writer, instance: Any) -> list[Node]:
    reducer: Any = copyreg.dispatch_table.get(type(instance))
    try:
        reduced = reducer(instance) if reducer else instance.__reduce_ex__(PROTOCOL)
    except Exception:
        raise not_data(instance) from None
    if isinstance(reduced, str):  # It claims to be a member of a module, but none has it.
        raise not_data(instance)
    return writer.within(instance, lambda: write_reduction(writer, instance, *reduced))


def write_reduction(
    writer: Writer,
    instance: object,
    make: Any,
    arguments: tuple[Any, ...],
    state: Any = None,
    items: Any = None,
    pairs: Any = None,
) -> list[Node]:
    is_bare = getattr(make, "__name__", "") == "__newobj__"
    maker = writer.refer_to(arguments[0] if is_bare else make)
    written = writer.many(arguments[1:] if is_bare else arguments)
    writer.made(instance)
    contents = [writer.many(items or ()), writer.many(pairs or ())]
    return [maker, is_bare, written, *contents, *write_state(writer, state)]


def write_state(writer: Writer, state: Any) -> list[Node]:
    if type(state) is not dict or not set(map(type, state)) <= {str}:
        return [writer.write(state)]
    return [writer.many(state.values()), writer.layout(state)]


def read_reduced(
    reader: Reader,
    name: str,
    is_bare: bool,
    argument_nodes: list[Node],
    items: list[Node],
    pairs: list[Node],
    *state: Node,
) -> Any:
    make = reader.definition(name)
    arguments = reader.many(argument_nodes)
    instance = reader.made(make.__new__(make, *arguments) if is_bare else make(*arguments))
    for item in reader.many(items):
        instance.append(item)
    for key, value in reader.many(pairs):
        instance[key] = value
    set_state(instance, read_state(reader, *state))
    return instance


def read_state(reader: Reader, node: Node, layout: Node = None) -> Any:
    if layout is None:
        return reader.read(node)
    values = reader.many(node)
    return dict(zip(reader.read(layout), values, strict=True))


def set_state(instance: Any, state: Any) -> None:
    if state is None:
        return
    if hasattr(type(instance), "__setstate__"):
        type(instance).__setstate__(instance, state)
        return
    fields, slots = state if isinstance(state, tuple) else (state, None)
    if fields:
        vars(instance).update(fields)
    for name, value in (slots or {}).items():
        setattr(instance, name, value)


def write_match(writer: Writer, match: re.Match[Any]) -> list[Node]:
    """Writes a way to find the match again."""
    for method, start in (
        ("search", match.pos),
        ("match", match.start()),
        ("fullmatch", match.pos),
    ):
        again = getattr(match.re, method)(match.string, start, match.endpos)
        if again and again.regs == match.regs:
            return [method, *writer.many([match.re, match.string, start, match.endpos])]
    raise not_data(match)


def read_match(reader: Reader, method: str, *nodes: Node) -> Any:
    return getattr(re.Pattern, method)(*reader.many(list(nodes)))


OBJECT = register_code("object", None, write_object, read_object)
REDUCED = register_code("reduced", None, write_reduced, read_reduced)
register_code("match", re.Match, write_match, read_match, mutable=False)


@once_per_class
def codec_for(kind: type) -> Codec | None:
    library = library_of(kind)
    if library in PROCESS_LIBRARIES:
        return None
    if not has_plain_fields(kind) or kind in copyreg.dispatch_table:
        return REDUCED
    if library in FIELDS_ONLY_LIBRARIES:
        return OBJECT
    return REDUCED if overrides(kind, *REDUCERS, "__getstate__", "__setstate__") else OBJECT


def find_codec(_: HeldCode, value: object) -> Codec | None:
    return codec_for(type(value))


FALLBACKS.append(find_codec)
