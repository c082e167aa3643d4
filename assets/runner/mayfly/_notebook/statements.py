"""An index of the statements that bind a step's globals."""

import ast
import functools
import re
from collections.abc import Iterator

from mayfly._run import source as source_text

SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
ASSIGNED_NAME = re.compile(r"\b(\w+)\s*=(?!=)")


class Statements:
    """Parses the source when it is first asked, since most steps leave only data."""

    def __init__(self, source: str) -> None:
        self.source = source

    @functools.cached_property
    def lines(self) -> list[str]:
        return source_text.lines(self.source)

    @functools.cached_property
    def maybe_assigned(self) -> set[str]:
        """Has the names that come before an equals sign. Finding them needs no parsing."""
        return set(ASSIGNED_NAME.findall(self.source))

    @functools.cached_property
    def by_name(self) -> dict[str, list[ast.stmt]]:
        index: dict[str, list[ast.stmt]] = {}
        for node in global_statements(ast.parse(self.source)):
            for name in bound_names(node):
                index.setdefault(name, []).append(node)
        return index

    def definitions_of(self, name: str) -> list[ast.stmt]:
        """Returns each def, class and "name = lambda"."""
        return [node for node in self.by_name.get(name, []) if is_definition(node)]

    def wrappings_of(self, name: str) -> list[ast.stmt]:
        """Returns each statement like "name = wrap(name)", which decorates it after the fact."""
        if name not in self.maybe_assigned:
            return []
        return [node for node in self.by_name.get(name, []) if is_wrapping(node, name)]

    def imports_of(self, name: str) -> Iterator[tuple[str, str]]:
        """Yields the module and the member of each "from ... import" that binds the name."""
        for node in self.by_name.get(name, []):
            if not isinstance(node, ast.ImportFrom):
                continue
            for alias in node.names:
                if name == (alias.asname or alias.name):
                    yield str(node.module), alias.name

    def text_of(self, node: ast.stmt) -> str:
        """Returns the statement as it was written, unless it is indented or may share a line."""
        if node.col_offset or isinstance(node, ast.Assign):
            return ast.unparse(node) + "\n"
        span = lines_of(node)
        return "".join(self.lines[span.start - 1 : span.stop - 1])


def global_statements(node: ast.AST) -> Iterator[ast.stmt]:
    """Yields the statements that run in the module's own scope."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            yield child
        if not isinstance(child, (*SCOPES, ast.expr)):
            yield from global_statements(child)


def bound_names(node: ast.stmt) -> list[str]:
    if isinstance(node, SCOPES):
        return [node.name]
    if isinstance(node, ast.ImportFrom):
        return [alias.asname or alias.name for alias in node.names]
    if isinstance(node, ast.Assign) and len(node.targets) == 1:
        target = node.targets[0]
        return [target.id] if isinstance(target, ast.Name) else []
    return []


def is_definition(node: ast.stmt) -> bool:
    return isinstance(node, SCOPES) or undecorated_function(node) is not None


def undecorated_function(node: ast.stmt) -> ast.arguments | None:
    """Returns the parameters, if the statement only gives a name to a function."""
    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and not node.decorator_list:
        return node.args
    if isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda):
        return node.value.args
    return None


def computes_defaults(parameters: ast.arguments) -> bool:
    defaults = [*parameters.defaults, *parameters.kw_defaults]
    return any(default and not isinstance(default, ast.Constant) for default in defaults)


def is_wrapping(node: ast.stmt, name: str) -> bool:
    if not isinstance(node, ast.Assign) or not isinstance(node.value, ast.Call):
        return False
    return any(isinstance(part, ast.Name) and part.id == name for part in ast.walk(node.value))


def lines_of(node: ast.stmt) -> range:
    """Returns the numbers of a statement's lines, with those of its decorators."""
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    return range(first, (node.end_lineno or node.lineno) + 1)
