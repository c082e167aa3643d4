"""Finds out which import would give a variable its value."""

import re
import sys
import types
from typing import Any

from mayfly._notebook.statements import Statements

ASSIGNED_ATTRIBUTE = re.compile(r"(?<![\w.])(\w+)\.(\w+)\s*[-+*/|]?=(?!=)")


def of_module(module: types.ModuleType) -> dict[str, str]:
    """Returns what the host is to keep of a variable that is a module."""
    if sys.modules.get(module.__name__) is not module or module.__spec__ is None:
        return {"kind": "left", "reason": "it is a module that cannot be imported"}
    return {"kind": "import", "module": module.__name__}


def of_member(
    name: str, value: Any, imported: list[str], statements: Statements
) -> dict[str, str] | None:
    """Returns what the host is to keep of a variable, if its value is a member of a module.

    It looks in the modules that the step has imported, and in the one that defines the value.
    """
    modules = [*imported, str(getattr(value, "__module__", ""))]
    for attribute in (name, getattr(value, "__name__", None)):
        if not isinstance(attribute, str):
            continue
        for module in modules:
            if has_member(module, attribute, value):
                return {"kind": "import", "module": module, "attribute": attribute}

    # A module may make a member only on demand, and then just the import statement tells.
    if not imported:
        return None
    for module, attribute in statements.imports_of(name):
        if getattr(sys.modules.get(module), attribute, None) is value:
            return {"kind": "import", "module": module, "attribute": attribute}
    return None


def changed_attributes(source: str, imported: dict[str, Any]) -> dict[str, str]:
    """Names each attribute that the code assigns in what it has imported, with the reason."""
    if not imported:
        return {}
    reason = "a later step imports it afresh, without this change"
    return {
        f"{name}.{attribute}": reason
        for name, attribute in ASSIGNED_ATTRIBUTE.findall(source)
        if attribute in getattr(imported.get(name), "__dict__", ())
    }


def has_member(module: str, attribute: str, value: object) -> bool:
    if module == "__main__" or module not in sys.modules:
        return False
    return vars(sys.modules[module]).get(attribute) is value
