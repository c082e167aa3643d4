"""The built-in containers, and those of collections."""

import collections
import gc
import reprlib
import types
from typing import Any

from mayfly._notebook.codec import Node, Reader, Writer, register, register_fields


def write_items(writer: Writer, container: Any) -> list[Node]:
    """Writes a list of the items, or one of the keys and one of the values."""
    writer.made(container)
    if not isinstance(container, dict):
        return [write_sequence(writer, container)]
    # A subclass's own methods may give something other than what it holds.
    base: Any = collections.OrderedDict if isinstance(container, collections.OrderedDict) else dict
    keys = list(base.keys(container))
    return [
        writer.many(keys),
        writer.many(base.values(container), lambda index: f"[{reprlib.repr(keys[index])}]"),
    ]


def write_sequence(writer: Writer, container: Any) -> list[Node]:
    if isinstance(container, (set, frozenset)):
        return writer.many(container)
    items = list.__iter__(container) if isinstance(container, list) else container
    return writer.many(items, "[{}]".format)


def fill(
    reader: Reader, container: Any, items: list[Node], values: list[Node] | None = None
) -> Any:
    """Fills a container with the built-in's own methods, whatever a subclass has made of them."""
    contents = reader.many(items)
    if isinstance(container, dict):
        is_ordered = isinstance(container, collections.OrderedDict)
        base = collections.OrderedDict if is_ordered else dict
        for key, value in zip(contents, reader.many(values or []), strict=True):
            base.__setitem__(container, key, value)
    elif isinstance(container, set):
        set.update(container, contents)
    elif isinstance(container, list):
        list.extend(container, contents)
    else:
        collections.deque.extend(container, contents)
    return container


def register_mutable(kind: type) -> None:
    def read(reader: Reader, *nodes: list[Node]) -> Any:
        return fill(reader, reader.made(kind()), *nodes)

    register(kind.__name__, kind, write_items, read)


def register_immutable(kind: type) -> None:
    def write(writer: Writer, container: Any) -> list[Node]:
        return [write_sequence(writer, container)]

    def read(reader: Reader, nodes: list[Node]) -> Any:
        return kind(reader.many(nodes))

    register(kind.__name__, kind, write, read, mutable=False)


def write_deque(writer: Writer, deque: collections.deque[Any]) -> list[Node]:
    return [deque.maxlen, *write_items(writer, deque)]


def read_deque(reader: Reader, maxlen: int | None, nodes: list[Node]) -> Any:
    return fill(reader, reader.made(collections.deque(maxlen=maxlen)), nodes)


def write_defaultdict(writer: Writer, mapping: collections.defaultdict[Any, Any]) -> list[Node]:
    writer.made(mapping)
    return [writer.write(mapping.default_factory), *write_items(writer, mapping)]


def read_defaultdict(reader: Reader, factory: Node, *nodes: list[Node]) -> Any:
    mapping: collections.defaultdict[Any, Any] = reader.made(collections.defaultdict())
    mapping.default_factory = reader.read(factory)
    return fill(reader, mapping, *nodes)


def viewed(view: object) -> list[Any]:
    """Returns the mapping behind a view, which no attribute gives."""
    return gc.get_referents(view)


def register_view(base: Any, method: str) -> None:
    kind = type(getattr(base(), method)())
    register_fields(kind.__name__, kind, viewed, getattr(base, method))


for mapping_type in (dict, collections.OrderedDict):
    for view_name in ("keys", "values", "items"):
        register_view(mapping_type, view_name)
register_fields("mappingproxy", types.MappingProxyType, viewed, types.MappingProxyType)
for each in (list, set, dict, collections.OrderedDict, collections.Counter):
    register_mutable(each)
register_immutable(tuple)
register_immutable(frozenset)
register("deque", collections.deque, write_deque, read_deque)
register("defaultdict", collections.defaultdict, write_defaultdict, read_defaultdict)
register_fields(
    "ChainMap", collections.ChainMap, lambda v: v.maps, collections.ChainMap, mutable=True
)
