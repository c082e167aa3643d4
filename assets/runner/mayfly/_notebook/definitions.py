"""Finds the source of a step's functions and classes, and runs that source in a later step."""

import ast
import dataclasses
import types
from typing import Any

from mayfly._notebook.codec import NotDataError
from mayfly._notebook.statements import (
    Statements,
    computes_defaults,
    lines_of,
    undecorated_function,
)
from mayfly._paths import FILENAME
from mayfly._run.source import remember

FILENAME_PREFIX = "<definition of "
FUTURE_IMPORT = "from __future__ import annotations\n"
MAX_WRAPPERS = 20
NO_LINE = -1  # This stands for the line of what no statement of this step is known to have made.


@dataclasses.dataclass
class Definition:
    name: str
    value: Any
    source: str
    lines: list[range]  # These are the lines of this step that its source has.
    revived: bool = False  # Its source starts with that of an earlier step.
    plain: bool = False  # Its source is one function, with no decorator.
    computes_defaults: bool = False  # It is plain, and has a default that is not a constant.


def filename_of(name: str) -> str:
    return f"{FILENAME_PREFIX}{name}>"


def is_notebook_code(code: types.CodeType) -> bool:
    return code.co_filename == FILENAME or code.co_filename.startswith(FILENAME_PREFIX)


def compile_source(name: str, source: str, skip_defaults: bool) -> types.CodeType:
    """Compiles a definition. With skip_defaults, the caller must give the function its defaults."""
    filename = filename_of(name)
    remember(source, filename)
    if not skip_defaults:
        return compile(source, filename, "exec", dont_inherit=True)

    tree = ast.parse(source, filename)
    parameters = undecorated_function(tree.body[-1])
    if parameters is not None:
        parameters.defaults = [placeholder(default) for default in parameters.defaults]
        parameters.kw_defaults = [
            default and placeholder(default) for default in parameters.kw_defaults
        ]
    return compile(tree, filename, "exec", dont_inherit=True)


def placeholder(default: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Constant(None), default)


def first_line(value: Any) -> int | None:
    """Returns the line that made a function or a class, or None if no step's code made it."""
    if isinstance(value, type):
        if value.__module__ != "__main__":
            return None
        return int(vars(value).get("__firstlineno__", NO_LINE))

    for _ in range(MAX_WRAPPERS):
        if not hasattr(value, "__wrapped__"):
            break
        value = value.__wrapped__
    if not isinstance(value, types.FunctionType):
        return None
    if value.__globals__.get("__name__") != "__main__":
        return None
    if value.__code__.co_filename != FILENAME:
        return NO_LINE
    return value.__code__.co_firstlineno


class Finder:
    """Finds the statements that seem to have made a value. Only a rehearsal can prove it."""

    def __init__(
        self, statements: Statements, revived: dict[str, Definition], has_future_import: bool
    ) -> None:
        self.statements = statements
        self.revived = revived
        self.prefix = FUTURE_IMPORT if has_future_import else ""

    def find(self, name: str, value: Any) -> Definition | None:
        """Returns None if the value is not a function or a class of the notebook's code."""
        earlier = self.revived.get(name)
        if earlier and earlier.value is value:
            return self.with_wrappings(earlier, value)
        line = first_line(value) if callable(value) else None
        return None if line is None else self.find_at(name, value, line)

    def find_decorated(self, name: str, value: Any) -> Definition | None:
        """Finds a function that a decorator has turned into an object of some other kind."""
        if not callable(value):
            return None
        try:
            return self.find_at(name, value, NO_LINE)
        except NotDataError:
            return None

    def find_at(self, name: str, value: Any, line: int) -> Definition:
        earlier = self.revived.get(name)
        candidates = self.statements.definitions_of(name)
        wrapped = bool(self.statements.wrappings_of(name))
        if earlier and wrapped and not candidates:
            return self.with_wrappings(earlier, value)
        node = pick(candidates, line, wrapped)
        source = self.prefix + self.statements.text_of(node)
        found = Definition(name, value, source, [lines_of(node)])
        parameters = undecorated_function(node)
        if parameters is not None:
            found.plain = True
            found.computes_defaults = computes_defaults(parameters)
        return self.with_wrappings(found, value, after=node)

    def with_wrappings(
        self, base: Definition, value: Any, after: ast.stmt | None = None
    ) -> Definition:
        """Adds to a definition's source each later "name = wrap(name)" of this step."""
        source = base.source
        lines = list(base.lines)
        for node in self.statements.wrappings_of(base.name):
            if after is None or (node.lineno, node.col_offset) > (after.lineno, after.col_offset):
                if node.col_offset and not isinstance(value, type):
                    raise NotDataError("it is wrapped by a statement that may not run just once")
                source += self.statements.text_of(node)
                lines.append(lines_of(node))
        if source == base.source and value is base.value:
            return base
        return Definition(base.name, value, source, lines, revived=base.revived)


def pick(candidates: list[ast.stmt], line: int, wrapped: bool) -> ast.stmt:
    """Chooses among the statements that define one name."""
    containing = [node for node in candidates if line in lines_of(node)]
    if containing:
        return containing[-1]

    # A decorator may return a function that does not say which one it wraps.
    if len(candidates) == 1 and (wrapped or getattr(candidates[0], "decorator_list", None)):
        return candidates[0]
    raise NotDataError(
        "only what a def, class or lambda at the top level gives its own name is carried"
    )


class Owners:
    """Says which carried definition has the source of a function."""

    def __init__(self, definitions: dict[str, Definition]) -> None:
        self.by_filename: dict[str, list[str]] = {}
        self.by_line: dict[int, list[str]] = {}
        for name, definition in definitions.items():
            if definition.revived:
                self.by_filename[filename_of(name)] = [name]
            for span in definition.lines:
                for line in span:
                    self.by_line.setdefault(line, []).append(name)

    def of(self, code: types.CodeType) -> list[str]:
        """Returns several names if their statements share the line."""
        if code.co_filename == FILENAME:
            return self.by_line.get(code.co_firstlineno, [])
        return self.by_filename.get(code.co_filename, [])
