"""Runs the code of a magic as if it stood where the magic does."""

import ast
import linecache
from collections.abc import Callable
from types import FrameType
from typing import Any

from mayfly._cells.translation import translate
from mayfly._run import source


class Caller:
    """The place of a magic, and the variables there."""

    def __init__(self, frame: FrameType) -> None:
        self.scope = frame.f_globals
        self.locals = frame.f_locals
        self.filename = frame.f_code.co_filename
        self.line = frame.f_lineno

    def visible(self) -> dict[str, Any]:
        """Returns globals in which a function that the magic makes finds the caller's locals."""
        return self.scope if self.locals is self.scope else self.scope | dict(self.locals)

    def evaluate(self, expression: str) -> object:
        return eval(expression, self.visible(), self.locals)

    def parse(self, code: str, offset: int = 0) -> tuple[ast.Module, list[tuple[str, str]]]:
        """Returns the tree, and the cell magics to run it in. It starts offset lines further on."""
        placed = "\n" * (self.line - 1 + offset) + code
        try:
            tree = ast.parse(placed, self.filename)
        except SyntaxError:
            cell = translate(placed)
            if cell is None:
                raise
        else:
            self.align(tree, placed)
            return tree, []
        tree = ast.parse(cell.python, self.filename)
        self.align(tree, cell.shown)
        return tree, cell.wrappers

    def align(self, tree: ast.Module, placed: str) -> None:
        """Moves each node to where a traceback will show its text, or else to the whole magic."""
        shifts = {}
        for number, line in enumerate(source.lines(placed), 1):
            if line.strip():
                shifts[number] = self.bytes_at(number).rfind(line.rstrip().encode())
        is_shown = all(shift >= 0 for shift in shifts.values())

        nodes: list[Any] = [node for node in ast.walk(tree) if hasattr(node, "end_lineno")]
        for node in nodes:
            if is_shown:
                node.col_offset += shifts.get(node.lineno, 0)
                node.end_col_offset += shifts.get(node.end_lineno, 0)
            else:
                node.lineno = node.end_lineno = self.line
                node.col_offset, node.end_col_offset = 0, len(self.bytes_at(self.line))

    def bytes_at(self, number: int) -> bytes:
        return linecache.getline(self.filename, number).rstrip().encode()

    def compile(self, tree: ast.Module) -> Callable[[], object]:
        """Returns a function that runs the tree, and gives the value of a last expression."""
        last = tree.body[-1] if tree.body else None
        body = tree.body[:-1] if isinstance(last, ast.Expr) else tree.body
        parts = [compile(ast.Module(body, []), self.filename, "exec")]
        if isinstance(last, ast.Expr):
            parts.append(compile(ast.Expression(last.value), self.filename, "eval"))

        def run() -> object:
            for part in parts:
                value = eval(part, self.visible(), self.locals)
            return value

        return run
