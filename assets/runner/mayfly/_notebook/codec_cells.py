"""What magics and IPython.display give the code: objects that are nothing but their fields."""

import importlib
from typing import Any

from mayfly._notebook.codec import register_fields

# The data says only which of these modules has the class, and the class must be defined there.
MODULES = {
    "capture": "mayfly._cells.capture",
    "timing": "mayfly._cells.timing",
    "display": "mayfly._ipython.objects",
}
KEYS = {module: key for key, module in MODULES.items()}


def is_ours(value: object) -> bool:
    return type(value).__module__ in KEYS


def fields_of(value: Any) -> list[object]:
    kind = type(value)
    return [KEYS[kind.__module__], kind.__name__, vars(value)]


def make(key: str, name: str, fields: dict[str, object]) -> object:
    kind = vars(importlib.import_module(MODULES[key]))[name]
    if not isinstance(kind, type) or kind.__module__ != MODULES[key]:
        raise TypeError(f"{name} is not a class that a cell makes")
    instance: object = object.__new__(kind)
    vars(instance).update(fields)
    return instance


register_fields("from_magic", is_ours, fields_of, make, mutable=True)
