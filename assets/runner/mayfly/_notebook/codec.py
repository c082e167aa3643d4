"""Writes values as inert JSON, and rebuilds them from JSON that may be forged.

A scalar is written as itself. Anything else is a list of a tag and that kind's fields, or
["@", n] for the nth such thing met before. Rebuilding calls only the functions registered here.
The data can name nothing else, apart from the definitions that the host has screened. What does
more than rebuild data is registered with register_code, and is read only in a group that has such
a definition, which the host then treats as code.
"""

import functools
import importlib
import json
import math
import types
from collections.abc import Callable, Container, Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mayfly._notebook.held_code import HeldCode

SCALARS = {type(None), bool, int, float, str}

# A buffer up to this size is written in the text, and a larger one as a part of its own.
MAX_INLINE_BUFFER = 16 << 10
MAX_INLINE_TEXT = 64 << 10

# These are the modules here that register each library's types. They are imported on demand.
LIBRARY_CODECS = {
    "docx": "codec_lxml",
    "lxml": "codec_lxml",
    "matplotlib": "codec_matplotlib",
    "numpy": "codec_numpy",
    "openpyxl": "codec_openpyxl",
    "pandas": "codec_pandas",
    "patsy": "codec_numpy",
    "plotly": "codec_plotly",
    "pptx": "codec_lxml",
    "pytz": "codec_zones",
    "scipy": "codec_models",
    "sklearn": "codec_models",
    "sqlite3": "codec_sqlite",
    "statsmodels": "codec_models",
}

# The objects of these libraries take their own copies of the data that they hold. Otherwise a frame
# would be in one group with every model that was fitted to it, and could not be loaded alone.
COPYING_LIBRARIES = set("matplotlib patsy plotly scipy seaborn sklearn statsmodels".split())
COPIED_TAGS = ("list", "dict", "set", "OrderedDict", "numpy.", "pandas.", "scipy.sparse")

# Each object of a library's takes some tens of microseconds to write, on the step's own clock.
MAX_OBJECTS = 100_000

Node = Any  # This is a value as JSON has it.
Test = Callable[[Any], bool]
Writing = Callable[["Writer", Any], list[Node]]
Reading = Callable[..., Any]
Codec = tuple[str, Writing]
Label = Callable[[int], str]  # This says how code gets at a container's nth item, such as "[2]".

WRITERS: dict[type, Codec] = {}  # These are found by a value's exact type.
FAMILIES: list[tuple[Test, str, Writing]] = []  # These are tried in order, after those.
FAMILY_OF: dict[type, Codec | None] = {}  # This remembers the result.
FALLBACKS: list[Callable[["HeldCode", Any], Codec | None]] = []  # These come last, and need code.
OWNERS: list[Callable[[Any], Any]] = []  # Each may give an object that must be written first.
READERS: dict[str, Reading] = {
    "definition": lambda reader, name: reader.reference(name),
    "after": lambda reader, owner, value: reader.many([owner, value])[1],
}
IMMUTABLE_TAGS = {"definition"}  # Variables that share such a value need not be in one group.
CODE_TAGS: set[str] = set()

# The family of one of these depends on the value, and not just on its type.
NAMED_TYPES = (type, types.FunctionType, types.ModuleType)


class NotDataError(Exception):
    """Says why a value cannot be carried."""


class TooManyError(NotDataError):
    """Says that a variable as a whole is too much to carry, though none of its parts is."""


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


def register_code(
    tag: str, kinds: type | Test | None, write: Writing, read: Reading, *, mutable: bool = True
) -> Codec:
    """Is register for a kind whose reading does more than rebuild data.

    With no kinds, the caller must use the result in a fallback.
    """
    CODE_TAGS.add(tag)
    if kinds is not None:
        register(tag, kinds, write, read)
    READERS[tag] = read
    if not mutable:
        IMMUTABLE_TAGS.add(tag)
    return tag, write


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


def once_per_class[T](function: Callable[[type], T]) -> Callable[[type], T]:
    return functools.cache(function)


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


def family_of(value: object) -> Codec | None:
    kind = type(value)
    if kind in FAMILY_OF:
        return FAMILY_OF[kind]
    load_codec(library_of(value))
    found = WRITERS.get(kind)
    if found is None:
        found = next(((tag, write) for belongs, tag, write in FAMILIES if belongs(value)), None)
    if not isinstance(value, NAMED_TYPES):
        FAMILY_OF[kind] = found
    return found


def not_data(value: object) -> NotDataError:
    article = "the class" if isinstance(value, type) else "a"
    return NotDataError(f"{article} {describe(value)} is not data")


def unlabelled(_: int) -> str:
    return "[…]"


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
    """Writes one group's values. definitions has the names of the carried ones, by id.

    With no code, it writes only what is inert.
    """

    def __init__(
        self, store: Store, definitions: dict[int, str], code: "HeldCode | None" = None
    ) -> None:
        self.store = store
        self.definitions = definitions
        self.code = code
        self.seen: dict[int, tuple[int, object]] = {}  # Holding a value keeps its id its own.
        self.abandoned: list[object] = []  # These are held for the same reason.
        self.count = 0  # This is the number that the next value gets.
        self.unfinished: dict[int, str] = {}  # These are tags, by id.
        self.layouts: dict[tuple[str, ...], tuple[str, ...]] = {}
        self.objects_left = MAX_OBJECTS

        # The caller may set these.
        self.leaves_gaps = False  # An item that cannot be carried does not fail its container.
        self.max_count = math.inf
        self.held: Container[int] = ()  # These objects are only noted, which spoils the document.

        self.copying = False  # It is within an object of one of COPYING_LIBRARIES.
        self.copied: set[int] = set()

        # These say what the values written so far refer to.
        self.shared: set[int] = set()  # These are the ids of the mutable objects.
        self.parts: set[str] = set()
        self.needs: set[str] = set()  # These are libraries.
        self.uses: set[str] = set()  # These are definitions.
        self.gaps: list[list[str]] = []  # These are the nodes that stand for what was left out.
        self.caveats: dict[str, str] = {}  # These say what a value that is carried has lost.

    def write(self, value: Any) -> Node:
        if type(value) in SCALARS:
            return value
        identity = id(value)
        if identity in self.seen:
            return self.write_again(value)
        if self.count > self.max_count:
            raise TooManyError("it is made of too many objects")

        tag, write = self.find(value)
        if tag not in IMMUTABLE_TAGS:
            is_copy = self.copying and tag.startswith(COPIED_TAGS)
            (self.copied if is_copy else self.shared).add(identity)
            if identity in self.held and not is_copy:
                return None
        if tag in CODE_TAGS and (owner := self.unwritten_owner(value)) is not None:
            self.count += 1
            return ["after", self.write(owner), self.write(value)]
        if "." in tag:
            self.needs.add(tag.partition(".")[0])

        self.seen[identity] = self.count, value
        self.count += 1
        self.unfinished[identity] = tag
        try:
            node = [tag, *write(self, value)]
        finally:
            self.unfinished.pop(identity, None)
        if tag in CODE_TAGS and not self.uses:
            self.refer_to(object)  # Any definition has the host treat the group as code.
        return node

    def unwritten_owner(self, value: object) -> object:
        for find_owner in OWNERS:
            owner = find_owner(value)
            if owner is not None and id(owner) not in self.seen and id(owner) not in self.held:
                return owner
        return None

    def write_again(self, value: Any) -> Node:
        identity = id(value)
        if identity not in self.unfinished:
            if identity in self.copied and not self.copying:
                self.shared.add(identity)
            number, _ = self.seen[identity]
            return ["@", number]
        if self.unfinished[identity] not in IMMUTABLE_TAGS:
            raise NotDataError(f"it has a {describe(value)} that contains itself")

        # The cycle runs through something mutable, at which a second copy of this will stop.
        tag, write = self.find(value)
        self.count += 1
        return [tag, *write(self, value)]

    def find(self, value: object) -> Codec:
        found = WRITERS.get(type(value))
        if found is None and id(value) in self.definitions:
            return "definition", lambda writer, definition: [writer.use(definition)]
        found = found or family_of(value)
        if self.code is None:
            if found is None or found[0] in CODE_TAGS:
                raise not_data(value)
            return found
        for fallback in FALLBACKS:
            found = found or fallback(self.code, value)
        if found is None:
            raise not_data(value)
        return found

    def refer_to(self, member: object) -> str:
        """Returns the name of a definition that gives a module, or one of a module's members."""
        if id(member) in self.definitions or self.code is None:
            return self.use(member)
        name, library = self.code.for_member(member)
        self.uses.add(name)
        self.needs.add(library)
        return name

    def within(self, owner: object, write: Callable[[], list[Node]]) -> list[Node]:
        """Writes what a library's object holds. That is of no use unless it is all there."""
        self.objects_left -= 1
        if self.objects_left < 0:
            raise TooManyError("it is made of too many objects: write it to a file")
        before = self.leaves_gaps, self.copying
        self.leaves_gaps = False
        self.copying = self.copying or library_of(owner) in COPYING_LIBRARIES
        try:
            return write()
        finally:
            self.leaves_gaps, self.copying = before

    def layout(self, names: Iterable[str]) -> Node:
        """Writes the names of an object's fields, which others of its class will repeat."""
        key = tuple(names)
        return self.write(self.layouts.setdefault(key, key))

    def use(self, definition: object) -> str:
        """Returns the name of a function or a class of the code's, which must be carried."""
        name = self.definitions.get(id(definition))
        if name is None:
            raise NotDataError(f"its class, {describe(definition)}, is not carried")
        self.uses.add(name)
        return name

    def made(self, value: object) -> None:
        """Says that the reader will have made the value by now, so that it may contain itself."""
        self.unfinished.pop(id(value), None)

    def many(self, values: Iterable[Any], label: Label = unlabelled) -> list[Node]:
        items = list(values)
        if are_scalars(items):
            return items
        if not self.leaves_gaps:
            return [item if type(item) in SCALARS else self.write(item) for item in items]

        for index, item in enumerate(items):
            if type(item) in SCALARS:
                continue
            gaps = len(self.gaps)
            items[index] = self.write_or_leave(item)
            for gap in self.gaps[gaps:]:
                gap[1] = label(index) + gap[1]
        return items

    def write_or_leave(self, value: Any) -> Node:
        count, seen, gaps = self.count, len(self.seen), len(self.gaps)
        try:
            return self.write(value)
        except (MemoryError, RecursionError, TooManyError):
            raise
        except Exception as error:
            gap = ["gap", "", reason_for(error)]

        # The reader will not meet what was written on the way, so it must not be referred to.
        while len(self.seen) > seen:
            self.abandoned.append(self.seen.popitem())
        self.count = count + 1
        self.gaps[gaps:] = [gap]
        return gap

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

        # The caller sets this to the code's globals, if the host treats the group as code.
        self.scope: dict[str, Any] | None = None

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
        if tag in CODE_TAGS and self.scope is None:
            raise NotDataError("it claims to be only data, but is not")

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
        return list(nodes) if are_scalars(nodes) else [self.read(node) for node in nodes]

    def buffer(self, node: Node) -> bytearray:
        if isinstance(node, str):
            return bytearray.fromhex(node)
        return self.store.get(node["part"])
