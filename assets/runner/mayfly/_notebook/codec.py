"""Writes values as inert JSON, and rebuilds them from JSON that may be forged.

A scalar is itself. Anything else is a list of a tag and that kind's fields, or ["@", n]
for the nth such thing met before. Rebuilding calls only the functions registered here:
the data can name nothing else, apart from the definitions that the host has screened.
"""

import importlib
import json
from collections.abc import Callable
from typing import Any

SCALARS = {type(None), bool, int, float, str}
INLINE = 16 << 10  # bytes that are not worth a part of their own

# The modules here that know each library's types.
LIBRARIES = {"numpy": "codec_numpy", "pandas": "codec_pandas", "pytz": "codec_zones"}
LIBRARIES |= dict.fromkeys(("scipy", "sklearn", "statsmodels"), "codec_models")

Node = Any
Writing = Callable[["Writer", Any], list[Node]]
Reading = Callable[..., Any]

WRITERS: dict[type, tuple[str, Writing]] = {}
FAMILIES: list[tuple[Callable[[Any], bool], str, Writing]] = []
READERS: dict[str, Reading] = {}
UNSHARED: set[str] = set()  # tags of values that never change, so that sharing one ties nothing


class NotDataError(Exception):
    """Says why a value cannot be carried."""


def register(
    tag: str,
    kinds: type | Callable[[Any], bool],
    write: Writing,
    read: Reading,
    fixed: bool = False,
) -> None:
    """Adds a type, or each value that passes a test. A tag is "library.name" if it needs one."""
    if isinstance(kinds, type):
        WRITERS[kinds] = tag, write
    else:
        FAMILIES.append((kinds, tag, write))
    READERS[tag] = read
    if fixed:
        UNSHARED.add(tag)


def simple(
    tag: str,
    kinds: type | Callable[[Any], bool],
    fields: Callable[[Any], Any],
    make: Callable[..., Any],
    fixed: bool = True,
) -> None:
    """Adds a kind that is made at once from its fields."""
    register(
        tag,
        kinds,
        lambda w, value: [w.write(field) for field in fields(value)],
        lambda r, *nodes: make(*map(r.read, nodes)),
        fixed,
    )


def learn(library: str) -> None:
    if library in LIBRARIES:
        importlib.import_module("." + LIBRARIES[library], __package__)


def describe(value: object) -> str:
    kind = value if isinstance(value, type) else type(value)
    library = str(kind.__module__).partition(".")[0]
    return kind.__name__ if library in ("builtins", "__main__") else f"{library}.{kind.__name__}"


class Store:
    """Where big buffers go. The notebook provides the real one."""

    def put(self, data: bytes | memoryview) -> str:
        raise NotImplementedError

    def get(self, name: str) -> bytearray:
        raise NotImplementedError

    # What a library's module has noted of its arrays as they were read, to write them quickly.
    known: dict[Any, Any]
    fetched: list[str]


class Writer:
    def __init__(self, store: Store, definitions: dict[int, str]) -> None:
        self.store, self.definitions = store, definitions
        self.seen: dict[int, tuple[int, object]] = {}  # holding each value keeps its id its own
        self.unfinished: set[int] = set()
        self.shared: set[int] = set()
        self.parts: set[str] = set()
        self.needs: set[str] = set()
        self.uses: set[str] = set()

    def write(self, value: Any) -> Node:
        if type(value) in SCALARS:
            return value
        if id(value) in self.unfinished:
            raise NotDataError(f"it has a {describe(value)} that contains itself")
        if id(value) in self.seen:
            return ["@", self.seen[id(value)][0]]
        tag, write = self.find(value)
        self.seen[id(value)] = len(self.seen), value
        self.unfinished.add(id(value))
        node = [tag, *write(self, value)]
        self.unfinished.discard(id(value))
        if tag not in UNSHARED:
            self.shared.add(id(value))
        if "." in tag:
            self.needs.add(tag.partition(".")[0])
        return node

    def find(self, value: object) -> tuple[str, Writing]:
        kind = type(value)
        if kind not in WRITERS:
            learn(str((value if isinstance(value, type) else kind).__module__).partition(".")[0])
        if kind in WRITERS:
            return WRITERS[kind]
        if id(value) in self.definitions:
            return "definition", lambda w, v: [w.use(v)]
        for belongs, tag, write in FAMILIES:
            if belongs(value):
                return tag, write
        raise NotDataError(f"{'the class' if kind is type else 'a'} {describe(value)} is not data")

    def use(self, definition: object) -> str:
        if id(definition) not in self.definitions:
            raise NotDataError(f"its class, {describe(definition)}, is not carried")
        self.uses.add(self.definitions[id(definition)])
        return self.definitions[id(definition)]

    def made(self, value: object) -> None:
        """Says that the reader will have made the value by now, so that it may contain itself."""
        self.unfinished.discard(id(value))

    def many(self, values: Any) -> list[Node]:
        values = list(values)
        return values if set(map(type, values)) <= SCALARS else [*map(self.write, values)]

    def buffer(self, data: bytes | memoryview) -> Node:
        if len(data) <= INLINE:
            return data.hex()
        self.parts.add(name := self.store.put(data))
        return {"part": name}

    def finish(self, document: object) -> str:
        text = json.dumps(document, separators=(",", ":"), check_circular=False)
        return text if len(text) <= 4 * INLINE else json.dumps(self.buffer(text.encode()))


class Reader:
    def __init__(self, store: Store, definition: Callable[[str], Any]) -> None:
        self.store, self.definition = store, definition
        self.seen: list[list[Any]] = []  # each is empty until its value is made
        self.current: list[Any] = []

    def start(self, text: str) -> Any:
        document = json.loads(text)
        return json.loads(self.buffer(document)) if isinstance(document, dict) else document

    def read(self, node: Node) -> Any:
        if type(node) in SCALARS:
            return node
        tag, *fields = node
        if tag == "@":
            return self.seen[fields[0]][0]
        if tag not in READERS:
            learn(tag.partition(".")[0])
        outer = self.current
        place: list[Any] = []
        self.seen.append(place)
        self.current = place
        place[:] = [READERS[tag](self, *fields)]
        self.current = outer
        return place[0]

    def made[T](self, value: T) -> T:
        self.current[:] = [value]
        return value

    def many(self, nodes: list[Node]) -> list[Any]:
        return list(nodes) if set(map(type, nodes)) <= SCALARS else [*map(self.read, nodes)]

    def buffer(self, node: Node) -> bytearray:
        return bytearray.fromhex(node) if isinstance(node, str) else self.store.get(node["part"])


READERS["definition"] = lambda r, name: r.definition(name)
UNSHARED.add("definition")
