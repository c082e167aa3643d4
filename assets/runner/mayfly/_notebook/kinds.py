"""Tells the imports and definitions among a step's variables from its data."""

import ast
import functools
import sys
import types
from collections.abc import Iterator
from typing import Any

from mayfly._notebook.codec import SCALARS, WRITERS
from mayfly._notebook.codec_python import is_bare_namedtuple
from mayfly._paths import FILENAME
from mayfly._run import source as _source

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def statements(node: ast.AST) -> Iterator[ast.stmt]:
    """Yields those that run in the module's own scope."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            yield child
        if not isinstance(child, (*DEFINITIONS, ast.expr)):
            yield from statements(child)


def first_line(value: Any) -> int:
    """Returns where in this step a function or a class was made, or 0."""
    if isinstance(value, type):
        return int(vars(value).get("__firstlineno__", -1)) if value.__module__ == "__main__" else 0
    for _ in range(20):
        if not hasattr(value, "__wrapped__"):
            break
        value = value.__wrapped__
    if not isinstance(value, types.FunctionType) or value.__globals__.get("__name__") != "__main__":
        return 0
    return value.__code__.co_firstlineno if value.__code__.co_filename == FILENAME else -1


class Kinds:
    def __init__(self, source: str, modules: list[str]) -> None:
        self.source, self.modules = source, modules

    @functools.cached_property
    def statements(self) -> list[ast.stmt]:
        return list(statements(ast.parse(self.source)))

    def of(self, name: str, value: Any) -> dict[str, str]:
        """Returns what the host is to keep, or nothing for data."""
        if type(value) in SCALARS or type(value) in WRITERS or is_bare_namedtuple(value):
            return {}
        try:
            if isinstance(value, types.ModuleType):
                return self.module(value)
            if callable(value) and (line := first_line(value)):
                return self.definition(name, value, line)
            return self.member(name, value)
        except Exception:  # its own methods are at fault, and writing it will say so
            return {}

    def module(self, value: types.ModuleType) -> dict[str, str]:
        if sys.modules.get(value.__name__) is not value or value.__spec__ is None:
            return {"kind": "left", "reason": "it is a module that cannot be imported"}
        return {"kind": "import", "module": value.__name__}

    def member(self, name: str, value: Any) -> dict[str, str]:
        homes = [*self.modules, str(getattr(value, "__module__", ""))]
        for attribute in (name, getattr(value, "__name__", None)):
            for home in homes:
                members = (
                    vars(sys.modules[home]) if home in sys.modules and home != "__main__" else {}
                )
                if isinstance(attribute, str) and members.get(attribute) is value:
                    return {"kind": "import", "module": home, "attribute": attribute}
        for node in self.statements if self.modules else ():  # a module may make it on demand
            for alias in node.names if isinstance(node, ast.ImportFrom) else ():
                home = str(getattr(node, "module", ""))
                if (
                    name == (alias.asname or alias.name)
                    and getattr(sys.modules[home], alias.name) is value
                ):
                    return {"kind": "import", "module": home, "attribute": alias.name}
        return {}

    def definition(self, name: str, value: Any, line: int) -> dict[str, str]:
        named = [node for node in self.statements if binds(node, name)]
        exact = [node for node in named if start(node) <= line <= (node.end_lineno or 0)]
        if not exact and len(named) == 1 and getattr(named[0], "decorator_list", None):
            exact = named  # its decorator returned something else
        if not exact:
            reason = (
                "only what a def, class or lambda at the top level gives its own name is carried"
            )
            return {"kind": "left", "reason": reason}
        node = exact[-1]
        if node.col_offset or isinstance(node, ast.Assign):
            source = ast.unparse(node) + "\n"
        else:
            source = "".join(_source.lines(self.source)[start(node) - 1 : node.end_lineno])
        if "__future__" in self.modules:
            source = "from __future__ import annotations\n" + source
        return {
            "kind": "definition",
            "source": source,
            "type": "class" if isinstance(value, type) else "function",
        }


def binds(node: ast.stmt, name: str) -> bool:
    if isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda):
        return [getattr(target, "id", None) for target in node.targets] == [name]
    return isinstance(node, DEFINITIONS) and node.name == name


def start(node: ast.stmt) -> int:
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
