"""Reading a type annotation as a JSON Schema, and as a way back from JSON to that type."""

import collections.abc
import dataclasses
import datetime
import decimal
import enum
import json
import pathlib
import sys
import types
import typing
import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ._results import to_plain
from ._types import JSON

SCALARS: dict[Any, str] = {str: "string", bool: "boolean", type(None): "null"}
COLLECTIONS: dict[Any, type] = {
    list: list,
    tuple: tuple,
    set: set,
    frozenset: frozenset,
    collections.abc.Set: set,
    collections.abc.Sequence: list,
    collections.abc.MutableSequence: list,
    collections.abc.Collection: list,
    collections.abc.Iterable: list,
    collections.abc.Iterator: list,
    collections.abc.Generator: list,
}
MAPPINGS = (dict, collections.abc.Mapping, collections.abc.MutableMapping)


def _parse_datetime(text: str) -> datetime.datetime:
    return datetime.datetime.fromisoformat(text.replace("Z", "+00:00"))  # for Python 3.10


# The types that pass as text, each with its format and its parser.
TEXTS: dict[Any, tuple[str, Callable[[str], Any]]] = {
    datetime.date: ("date", datetime.date.fromisoformat),
    datetime.datetime: ("date-time", _parse_datetime),
    datetime.time: ("time", datetime.time.fromisoformat),
    uuid.UUID: ("uuid", uuid.UUID),
    pathlib.Path: ("path", pathlib.Path),
}


@dataclasses.dataclass(frozen=True)
class Shape:
    """A type's JSON form. `convert` raises ValueError for a value that does not fit."""

    schema: JSON
    convert: Callable[[Any], Any]


ANYTHING = Shape({}, lambda value: value)


class Reader:
    """Reads the annotations of one schema, and collects the classes that go in its $defs."""

    def __init__(self, for_result: bool = False) -> None:
        self._for_result = for_result
        self._definitions: JSON = {}
        self._classes: dict[type, Shape] = {}

    def with_definitions(self, schema: JSON) -> JSON:
        return schema | {"$defs": self._definitions} if self._definitions else schema

    def read(self, annotation: Any) -> Shape:
        """Raise TypeError if a parameter's type has no JSON form. In a result it is just Any."""
        try:
            return self._read(type(None) if annotation is None else annotation)
        except (TypeError, NameError) as error:
            if self._for_result:
                return ANYTHING
            raise TypeError(str(error)) from None

    def _read(self, annotation: Any) -> Shape:
        origin = typing.get_origin(annotation) or annotation
        arguments = typing.get_args(annotation)
        if annotation in (Any, object) or isinstance(annotation, typing.TypeVar):
            return ANYTHING
        if origin is typing.Annotated:
            return self._annotated(annotation)
        if _is_key_marker(origin):
            return self.read(arguments[0])
        if hasattr(annotation, "__supertype__"):  # a NewType
            return self.read(annotation.__supertype__)
        if type(annotation).__name__ == "TypeAliasType":
            return self._named(annotation, lambda: self.read(annotation.__value__))
        if origin in (typing.Union, types.UnionType):
            return _union([self.read(each) for each in arguments], arguments)
        if origin is typing.Literal:
            return _choice(arguments)
        if origin is tuple and arguments and arguments[-1] is not Ellipsis:
            return _fixed_tuple([self.read(each) for each in arguments])
        if origin in COLLECTIONS:
            return _collection(COLLECTIONS[origin], self.read(arguments[0] if arguments else Any))
        if origin in MAPPINGS:
            key, value = arguments or (Any, Any)
            return _mapping(int if key is int else self.read(key).convert, self.read(value))
        if isinstance(origin, type):
            return self._class(origin)
        raise TypeError(f"{annotation!r} has no JSON form")

    def _class(self, kind: Any) -> Shape:
        if kind in SCALARS:
            return Shape({"type": SCALARS[kind]}, lambda value: _expect(value, kind))
        if kind is int:
            return Shape({"type": "integer"}, _to_integer)
        if kind is float or (kind is decimal.Decimal and self._for_result):
            return Shape({"type": "number"}, lambda value: float(_expect(value, int, float)))
        if kind is decimal.Decimal:
            return Shape({"type": ["string", "number"]}, _to_decimal)
        if kind in TEXTS:
            name, parse = TEXTS[kind]
            schema = {"type": "string", "format": name}
            return Shape(schema, lambda value: parse(_expect(value, str)))
        if issubclass(kind, enum.Enum):
            return _choice(list(kind))
        if any(_is_pydantics(base) for base in kind.__mro__):
            return self._named(kind, lambda: self._pydantic(kind))
        if dataclasses.is_dataclass(kind) or hasattr(kind, "__required_keys__"):
            return self._named(kind, lambda: self._record(kind))
        if kind.__name__ == "DataFrame":
            return _collection(kind, self.read(dict))
        raise TypeError(f"{kind.__name__} has no JSON form")

    def _annotated(self, annotation: Any) -> Shape:
        inner, *notes = typing.get_args(annotation)
        if "pydantic" in sys.modules and any(_is_pydantics(type(note)) for note in notes):
            shape = self._pydantic(annotation)
        else:
            shape = self.read(inner)
        texts = [note for note in notes if isinstance(note, str)]
        return Shape(shape.schema | {"description": texts[0]}, shape.convert) if texts else shape

    def _named(self, kind: Any, read: Callable[[], Shape]) -> Shape:
        """Refer to a type by name, which lets it contain itself and gives its stub that name."""
        if kind in self._classes:
            return self._classes[kind]
        name = self._reserve(kind.__name__)
        self._classes[kind] = Shape({"$ref": f"#/$defs/{name}"}, lambda value: whole.convert(value))
        whole = read()
        self._definitions[name] = whole.schema
        return self._classes[kind]

    def _reserve(self, name: str) -> str:
        name = "".join(each for each in name if each.isascii() and each.isalnum()) or "Type"
        while name in self._definitions:
            name += "_"
        self._definitions[name] = {}
        return name

    def _record(self, kind: Any) -> Shape:
        """Read a dataclass or a TypedDict."""
        hints = typing.get_type_hints(kind, localns={kind.__name__: kind}, include_extras=True)
        if dataclasses.is_dataclass(kind):
            fields = [each for each in dataclasses.fields(kind) if each.init or self._for_result]
            hints = {each.name: hints[each.name] for each in fields}
            required = [each.name for each in fields if self._for_result or _lacks_default(each)]
        else:
            required = [name for name, hint in hints.items() if _is_required(kind, name, hint)]
        plain = record({name: self.read(hint) for name, hint in hints.items()}, required)
        make: Any = kind
        return Shape(plain.schema, lambda value: make(**plain.convert(value)))

    def _pydantic(self, annotation: Any) -> Shape:
        """Leave the work to pydantic, which the application has imported."""
        adapter = sys.modules["pydantic"].TypeAdapter(annotation)
        # Its classes get a place of their own, since their names may be taken.
        place = self._reserve("Pydantic")
        schema = adapter.json_schema(
            ref_template=f"#/$defs/{place}/$defs/{{model}}",
            mode="serialization" if self._for_result else "validation",
        )
        self._definitions[place] = {"$defs": schema.pop("$defs", {})}
        return Shape(schema, lambda value: adapter.validate_json(json.dumps(value)))


def record(fields: Mapping[str, Shape], required: list[str], others: Shape | None = None) -> Shape:
    """Return the shape of an object. It takes other names than its fields only with `others`."""

    def convert(value: Any) -> JSON:
        missing = [name for name in required if name not in _expect(value, dict)]
        if missing:
            raise ValueError(f"{missing[0]} is missing")
        converted = {}
        for name, item in _expect(value, dict).items():
            shape = fields.get(name, others)
            if shape is None:
                raise ValueError(f"{name} is not expected")
            try:
                converted[name] = shape.convert(item)
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from None
        return converted

    schema = {
        "type": "object",
        "properties": {name: shape.schema for name, shape in fields.items()},
        "required": required,
        "additionalProperties": others.schema if others else False,
    }
    return Shape(schema, convert)


def _union(branches: list[Shape], annotations: Sequence[Any]) -> Shape:
    def convert(value: Any) -> Any:
        if type(value) is int and int in annotations:  # an earlier float would round it
            return value
        errors = []
        for branch in branches:
            try:
                return branch.convert(value)
            except ValueError as error:
                errors.append(error)
        raise errors[0]

    return Shape({"anyOf": [branch.schema for branch in branches]}, convert)


def _choice(members: Sequence[Any]) -> Shape:
    values = [to_plain(member) for member in members]

    def convert(value: Any) -> Any:
        for member, known in zip(members, values, strict=True):
            if value == known and isinstance(value, bool) == isinstance(known, bool):
                return member
        raise ValueError(f"it is none of {values}")

    return Shape({"enum": values}, convert)


def _collection(make: Callable[[list[Any]], Any], item: Shape) -> Shape:
    def convert(value: Any) -> Any:
        return make([item.convert(each) for each in _expect(value, list)])

    return Shape({"type": "array", "items": item.schema}, convert)


def _fixed_tuple(items: list[Shape]) -> Shape:
    def convert(value: Any) -> Any:
        pairs = zip(items, _expect(value, list), strict=True)
        return tuple(item.convert(each) for item, each in pairs)

    schemas = [item.schema for item in items]
    length = {"minItems": len(items), "maxItems": len(items)}
    return Shape({"type": "array", "prefixItems": schemas} | length, convert)


def _mapping(convert_key: Callable[[str], Any], item: Shape) -> Shape:
    def convert(value: Any) -> Any:
        return {convert_key(key): item.convert(each) for key, each in _expect(value, dict).items()}

    return Shape({"type": "object", "additionalProperties": item.schema}, convert)


def _expect(value: Any, *kinds: type) -> Any:
    if type(value) not in kinds:
        raise ValueError(f"got {type(value).__name__}, want {kinds[-1].__name__}")
    return value


def _to_integer(value: Any) -> Any:
    is_whole = type(value) is float and value.is_integer()  # JSON Schema takes 1.0 for an integer
    return int(value) if is_whole else _expect(value, int)


def _to_decimal(value: Any) -> decimal.Decimal:
    try:
        return decimal.Decimal(str(_expect(value, int, float, str)))
    except decimal.InvalidOperation:
        raise ValueError(f"{value!r} is not a number") from None


def _is_pydantics(kind: type) -> bool:
    return kind.__module__.partition(".")[0] in ("pydantic", "annotated_types")


def _is_key_marker(origin: Any) -> bool:
    """Go by name, since Python 3.10 has these only in typing_extensions."""
    return getattr(origin, "_name", "") in ("Required", "NotRequired", "ReadOnly")


def _is_required(kind: Any, name: str, hint: Any) -> bool:
    """Look at the hint first, because a TypedDict overlooks markers in postponed annotations."""
    marker = getattr(typing.get_origin(hint), "_name", "")
    return marker == "Required" or (marker != "NotRequired" and name in kind.__required_keys__)


def _lacks_default(field: "dataclasses.Field[Any]") -> bool:
    return field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING
