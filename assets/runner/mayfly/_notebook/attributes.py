"""Carries what a function or a class holds besides its source.

Running a definition's source again does not give the object that a step left. Defaults and class
attributes are worked out anew, and the code may have changed them, or a decorator's closure.

So capture walks all that the object holds. What is data goes into the snapshot's values, to be put
back in the new object. All else is described in the snapshot's shape. apply puts the values back,
and fails unless the rest of the new object has that same shape.
"""

import dataclasses
import os
import sys
import types
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

from mayfly._notebook import namespaces
from mayfly._notebook.codec import SCALARS, NotDataError, Store, Writer, describe
from mayfly._notebook.codec_instances import base_of, is_own, slots_of
from mayfly._notebook.definitions import is_notebook_code
from mayfly._notebook.held_code import HeldCode
from mayfly._notebook.imports import has_member
from mayfly._notebook.namespaces import Namespace
from mayfly._notebook.side_effects import StandIn

ROOT = ""  # This is the path of the function or the class itself.

# The objects of these modules hold nothing that a later step could miss.
STATELESS_MODULES = {"_abc", "_struct", "_thread", "dataclasses", "logging", "typing"}
STATELESS_TYPES = (object, types.GenericAlias, types.UnionType, type(NotImplemented))
CONTAINER_TYPES = (list, tuple, dict, types.MappingProxyType)


@dataclasses.dataclass
class Snapshot:
    values: dict[str, dict[str, Any]]  # These are by the path of their namespace, and then by key.
    shape: dict[str, str]  # This describes each other object, by path.

    # These are not stored. They say what the shape depends on.
    definitions: set[str] = dataclasses.field(default_factory=set)
    code: list[types.CodeType] = dataclasses.field(default_factory=list)


class Inspection(NamedTuple):
    description: str
    namespaces: list[Namespace]
    # A library made the object, so anything unknown in it is taken to be the library's machinery.
    from_library: bool = False


class Foreign(NamedTuple):
    """Lets a snapshot's values be more than data: the lambdas and objects that it was given."""

    code: HeldCode
    is_owned: Callable[[types.CodeType], object]  # Some carried definition has this in its source.


class Checksums(Store):
    """Stands in for the host while a value is only tried, or described."""

    def put(self, data: bytes | memoryview) -> str:
        return str(zlib.crc32(data))


class Walk:
    """What capturing and applying have in common. definitions has the carried names, by id."""

    def __init__(self, definitions: dict[int, str]) -> None:
        self.definitions = definitions
        self.seen: dict[int, tuple[str, object]] = {}  # Holding an object keeps its id its own.
        self.used: set[str] = set()

    def encode(self, value: Any, code: HeldCode | None = None) -> tuple[Writer, str] | None:
        """Returns None if the value is not data."""
        writer = Writer(Checksums(), self.definitions, code)
        try:
            return writer, writer.finish([writer.write(value)])
        except MemoryError:
            raise
        except Exception:
            return None

    def inspect(self, value: Any, path: str, in_library: bool) -> Inspection:
        """Describes an object that is not put back as data, and says what to look at in it."""
        if isinstance(value, StandIn):
            value = value.original
        if id(value) in self.seen:
            return Inspection("the same as " + self.seen[id(value)][0], [])

        encoded = self.encode(value) if path != ROOT else None
        if encoded is not None:
            writer, text = encoded
            # Mutable data would come back as a copy that other variables do not share.
            if writer.shared and not isinstance(value, type) and not in_library:
                raise NotDataError(f"it holds a {describe(value)} that cannot be put back")
            self.used |= writer.uses
            return Inspection(text, [])

        if is_part_of_library(value):
            return Inspection(f"a library's {getattr(value, '__name__', describe(value))}", [])
        self.seen[id(value)] = path, value
        return inspect_object(value, in_library)


def is_part_of_library(value: Any) -> bool:
    """Is true of what every step finds as it is, so that running a definition does not make it."""
    if isinstance(value, type):
        return value.__module__ != "__main__"
    if isinstance(value, types.ModuleType):
        return True
    if any(value is known for known in (sys.stdin, sys.stdout, sys.stderr, os.environ)):
        return True
    if isinstance(value, types.FunctionType) and not is_made_anew(value.__code__):
        return True

    # A bound method, such as random.random, may belong to the module of its object.
    name = getattr(value, "__name__", None)
    owner = type(getattr(value, "__self__", None))
    modules = (str(getattr(value, "__module__", "")), owner.__module__)
    return isinstance(name, str) and any(has_member(module, name, value) for module in modules)


def is_made_anew(code: types.CodeType) -> bool:
    """Is true of the notebook's code, of closures, and of methods that a library generates."""
    return (
        is_notebook_code(code) or "<locals>" in code.co_qualname or code.co_filename == "<string>"
    )


def inspect_object(value: Any, in_library: bool) -> Inspection:
    kind = type(value)
    if isinstance(value, types.FunctionType):
        defaults = len(value.__defaults__ or ())
        keywords = sorted(value.__kwdefaults__ or ())
        description = f"the function {value.__code__.co_qualname} {defaults} {keywords}"
        from_library = not is_notebook_code(value.__code__)
        return Inspection(description, namespaces.of_function(value), from_library)
    if isinstance(value, type):
        return Inspection(f"the class {value.__qualname__}", namespaces.of_class(value))
    if kind in namespaces.WRAPPER_FIELDS:
        return Inspection(f"a {kind.__name__}", namespaces.of_wrapper(value), in_library)
    if kind in CONTAINER_TYPES:
        keys = len(value) if isinstance(value, (list, tuple)) else list(value)
        return Inspection(
            f"a {kind.__name__} of {keys}", namespaces.of_container(value), in_library
        )
    if is_own(value) and keeps_all_in_dict(kind):
        return Inspection("an instance", namespaces.of_instance(value))

    description = f"a {kind.__name__}"
    if kind in STATELESS_TYPES or kind.__module__.partition(".")[0] in STATELESS_MODULES:
        return Inspection(description, [])
    if not is_own(value) and (callable(value) or hasattr(kind, "__get__")):
        return Inspection(description, namespaces.of_library_object(value), from_library=True)
    if in_library:
        return Inspection(description, [])
    raise NotDataError(f"it holds a {describe(value)}, which is not data")


def keeps_all_in_dict(kind: type) -> bool:
    return base_of(kind) is object and not slots_of(kind) and kind.__dictoffset__ != 0


class Capture(Walk):
    def __init__(self, definitions: dict[int, str], foreign: Foreign | None) -> None:
        super().__init__(definitions)
        self.foreign = foreign
        self.snapshot = Snapshot(values={}, shape={}, definitions=self.used)

    def visit(self, value: Any, path: str, in_library: bool) -> None:
        found = self.inspect(value, path, in_library)
        self.snapshot.shape[path] = found.description
        if isinstance(value, types.FunctionType) and found.namespaces and not found.from_library:
            self.snapshot.code.append(value.__code__)

        for namespace in found.namespaces:
            prefix = f"{path}/{namespace.label}"
            for key, item in namespace.items.items():
                if namespace.put and (self.is_data(item) or self.is_foreign(item, found)):
                    self.snapshot.values.setdefault(prefix, {})[key] = item
                else:
                    self.visit(item, f"{prefix}/{key}", found.from_library)

    def is_data(self, value: Any) -> bool:
        if type(value) in SCALARS:
            return True
        return id(value) not in self.seen and self.encode(value) is not None

    def is_foreign(self, value: Any, holder: Inspection) -> bool:
        """Is true of what can be put back as a value, and is not one of the source's own parts."""
        if self.foreign is None or holder.from_library or id(value) in self.seen:
            return False
        if isinstance(value, types.FunctionType):
            code = value.__code__
            is_own_part = (
                self.foreign.is_owned(code) if is_notebook_code(code) else is_made_anew(code)
            )
        else:
            is_own_part = hasattr(type(value), "__get__") and not isinstance(
                value, types.MethodType
            )
        return not is_own_part and self.encode(value, self.foreign.code) is not None


class Application(Walk):
    def __init__(self, definitions: dict[int, str], snapshot: Snapshot) -> None:
        super().__init__(definitions)
        self.snapshot = snapshot
        self.unvisited = set(snapshot.shape)

    def visit(self, value: Any, path: str, in_library: bool) -> None:
        found = self.inspect(value, path, in_library)
        if found.description != self.snapshot.shape.get(path):
            raise changed(path)
        self.unvisited.discard(path)
        for namespace in found.namespaces:
            self.fill(namespace, f"{path}/{namespace.label}", found.from_library)

    def fill(self, namespace: Namespace, prefix: str, in_library: bool) -> None:
        values = self.snapshot.values.get(prefix, {})
        for key, value in values.items():
            if namespace.put is None:
                raise changed(f"{prefix}/{key}")
            namespace.put(key, value)

        for key, item in namespace.items.items():
            path = f"{prefix}/{key}"
            if key in values:
                continue
            if path in self.snapshot.shape or namespace.remove is None:
                self.visit(item, path, in_library)
            else:
                namespace.remove(key)  # The code had deleted it.


def changed(path: str) -> NotDataError:
    """Names the outermost attribute on the path, if there is one."""
    parts = path.split("/")
    is_attribute = len(parts) > 2 and parts[1] == "attributes" and parts[2] != "__wrapped__"
    what = f"its attribute {parts[2]}" if is_attribute else "it"
    return NotDataError(f"{what} has changed in a way that its source does not show")


def capture(value: Any, definitions: dict[int, str], foreign: Foreign | None) -> Snapshot:
    """Raises NotDataError if the function or the class holds something that cannot come back."""
    walk = Capture(definitions, foreign)
    walk.visit(value, ROOT, in_library=False)
    return walk.snapshot


def apply(snapshot: Snapshot, value: Any, definitions: dict[int, str]) -> None:
    """Makes a new function or class as the snapshot has it, or raises NotDataError."""
    walk = Application(definitions, snapshot)
    walk.visit(value, ROOT, in_library=False)
    if walk.unvisited:
        raise changed(min(walk.unvisited))
