"""Writes values as inert JSON, and rebuilds them from JSON that may be forged.

A scalar is written as itself. Anything else is a list of a tag and that kind's fields, or
["@", n] for the nth such thing met before. Rebuilding calls only the functions registered here.
The data can name nothing else, apart from the definitions that the host has screened.
"""

import importlib
import json
from collections.abc import Callable, Iterable
from typing import Any

SCALARS = {type(None), bool, int, float, str}

# A buffer up to this size is written in the text, and a larger one as a part of its own.
MAX_INLINE_BUFFER = 16 << 10
MAX_INLINE_TEXT = 64 << 10

# These are the modules here that register each library's types. They are imported on demand.
LIBRARY_CODECS = {
    "numpy": "codec_numpy",
    "pandas": "codec_pandas",
    "pytz": "codec_zones",
    "scipy": "codec_models",
    "sklearn": "codec_models",
    "statsmodels": "codec_models",
}

Node = Any  # This is a value as JSON has it.
Test = Callable[[Any], bool]
Writing = Callable[["Writer", Any], list[Node]]
Reading = Callable[..., Any]

WRITERS: dict[type, tuple[str, Writing]] = {}  # These are found by a value's exact type.
FAMILIES: list[tuple[Test, str, Writing]] = []  # These are tried in order, after those.
READERS: dict[str, Reading] = {"definition": lambda reader, name: reader.reference(name)}
IMMUTABLE_TAGS = {"definition"}  # Variables that share such a value need not be in one group.


class NotDataError(Exception):
    """Says why a value cannot be carried."""


def reason_for(error: BaseException) -> str:
    """Words an error as the reason why something is left behind."""
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    if isinstance(error, NotDataError):
        return str(error)
    try:
        return f"{type(error).__name__}: {error}"
    except Exception:  # The code's own exception may have a broken __str__.
        return type(error).__name__


def register(
    tag: str, kinds: type | Test, write: Writing, read: Reading, *, mutable: bool = True
) -> None:
    """Adds a type, or each value that passes a test.

    If reading the value imports a library, its tag must be "library.name".
    """
    if isinstance(kinds, type):
        WRITERS[kinds] = tag, write
    else:
        FAMILIES.append((kinds, tag, write))
    READERS[tag] = read
    if not mutable:
        IMMUTABLE_TAGS.add(tag)


def register_fields(
    tag: str,
    kinds: type | Test,
    fields: Callable[[Any], Iterable[Any]],
    make: Callable[..., Any],
    *,
    mutable: bool = False,
) -> None:
    """Adds a kind that is made in one call from its fields, and so cannot contain itself."""

    def write(writer: Writer, value: Any) -> list[Node]:
        return [writer.write(field) for field in fields(value)]

    def read(reader: Reader, *nodes: Node) -> Any:
        return make(*map(reader.read, nodes))

    register(tag, kinds, write, read, mutable=mutable)


def load_codec(library: str) -> None:
    if library in LIBRARY_CODECS:
        importlib.import_module("." + LIBRARY_CODECS[library], __package__)


def class_of(value: object) -> type:
    """Returns the value itself if it is a class."""
    return value if isinstance(value, type) else type(value)


def library_of(value: object) -> str:
    return str(class_of(value).__module__).partition(".")[0]


def describe(value: object) -> str:
    """Returns a short name of the value's class, such as "list" or "pandas.DataFrame"."""
    library = library_of(value)
    name = class_of(value).__name__
    return name if library in ("builtins", "__main__") else f"{library}.{name}"


def are_scalars(values: list[Any]) -> bool:
    return set(map(type, values)) <= SCALARS


class Store:
    """Where large buffers go. A step uses parts.Parts, which sends them to the host."""

    def __init__(self) -> None:
        self.fetched: list[str] = []  # These are the names that get was called with, in order.

        # A codec may note here what it has read, so that it can write it again quickly.
        self.notes: dict[Any, Any] = {}

    def put(self, data: bytes | memoryview) -> str:
        """Stores a buffer, and returns its name."""
        raise NotImplementedError

    def get(self, name: str) -> bytearray:
        raise NotImplementedError

    def load_document(self, text: str) -> Any:
        """Parses what Writer.finish returned."""
        document = json.loads(text)
        if isinstance(document, dict):
            return json.loads(self.get(document["part"]))
        return document


class Writer:
    """Writes one group's values. definitions has the names of the carried ones, by id."""

    def __init__(self, store: Store, definitions: dict[int, str]) -> None:
        self.store = store
        self.definitions = definitions
        self.seen: dict[int, tuple[int, object]] = {}  # Holding a value keeps its id its own.
        self.unfinished: set[int] = set()

        # These say what the values written so far refer to.
        self.shared: set[int] = set()  # These are the ids of the mutable objects.
        self.parts: set[str] = set()
        self.needs: set[str] = set()  # These are libraries.
        self.uses: set[str] = set()  # These are definitions.

    def write(self, value: Any) -> Node:
        if type(value) in SCALARS:
            return value
        identity = id(value)
        if identity in self.unfinished:
            raise NotDataError(f"it has a {describe(value)} that contains itself")
        if identity in self.seen:
            number, _ = self.seen[identity]
            return ["@", number]

        tag, write = self.find(value)
        self.seen[identity] = len(self.seen), value
        self.unfinished.add(identity)
        node = [tag, *write(self, value)]
        self.unfinished.discard(identity)

        if tag not in IMMUTABLE_TAGS:
            self.shared.add(identity)
        if "." in tag:
            self.needs.add(tag.partition(".")[0])
        return node

    def find(self, value: object) -> tuple[str, Writing]:
        kind = type(value)
        if kind not in WRITERS:
            load_codec(library_of(value))
        if kind in WRITERS:
            return WRITERS[kind]
        if id(value) in self.definitions:
            return "definition", lambda writer, definition: [writer.use(definition)]
        for belongs, tag, write in FAMILIES:
            if belongs(value):
                return tag, write
        article = "the class" if kind is type else "a"
        raise NotDataError(f"{article} {describe(value)} is not data")

    def use(self, definition: object) -> str:
        """Returns the name of a function or a class of the code's, which must be carried."""
        name = self.definitions.get(id(definition))
        if name is None:
            raise NotDataError(f"its class, {describe(definition)}, is not carried")
        self.uses.add(name)
        return name

    def made(self, value: object) -> None:
        """Says that the reader will have made the value by now, so that it may contain itself."""
        self.unfinished.discard(id(value))

    def many(self, values: Iterable[Any]) -> list[Node]:
        items = list(values)
        return items if are_scalars(items) else list(map(self.write, items))

    def buffer(self, data: bytes | memoryview) -> Node:
        if len(data) <= MAX_INLINE_BUFFER:
            return data.hex()
        name = self.store.put(data)
        self.parts.add(name)
        return {"part": name}

    def finish(self, document: list[Node]) -> str:
        """Returns the document as JSON, or a reference to a part that has it."""
        text = json.dumps(document, separators=(",", ":"), check_circular=False)
        if len(text) <= MAX_INLINE_TEXT:
            return text
        return json.dumps(self.buffer(text.encode()))


class Reader:
    """Reads one group's values, in the order in which they were written.

    definition returns the class of an instance, by name. reference returns a function or a class
    that is itself a value, and is the same unless the caller replaces it.
    """

    def __init__(self, store: Store, definition: Callable[[str], Any]) -> None:
        self.store = store
        self.definition = definition
        self.reference = definition

        # Each value has a box, which is a list that stays empty until the value is made.
        self.boxes: list[list[Any]] = []
        self.current_box: list[Any] = []

    def read(self, node: Node) -> Any:
        if type(node) in SCALARS:
            return node
        tag, *fields = node
        if tag == "@":
            return self.boxes[fields[0]][0]
        if tag not in READERS:
            load_codec(tag.partition(".")[0])

        outer_box = self.current_box
        box: list[Any] = []
        self.boxes.append(box)
        self.current_box = box
        value = READERS[tag](self, *fields)
        box[:] = [value]
        self.current_box = outer_box
        return value

    def made[T](self, value: T) -> T:
        """Lets the contents of the value that is being read refer to it."""
        self.current_box[:] = [value]
        return value

    def many(self, nodes: list[Node]) -> list[Any]:
        return list(nodes) if are_scalars(nodes) else list(map(self.read, nodes))

    def buffer(self, node: Node) -> bytearray:
        if isinstance(node, str):
            return bytearray.fromhex(node)
        return self.store.get(node["part"])
