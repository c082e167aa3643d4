"""The places in which functions, classes and other objects hold values."""

import contextlib
import enum
import functools
import types
from collections.abc import Callable
from typing import Any, NamedTuple

# These are the fields of the built-in objects that wrap functions. They cannot be set.
WRAPPER_FIELDS: dict[type, tuple[str, ...]] = {
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget", "fset", "fdel"),
    functools.partial: ("func", "args", "keywords"),
    types.MethodType: ("__func__", "__self__"),
    types.BuiltinMethodType: ("__name__", "__self__"),
}
METHOD_TYPES = (types.FunctionType, staticmethod, classmethod, property)


class Namespace(NamedTuple):
    """Some values of one object, by key. It has put and remove if they can be changed."""

    label: str
    items: dict[str, Any]
    put: Callable[[str, Any], object] | None = None
    remove: Callable[[str], object] | None = None


def of_function(function: types.FunctionType) -> list[Namespace]:
    code = function.__code__
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))

    def put_default(index: str, value: Any) -> None:
        defaults = list(function.__defaults__ or ())
        defaults[int(index)] = value
        function.__defaults__ = tuple(defaults)

    def put_cell(name: str, value: Any) -> None:
        cells[name].cell_contents = value

    return [
        Namespace("defaults", numbered(function.__defaults__ or ()), put_default),
        of_dict("keywords", function.__kwdefaults__ or {}),
        Namespace("closure", contents_of(cells), put_cell),
        of_dict("attributes", vars(function)),
        Namespace("labels", changed_labels(function), functools.partial(setattr, function)),
    ]


def contents_of(cells: dict[str, types.CellType]) -> dict[str, Any]:
    contents = {}
    for name, cell in cells.items():
        with contextlib.suppress(ValueError):  # The cell is empty.
            contents[name] = cell.cell_contents
    return contents


def changed_labels(function: types.FunctionType) -> dict[str, Any]:
    """Returns the name and the docstring, where they are not those that the code has."""
    code = function.__code__
    labels: dict[str, Any] = {}
    if function.__name__ != code.co_name:
        labels["__name__"] = function.__name__
    if function.__doc__ is not None and function.__doc__ not in code.co_consts[:1]:
        labels["__doc__"] = function.__doc__
    return labels


def of_class(kind: type) -> list[Namespace]:
    members: dict[str, Any] = dict(kind.__members__) if isinstance(kind, enum.EnumType) else {}
    attributes = {
        name: value
        for name, value in vars(kind).items()
        if name not in members and not is_machinery(kind, name, value)
    }
    put = functools.partial(type.__setattr__, kind)
    remove = functools.partial(type.__delattr__, kind)
    return [
        Namespace("bases", numbered((type(kind), *kind.__bases__))),
        Namespace("members", members),
        Namespace("attributes", attributes, put, remove),
    ]


def is_machinery(kind: type, name: str, value: object) -> bool:
    """Is true of what Python and libraries put in a class, and will put there again."""
    if name.startswith("__") and name.endswith("__"):
        return name != "__doc__" and not isinstance(value, METHOD_TYPES)
    return isinstance(kind, enum.EnumType) and name.startswith("_") and name.endswith("_")


def of_wrapper(wrapper: object) -> list[Namespace]:
    fields = {name: getattr(wrapper, name) for name in WRAPPER_FIELDS[type(wrapper)]}
    if isinstance(wrapper, functools.partial):
        keywords = fields.pop("keywords")
        return [Namespace("fields", fields), of_dict("keywords", keywords)]
    return [Namespace("fields", fields)]


def of_instance(instance: object) -> list[Namespace]:
    return [Namespace("class", {"": type(instance)}), of_dict("attributes", vars(instance))]


def of_library_object(value: object) -> list[Namespace]:
    """Leaves out private attributes, in which libraries keep their caches."""
    attributes = getattr(value, "__dict__", None)
    if not isinstance(attributes, dict):
        return []
    public = {
        name: item
        for name, item in attributes.items()
        if name == "__wrapped__" or not name.startswith("_")
    }
    return [Namespace("attributes", public, attributes.__setitem__, attributes.__delitem__)]


def of_dict(label: str, items: dict[str, Any]) -> Namespace:
    return Namespace(label, dict(items), items.__setitem__, items.__delitem__)


def of_container(container: Any) -> list[Namespace]:
    """Numbers the items of a list, a tuple or a mapping."""
    is_sequence = isinstance(container, (list, tuple))
    keys = list(range(len(container))) if is_sequence else list(container)
    items = numbered([container[key] for key in keys])
    if not isinstance(container, (list, dict)):
        return [Namespace("items", items)]

    def put(index: str, value: Any) -> None:
        container[keys[int(index)]] = value

    return [Namespace("items", items, put)]


def numbered(values: Any) -> dict[str, Any]:
    return {str(index): value for index, value in enumerate(values)}
